"""The `pantry` scene: choosing sensors for each object, against the best fixed set of them.

    python -m tools.pantry [--seeds 5] [--first-seed 7000] [--objects 100] [--physics mujoco]

A fixed set takes the same measurements of every object, and then decides or asks by the same model
as `tcsc`. All 31 sets are first scored on one table of readings, from a seed of its own. The best
is then run on the robot, on the same objects as `tcsc`. Only objects after the lessons are scored.
"""

import argparse
import logging
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from statistics import fmean, pstdev

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.case import Case
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.loop import ASK, Decision, Example, cost_at_decision, decide
from robocsl.mission.scene.visit import task_of
from robocsl.runtime.assembly import simulated_robot
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.session import Session
from robocsl.sim.physics_choice import PhysicsChoice
from tools.common import print_table, with_interval

LESSONS = 100
SONAR = ("top-edge", "side-edges")
PROCEDURES = ("camera", *SONAR, "touch", "heft")  # from far to near
SPEC = load_robot("lekiwi")
SCENE = load_scene(SPEC, "pantry")


def procedure_of(name):
    return name.partition("@")[0]


class FixedSet:
    def __init__(self, procedures):
        self._procedures, self._model, self._lessons = procedures, make_learner("tcsc"), 0

    def act(self, case):
        by_procedure = {procedure_of(m.name): m for m in case.task.measurements}
        for measurement in (by_procedure[name] for name in self._procedures):
            if measurement.name not in case.taken | case.failed:
                return measurement
        if self._lessons < LESSONS:  # these are not scored, so the model need not be fitted
            return ASK
        beliefs, task = self.beliefs(case), case.task
        risks = [beliefs[label] for label in task.labels] @ task.decision_loss
        return Decision([*task.labels, None][risks.argmin()])

    def beliefs(self, case):
        return self._model.beliefs(case) if self._lessons >= LESSONS else {}

    def extra_measurement(self, case, example):
        return None

    def learn(self, example):
        self._lessons += 1
        self._model.learn(example)


def measure_fully(seed, objects):
    """Yield each object's task, its label and its readings by procedure."""
    robot, world = simulated_robot(SPEC, SCENE, 1.0, seed)
    by_procedure = {procedure_of(m.name): m for m in robot.measurements}
    for _ in range(objects):
        robot.rest_arm()
        task = replace(task_of(robot), travel=robot.face(world.locate()))
        yield (
            task,
            world.thing.spec.label,
            {name: robot.measure(by_procedure[name]) for name in PROCEDURES},
        )


def score_on_table(procedures, table):
    """Return the mean cost, and the share wrong or asked. Travel is as it was planned."""
    learner, costs, bad = FixedSet(procedures), [], 0
    for number, (task, label, readings) in enumerate(table):
        place = [Case(task).place]

        def read(measurement, task=task, readings=readings, place=place):
            taken = readings[procedure_of(measurement.name)]
            travel = task.travel_seconds(place[0], measurement)
            place[0] = measurement.place or place[0]
            seconds = taken.seconds - taken.travel_seconds + travel
            return replace(taken, seconds=seconds, travel_seconds=travel)

        case, decision = decide(learner, read, Case(task))
        if number < LESSONS:
            learner.learn(Example(case.readings, None, label))
        else:
            costs.append(cost_at_decision(case, decision, label).total)
            bad += decision != label
    return fmean(costs), bad / len(costs)


def best_fixed_set(seed, objects):
    table = list(measure_fully(seed, LESSONS + objects))
    sets = [each for size in range(1, 6) for each in combinations(PROCEDURES, size)]
    scores = {each: score_on_table(each, table) for each in sets}
    ranked = sorted(scores, key=scores.get)
    shown = [*ranked[:4], PROCEDURES, SONAR, ("camera",), ("touch",), ("heft",)]
    rows = [(", ".join(s), f"{scores[s][0]:.1f}", f"{scores[s][1]:.0%}") for s in shown]
    print_table(["Fixed set", "Cost", "Wrong or asked"], rows)
    return ranked[0]


def run(learner, seed, objects, physics):
    """Return the records of the lessons, and those of the objects after them."""
    session = Session(SPEC, SCENE, learner, seed=seed, physics=PhysicsChoice(physics))
    with closing(session):
        records = list(session.run(LESSONS + objects, RunOptions()))
    return records[:LESSONS], records[LESSONS:]


def summary(name, runs):
    scored = [record for _, later in runs for record in later]
    lifts = [r for r in scored if any(procedure_of(x.measurement) == "heft" for x in r.readings)]
    needless = sum(not record.kind.endswith("-jar") for record in lifts)
    return (
        name,
        with_interval([fmean(r.cost.total for r in later) for _, later in runs], 1),
        f"{sum(r.decision != r.label for r in scored)} of {len(scored)}",
        f"{needless} of {sum(not r.kind.endswith('-jar') for r in scored)}",
    )


def print_by_kind(runs):
    rows, every = [], [record for both in runs for records in both for record in records]
    for kind in SCENE.objects:
        own = [record for _, later in runs for record in later if record.kind == kind]
        plans = Counter(", ".join(procedure_of(x.measurement) for x in r.readings) for r in own)
        plan, times = plans.most_common(1)[0] if own else ("", 0)
        readings = [x for record in every if record.kind == kind for x in record.readings]
        hefts = [x for x in readings if procedure_of(x.measurement) == "heft"]
        grams = [v for x in hefts for v in x.values.values() if isinstance(v, float)]
        weight = f"{fmean(grams):.0f} ± {pstdev(grams):.0f}" if grams else ""
        failed = f"{sum(x.failure is not None for x in hefts)} of {len(hefts)}"
        rows.append((kind, plan, f"{times} of {len(own)}", weight, failed))
    print_table(["Kind", "Usual plan", "How often", "Grams by heft", "Failed hefts"], rows)
    print(f"The lessons cost {fmean(r.cost.total for first, _ in runs for r in first):.0f} each.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=7000)
    parser.add_argument("--objects", type=int, default=100)
    parser.add_argument("--physics", default="builtin")
    parser.add_argument("--no-fixed", action="store_true", help="Run only `tcsc`.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    runs = [run("tcsc", seed, options.objects, options.physics) for seed in seeds]
    print_by_kind(runs)
    rows = [summary("`tcsc`", runs)]
    print(*rows, flush=True)
    if not options.no_fixed:
        best = best_fixed_set(seeds.stop, options.objects)
        fixed = [run(lambda: FixedSet(best), s, options.objects, options.physics) for s in seeds]
        rows.append(summary(f"Always {', '.join(best)}", fixed))
    print_table(["Learner", "Cost", "Wrong or asked", "Needless lifts"], rows)


if __name__ == "__main__":
    main()
