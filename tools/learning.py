"""The default learner against the paper's, on the robot and on tables.

Run `python -m tools.learning [NAME ...]`.
"""

import argparse
import resource
import time
from dataclasses import replace
from functools import cache

import numpy as np
from rich.console import Console
from rich.progress import track

from robocsl.assembly import simulated_controller
from robocsl.control.queueing import Shift
from robocsl.core.case import Case
from robocsl.core.loop import ASK, decide, teach
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene
from robocsl.learn.planner import make_plan
from robocsl.learn.registry import make_learner
from robocsl.plan.anytime import Limits
from robocsl.plan.evaluation import evaluate, numbered
from tools.common import print_table, with_interval
from tools.problems import public_problem
from tools.scenes import random_scene

LEARNERS = ("tcsc", "cs-id3", "cs-ibl")
OBJECTS = 200
FIRST_SEED = 1000
"""The learner was developed on seeds below 100."""


def _each(items, title):
    return track(items, title, console=Console(stderr=True), transient=True)


def _controller(learner, seed, noise=1.0, scene=None, grasps=False):
    """Grasping changes no cost unless there is a queue, so it is left out to save time."""
    spec = load_robot()
    controller = simulated_controller(learner, spec, scene or load_scene(spec), noise, seed)
    if not grasps:
        controller.robot.grasp = lambda label: "left"
    return controller


def _run(learner, seed, objects=OBJECTS, **world):
    """Each object's cost, and whether it was wrong or asked about."""
    controller = _controller(learner, seed, **world)
    records = [controller.handle_next() for _ in range(objects)]
    return np.array([(r.bill.total, r.decision != r.label) for r in records if not r.skipped])


def _compare(title, seeds, world_of):
    """Prints a row, and gives tcsc's runs."""
    runs = {name: [] for name in LEARNERS}
    for seed in _each(seeds, title):
        for name, own in runs.items():
            own.append(_run(make_learner(name), seed, **world_of(seed)))
    costs = [np.array([run[:, 0].mean() for run in own]) for own in runs.values()]
    rival = min(costs[1:], key=np.mean)
    lead = f"{100 * (1 - costs[0].mean() / rival.mean()):.0f}%"
    wins = f"{np.sum(costs[0] < np.minimum(*costs[1:]))} of {len(seeds)}"
    print_table(
        ["condition", *LEARNERS, "lead", "wins"], [(title, *map(with_interval, costs), lead, wins)]
    )
    return runs["tcsc"]


class _MeasuresAll:
    def act(self, case):
        left = [m for m in case.task.measurements if m.name not in case.taken | case.failed]
        return min(left, key=case.cost, default=ASK)

    def study(self, case, example):
        return None

    def learn(self, example):
        pass


class _Informed:
    """The same planner, which is given its examples and learns nothing more."""

    def __init__(self, examples):
        learner = make_learner("tcsc")
        for example in examples:
            learner.learn(example)
        self.act = learner.act

    study, learn = _MeasuresAll.study, _MeasuresAll.learn


@cache
def _informed(examples):
    teacher = _controller(_MeasuresAll(), FIRST_SEED - 1)
    return _Informed([teacher.handle_next().example for _ in _each(range(examples), "examples")])


