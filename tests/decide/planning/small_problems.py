"""Random small problems, and a solver that shares no code with the planner's search."""

import math
from functools import cache

import numpy as np

from robocsl.decide.case import Reading
from robocsl.decide.costs import ErrorCost, TimeCost, Weights
from robocsl.decide.durations import Discrete, Normal, fixed
from robocsl.decide.loop import Decision, cost_at_decision
from robocsl.decide.table import PlanSettings, Problem, Table
from robocsl.decide.task import START, Measurement, Task


def random_problem(seed, normal=False):
    rng = np.random.default_rng(seed)
    rows, count = rng.integers(3, 40), rng.integers(1, 5)
    names = ["a", "b", "c"][: rng.integers(2, 4)]
    y = rng.integers(len(names), size=rows)
    columns, measurements = {}, []
    for index in range(count):
        features = tuple(f"x{index}.{k}" for k in range(1 + (rng.random() < 0.2)))
        for feature in features:
            column = np.where(rng.random(rows) < rng.random(), y, rng.integers(3, size=rows)) * 1.0
            column[rng.random(rows) < 0.1 * (rng.random() < 0.2)] = np.nan
            columns[feature] = column
        measurements.append(
            Measurement(
                f"m{index}",
                features,
                price=float(rng.choice([0, 1, 5, 20])),
                duration=_duration(rng, normal),
                group=rng.choice([None, "g", "h"]),
                group_price=rng.choice([None, 0.0, 2.0, 8.0]),
                requires=(f"m{rng.integers(index)}",) if index and rng.random() < 0.3 else (),
            )
        )
    matrix = {
        a: {b: float(rng.choice([0, 0, 0, 30] if a == b else [20, 100, 400])) for b in names}
        for a in names
    }
    task = Task(
        tuple(measurements),
        tuple(names),
        ErrorCost(matrix=matrix),
        _time_cost(rng),
        Weights(*rng.choice([0.5, 1, 1, 2], 3)),
    )
    settings = PlanSettings(
        "counts",
        smoothing=float(rng.choice([0, 0.5, 1])),
        time_step=float(rng.choice([0.5, 1, 2])),
        rounding=str(rng.choice(["nearest", "down"])),
    )
    return Problem(task, Table(columns, np.array(names, object)[y]), settings)


def _duration(rng, normal):
    if normal:
        return Normal(float(rng.integers(1, 5)), float(rng.choice([0, 0.5, 1])))
    if rng.random() < 0.5:
        return fixed(float(rng.choice([0, 1, 2.5, 4])))
    return Discrete((float(rng.integers(2)), float(rng.integers(2, 7))), (0.7, 0.3))


def _time_cost(rng):
    options = {}
    if rng.random() < 0.7:
        options |= {"scale": rng.choice([0.5, 3]), "exponent": rng.choice([0, 0.5, 1, 2, 3])}
    if rng.random() < 0.5:
        options |= {"deadline": float(rng.integers(8)), "penalty": rng.choice([15, 200])}
    if rng.random() < 0.3:
        options["points"] = ((1, 2), (3, 2), (float(rng.integers(4, 9)), 30))
    return TimeCost(**options)


def least_cost(problem, waited=0.0):
    """Visit every (rows, measurements, place, time) in turn."""
    task, table, settings = problem.task, problem.table, problem.settings
    labels, smoothing, step = sorted(set(table.labels)), settings.smoothing, settings.time_step
    shift = 0.5 if settings.rounding == "nearest" else 0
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
        return [(p, (len(p) + smoothing) / (len(rows) + smoothing * len(values))) for p in split]

    @cache
    def total(rows, done, place, steps):
        best = risk(rows) + time_cost(steps)
        for m in task.measurements:
            travel = task.travel_seconds(place, m)
            if m.name in done or not done.issuperset(m.requires) or travel == math.inf:
                continue
            cost = task.weights.price * m.price_after([task.by_name[name] for name in done])
            state, moved = (done | {m.name}, m.place or place), steps + int(travel / step + shift)
            for part, probability in parts(rows, m.name):
                for k, step_probability in enumerate(grids[m.name]):
                    if probability and step_probability:
                        cost += probability * step_probability * total(part, *state, moved + k)
            best = min(best, cost)
        return best

    return total(tuple(range(len(table))), frozenset(), START, round(waited / step))


def policy_cost(policy, problem, case):
    """A policy's expected cost on the training rows, by stepping it along every path."""

    def cost_to_go(case, row):
        action = policy.act(case)
        if isinstance(action, Decision):
            return cost_at_decision(case, action.label, problem.table.labels[row]).total
        assert case.taken.issuperset(action.requires)
        assert action.name not in case.taken
        values = {feature: problem.table.value(feature, row) for feature in action.features}
        step, rounding = problem.settings.time_step, problem.settings.rounding
        return sum(
            step_probability * cost_to_go(case.after(Reading(action.name, values, k * step)), row)
            for k, step_probability in enumerate(action.duration.on_grid(step, rounding))
            if step_probability
        )

    return np.mean([cost_to_go(case, row) for row in range(len(problem.table))])
