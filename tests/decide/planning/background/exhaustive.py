"""Random problems with background measurements, and a solver that shares no code with the search.

It lets time pass one step at a time, and tosses a coin in each step for each running measurement.
"""

from dataclasses import replace
from functools import cache
from itertools import product
from math import prod

import numpy as np

from tests.decide.planning.small_problems import random_problem


def random_background_problem(seed, normal=False, most=4):
    problem, rng = random_problem(seed, normal), np.random.default_rng([seed, 1])
    measurements = problem.task.measurements[:most]
    first = rng.integers(len(measurements))
    marked = (
        replace(m, background=bool(index == first or rng.random() < 0.5))
        for index, m in enumerate(measurements)
    )
    return replace(problem, task=replace(problem.task, measurements=tuple(marked)))


def least_cost(problem, waited=0.0):
    task, table, settings = problem.task, problem.table, problem.settings
    labels, smoothing, step = sorted(set(table.labels)), settings.smoothing, settings.time_step
    reads = {
        m.name: [tuple(table.value(f, row) for f in m.features) for row in range(len(table))]
        for m in task.measurements
    }
    grids = {
        m.name: m.duration.on_grid(step, settings.rounding).tolist() for m in task.measurements
    }
    time_cost = cache(lambda steps: task.weights.time * float(task.time_cost(steps * step)))

    @cache
    def risk(rows):
        counts = {a: sum(table.labels[row] == a for row in rows) + smoothing for a in labels}
        least = min(sum(n * task.error_cost(a, b) for a, n in counts.items()) for b in task.labels)
        return task.weights.error * least / sum(counts.values())

    @cache
    def parts(rows, name):
        values = set(reads[name])
        split = [tuple(row for row in rows if reads[name][row] == value) for value in values]
        total = len(rows) + smoothing * len(values)
        return [(part, (len(part) + smoothing) / total) for part in split if part or smoothing]

    @cache
    def hazard(name, age):
        return grids[name][age] / sum(grids[name][age:])

    @cache
    def choose(rows, done, running, now):
        """`running` holds pairs of a name and an age."""
        best = risk(rows) + time_cost(now)
        if running:
            best = min(best, tick(rows, done, running, frozenset(), None, now))
        begun = done | {name for name, _ in running}
        for m in task.measurements:
            if m.name in begun or not done.issuperset(m.requires):
                continue
            cost = task.weights.price * m.price_after([task.by_name[name] for name in begun])
            at_once, more = hazard(m.name, 0), running | {(m.name, 0)}
            if at_once:
                cost += at_once * read(rows, done, running, frozenset([m.name]), now)
            if at_once < 1 and m.background:
                cost += (1 - at_once) * choose(rows, done, more, now)
            elif at_once < 1:
                cost += (1 - at_once) * tick(rows, done, more, frozenset(), m.name, now)
            best = min(best, cost)
        return best

    @cache
    def tick(rows, done, running, unread, awaited, now):
        """Pass time until `awaited` has ended or, if that is None, until anything has."""
        older, cost = [(name, age + 1) for name, age in running], 0.0
        for ends in product([False, True], repeat=len(older)):
            pairs = list(zip(older, ends, strict=True))
            if chance := prod(hazard(*each) if end else 1 - hazard(*each) for each, end in pairs):
                come = unread | {name for (name, _), end in pairs if end}
                rest = frozenset(each for each, end in pairs if not end)
                if awaited in come or (come and awaited is None):
                    cost += chance * read(rows, done, rest, come, now + 1)
                else:
                    cost += chance * tick(rows, done, rest, come, awaited, now + 1)
        return cost

    @cache
    def read(rows, done, running, unread, now):
        if not unread:
            return choose(rows, done, running, now)
        name = next(name for name in task.by_name if name in unread)
        after = done | {name}, running, unread - {name}, now
        return sum(chance * read(part, *after) for part, chance in parts(rows, name))

    return choose(tuple(range(len(table))), frozenset(), frozenset(), round(waited / step))