def _compare_with_the_informed(title, options, **world):
    runs = _compare(title, options.seeds, lambda seed: world)
    late = np.array([run[OBJECTS // 2 :].mean(axis=0) for run in runs])
    informed = _informed(options.given)
    best = np.array([_run(informed, s, OBJECTS // 2, **world).mean(axis=0) for s in options.seeds])
    rows = [
        (name, with_interval(figures[:, 0], 1), with_interval(100 * figures[:, 1], 1))
        for name, figures in (("its last 100", late), (f"given {options.given} examples", best))
    ]
    print_table(["tcsc", "cost", "% wrong or asked"], rows)


def default_noise(options):
    _compare_with_the_informed("noise 1", options)


def deadline(options):
    scene = load_scene(load_robot())
    scene = scene.changed(costs=scene.costs.model_dump() | {"deadline": 90})
    _compare_with_the_informed("deadline 90", options, scene=scene)


def other_noise(options):
    for noise in (0, 3):
        _compare(f"noise {noise}", options.seeds, lambda seed, noise=noise: {"noise": noise})


def random_scenes(options):
    _compare("random scenes", options.seeds, lambda seed: {"scene": random_scene(seed)})


def queue(options):
    """Both learn from 100 objects first. The rate keeps the blind one busy 90% of the time."""
    costs, shares = [], []
    for seed in _each(options.seeds, "queue"):
        pupil = _controller(make_learner("tcsc"), seed)
        lessons = [pupil.handle_next().example for _ in range(100)]

        def shift(rate, blind, objects, seed=seed, lessons=lessons):
            learner = make_learner("tcsc")
            for lesson in lessons:
                learner.learn(lesson)
            served = Shift(_controller(learner, seed + 500, grasps=True), rate, seed, blind=blind)
            return served, np.mean([served.handle_next().bill.total for _ in range(objects)])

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
    controller, began, rows = _controller(learner, FIRST_SEED, grasps=True), time.perf_counter(), []
    for number in _each(range(1, 2001), "speed"):
        controller.handle_next()
        if number in (OBJECTS, 2000):
            seconds = time.perf_counter() - began
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            figures = seconds, 1e3 * seconds / number, 1e3 * np.quantile(waits, 0.99), memory
            rows.append((number, *(f"{figure:.0f}" for figure in figures)))
    print_table(["objects", "s", "ms an object", "ms a decision, 99th percentile", "MB"], rows)


def tables(options):
    rows = []
    names = [
        f"{name}_prices" for name in ("breast", "bupa", "heart", "hepatitis", "pima", "thyroid")
    ]
    for name in _each(["cy101", *names], "tables"):
        problem, rng = public_problem(name), np.random.default_rng(FIRST_SEED)
        order, costs = rng.permutation(len(problem.table))[:500], []
        for learner in map(make_learner, LEARNERS):
            total = 0.0
            for row in order:
                source = problem.table.source(row, rng)
                case, decision = decide(learner, source, Case(problem.task))
                total += teach(learner, source, case, decision, problem.table.labels[row])[1].total
            costs.append(f"{total / len(order):.0f}")
        rows.append((name, len(order), *costs))
    print_table(["problem", "rows", *LEARNERS], rows)


def held_out_objects(options):
    """Five folds, each of which holds out one object of every kind."""
    problem = public_problem("cy101")
    table, fold = problem.table, np.zeros(len(problem.table), int)
    for label in set(table.labels):
        fold[table.labels == label] = numbered(table.groups[table.labels == label])[1]
    figures = []
    for held in range(5):
        train, test = (table.take(np.flatnonzero(rows)) for rows in (fold != held, fold == held))
        policy = make_plan(replace(problem, table=train), Limits()).policy
        result = evaluate(policy, test).figures(test.labels)
        figures.append([result[key] for key in ("error_rate", "mean_time_cost", "mean_cost")])
    errors, seconds, total = np.transpose(figures)
    row = f"{errors.mean():.3f}", f"{seconds.mean():.1f}", with_interval(total, 1), total.round(1)
    print_table(["error rate", "seconds", "total", "by fold"], [row])


BENCHMARKS = {
    f.__name__: f
    for f in (
        default_noise,
        deadline,
        other_noise,
        random_scenes,
        queue,
        speed,
        tables,
        held_out_objects,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--given", type=int, default=5000, help="the informed planner's examples")
    options = parser.parse_args()
    options.seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    for name in options.names or BENCHMARKS:
        if name not in BENCHMARKS:
            parser.error(f"no benchmark is called {name}")
        print(f"## {name}\n", flush=True)
        BENCHMARKS[name](options)
