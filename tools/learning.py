"""The default learner's queue and speed, and how it learns tables.

Run `python -m tools.learning [NAME ...]`.
"""

import argparse
import resource
import time
from dataclasses import replace

import numpy as np
from rich.console import Console
from rich.progress import track

from robocsl.decide.case import Case
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.loop import decide, teach
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import numbered
from robocsl.mission.queueing import QueueRunner
from tests.supervised import TRUE_LABELS, supervised_run
from tools.common import print_table, with_interval
from tools.planner.acquisition import acquisition_problem
from tools.problems import public_problem

LEARNERS = ("tcsc", "cs-id3", "cs-ibl")
OBJECTS = 200
_ORDERS = 5  # of a table's rows
FIRST_SEED = 1000
"""The learner was developed on seeds below 100."""


def _with_progress(items, title):
    return track(items, title, console=Console(stderr=True), transient=True)


def queue(options):
    """tcsc with and without knowledge of the queue, after learning from 100 objects.

    The arrival rate keeps the queue-blind robot busy 90% of the time.
    """
    costs, shares = [], []
    for seed in _with_progress(options.seeds, "queue"):
        training = supervised_run(make_learner("tcsc"), seed)
        examples = [training.handle_next().example for _ in range(100)]

        def shift(rate, blind, objects, seed=seed, examples=examples):
            learner = make_learner("tcsc")
            for example in examples:
                learner.learn(example)
            run = supervised_run(learner, seed + 500, grasps=True)
            served = QueueRunner(run.mission, rate, seed, blind=blind)
            records = [served.handle_next(TRUE_LABELS) for _ in range(objects)]
            return served, np.mean([record.cost.total for record in records])

        rate = 0.9 * 20 / shift(1e-6, True, 20)[0].busy_seconds
        (blind, blind_cost), (aware, aware_cost) = (shift(rate, b, 100) for b in (True, False))
        costs.append((blind_cost, aware_cost, blind_cost - aware_cost))
        shares.append((rate, blind.busy_share, aware.busy_share))
    rate, *busy = np.mean(shares, axis=0)
    row = f"{rate:.4f}", *map(with_interval, np.transpose(costs)), *(f"{b:.0%}" for b in busy)
    print_table(["rate", "blind", "aware", "saved", "blind busy", "aware busy"], [row])


def speed(options):
    learner, waits = make_learner("tcsc"), []
    act = learner.act

    def timed(case):
        began = time.perf_counter()
        action = act(case)
        waits.append(time.perf_counter() - began)
        return action

    learner.act = timed
    controller, began, rows = (
        supervised_run(learner, FIRST_SEED, grasps=True),
        time.perf_counter(),
        [],
    )
    for number in _with_progress(range(1, 2001), "speed"):
        controller.handle_next()
        if number in (OBJECTS, 2000):
            seconds = time.perf_counter() - began
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            figures = seconds, 1e3 * seconds / number, 1e3 * np.quantile(waits, 0.99), memory
            rows.append((number, *(f"{figure:.0f}" for figure in figures)))
    print_table(["objects", "s", "ms an object", "ms a decision, 99th percentile", "MB"], rows)


def _learn_table(problem, name, seed):
    """The mean cost and the processor seconds of a row, over up to 500 rows."""
    rng, learner, total = np.random.default_rng(seed), make_learner(name), 0.0
    order, began = rng.permutation(len(problem.table))[:500], time.process_time()
    for row in order:
        source = problem.table.source(row, rng)
        case, decision = decide(learner, source, Case(problem.task))
        total += teach(learner, source, case, decision, problem.table.labels[row])[1].total
    return total / len(order), (time.process_time() - began) / len(order)


def tables(options):
    rows = []
    names = [
        f"{name}_prices" for name in ("breast", "bupa", "heart", "hepatitis", "pima", "thyroid")
    ]
    for name in _with_progress(["cy101", *names, "vehicle"], "tables"):
        problem = acquisition_problem(name)[0] if name == "vehicle" else public_problem(name)
        runs = [
            np.array([_learn_table(problem, learner, seed) for seed in options.seeds[:_ORDERS]])
            for learner in LEARNERS
        ]
        costs = (with_interval(run[:, 0]) for run in runs)
        rows.append((name, *costs, f"{1e3 * runs[0][:, 1].mean():.0f}"))
    print_table(["problem", *LEARNERS, "tcsc's ms a row"], rows)


def held_out_objects(options):
    """Five folds, each of which holds out one object of every kind."""
    problem = public_problem("cy101")
    table, fold = problem.table, np.zeros(len(problem.table), int)
    for label in set(table.labels):
        fold[table.labels == label] = numbered(table.groups[table.labels == label])[1]
    figures = []
    for held in range(5):
        train, test = (table.take(np.flatnonzero(rows)) for rows in (fold != held, fold == held))
        policy = make_plan(replace(problem, table=train), SearchLimits()).policy
        result = evaluate(policy, test).figures(test.labels)
        figures.append([result[key] for key in ("error_rate", "mean_time_cost", "mean_cost")])
    errors, seconds, total = np.transpose(figures)
    row = f"{errors.mean():.3f}", f"{seconds.mean():.1f}", with_interval(total, 1), total.round(1)
    print_table(["error rate", "seconds", "total", "by fold"], [row])


BENCHMARKS = {
    f.__name__: f
    for f in (
        speed,  # first, since a process reports only its peak memory so far
        queue,
        tables,
        held_out_objects,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    options.seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}")
    for name, benchmark in BENCHMARKS.items():
        if name in options.names or not options.names:
            print(f"## {name}\n", flush=True)
            benchmark(options)
