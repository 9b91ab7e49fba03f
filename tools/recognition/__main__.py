"""What recognition costs a sonar robot, beside the staged rule, depth 1 and the oracle.

python -m tools.recognition [SCENE ...] [--seeds 3] [--first-seed 6000] [--jobs 2]
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.decide.learners.oracle import Oracle
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.errors import HardwareError
from robocsl.mission.supervision.supervisors import Unsupervised
from tests.supervised import supervised_run
from tools.common import print_table, with_interval
from tools.recognition.rivals import Greedy
from tools.recognition.staged import StagedRule
from tools.scenes import random_scene

FIRST_SEED = 6000
"""The learner was developed, and the staged rule's stages were chosen, on seeds below 100."""
LESSONS, ALONE = 100, 50
_TOP, _SIDES = "top-edge", "side-edges"
STAGES = {
    "lekiwi": (_SIDES, _TOP, _TOP),
    "hero2000": (_TOP, _SIDES, _TOP),
    "random": (_TOP, _SIDES),
}


def _timed(learner, waits):
    act = learner.act

    def timed_act(case):
        began = time.process_time()
        action = act(case)
        waits.append(time.process_time() - began)
        return action

    learner.act = timed_act
    return learner


def _run(scene, make_learner, seed):
    """The records of the lessons and of the objects after them, and the decisions' times.

    A random scene's labels name no grasp that fits, so nothing is grasped there.
    """
    waits, lessons = [], 0 if make_learner is Oracle else LESSONS
    where = {"scene": random_scene(seed)} if scene == "random" else {"robot": load_robot(scene)}
    run = supervised_run(_timed(make_learner(), waits), seed, skip=LESSONS - lessons, **where)
    taught = [run.handle_next() for _ in range(lessons)]
    if scene != "random":
        del run.robot.grasp
    alone = []
    try:
        while len(alone) < ALONE:
            alone.append(run.mission.handle_next(Unsupervised()))
    except HardwareError as error:
        print(f"{scene}, seed {seed}: stopped after {len(alone)} objects alone: {error}")
    return taught, [record for record in alone if not record.skipped], waits


def _figures(scene, make_learner, seed):
    taught, alone, waits = _run(scene, make_learner, seed)
    lessons = np.mean([record.cost.total for record in taught if not record.skipped] or [0])
    each = [(r.cost.total, r.cycle_seconds, r.is_wrong, r.asked) for r in alone]
    return (lessons, *np.mean(each, axis=0)), waits


def compare(scene, seeds, pool):
    deciders = {"tcsc": Tcsc, "depth 1": Greedy, "staged rule": partial(StagedRule, STAGES[scene])}
    if scene != "random":
        deciders["oracle"] = Oracle
    rows, first = [], None
    for name, make_learner in deciders.items():
        figures, waits = zip(*pool.map(partial(_figures, scene, make_learner), seeds), strict=True)
        figures = np.array(figures)
        first = figures if first is None else first
        more, (*means, wrong, asked) = (figures - first).T, figures.mean(axis=0)
        cells = [f"{m:.1f} ({with_interval(d, 1)})" for m, d in zip(means, more, strict=False)]
        slow = np.quantile(np.hstack([0, *waits]), 0.99)
        rows.append((name, *cells, f"{wrong:.1%}", f"{asked:.1%}", f"{1e3 * slow:.0f}"))
    header = ["a lesson's cost (over tcsc)", "cost alone", "cycle, s", "wrong", "asked"]
    print_table([scene, *header, "ms a decision, 99th percentile"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"of: {', '.join(STAGES)}")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--jobs", type=int, default=2, help="how many processes")
    options = parser.parse_args()
    if unknown := set(options.scenes) - set(STAGES):
        parser.error(f"no scene is called {min(unknown)}")
    with ProcessPoolExecutor(options.jobs) as pool:
        for scene in options.scenes or STAGES:
            compare(scene, range(options.first_seed, options.first_seed + options.seeds), pool)


if __name__ == "__main__":
    main()
