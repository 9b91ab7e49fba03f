"""Measures how well calibration finds hidden errors, and whether it restores sorting accuracy."""

import argparse
import os
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.learners.registry import make_learner
from robocsl.runtime import assembly
from robocsl.sim.deviations import with_random_deviations
from robocsl.skills.calibration.procedure import PoorFitError
from robocsl.skills.scene.manipulator import Manipulator
from tests.supervised import SupervisedRun
from tests.workshop import PARTS, TARGETS, Workshop
from tools.common import print_table


class FrozenLearner:
    """A learner that decides as it has learned to, and learns no more."""

    def __init__(self, learner):
        self.act, self.beliefs = learner.act, learner.beliefs

    def extra_measurement(self, case, example):
        return None

    def learn(self, example):
        pass


@contextmanager
def calibrated(name, seed):
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, ROBOCSL_CONFIG=folder):
        rig = Workshop(with_random_deviations(load_robot(name), seed), seed)
        for part in PARTS:
            rig.calibrate(part)
        yield rig


def sort(learner, truth, believed, objects, seed):
    scene = load_scene(truth)
    emulator = assembly.emulated_robot(truth, scene, seed=seed)
    robot = Manipulator(emulator.connect(believed), emulator.clock, believed, scene)
    robot.grasp = robot.try_grasp  # a flawed robot may miss its bin, which ends a run
    controller = SupervisedRun(robot, emulator.world, learner)
    return [controller.handle_next() for _ in range(objects)]


def recovery(name, robots):
    """Print the errors that remain after calibrating this many flawed robots."""
    found, refused = [], 0
    for seed in range(robots):
        try:
            with calibrated(name, seed) as rig:
                found.append(rig.errors())
        except PoorFitError:
            refused += 1
    print(f"{name}: {robots} robots, {refused} fits refused")
    rows = []
    for key, target in TARGETS.items():
        errors = np.array([each[key] for each in found])
        within = f"{(errors <= target).sum()} of {len(errors)}"
        rows.append([key, target, f"{np.median(errors):.2f}", f"{errors.max():.2f}", within])
    print_table(["Error", "Target", "Median", "Worst", "Within target"], rows)


def transfer(name, robots, examples, objects, learner_name):
    """Train on a true robot, and print how it then sorts on true, flawed and calibrated ones."""
    nominal, records = load_robot(name), {"true": [], "flawed": [], "calibrated": []}
    for seed in range(robots):
        learner = make_learner(learner_name)
        sort(learner, nominal, nominal, examples, seed)
        with calibrated(name, seed) as rig:
            flawed, believed = rig.truth, rig.believed()
        pairs = [(nominal, nominal), (flawed, nominal), (flawed, believed)]
        for kept, pair in zip(records.values(), pairs, strict=True):
            kept += sort(FrozenLearner(learner), *pair, objects, 1000 + seed)
    rows = []
    for robot, results in records.items():
        right = sum(not r.skipped and r.decision == r.label for r in results)
        grasps = [r.grasp == "held" for r in results if r.grasp != "left"]
        rows.append([name, robot, f"{right} of {len(results)}", f"{sum(grasps)} of {len(grasps)}"])
    print_table(["Robot", "Version", "Decided rightly", "Taught grasps that held"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=30, help="flawed robots of each kind")
    parser.add_argument("--transfers", type=int, default=3, help="of those, how many sort objects")
    parser.add_argument("--examples", type=int, default=50)
    parser.add_argument("--objects", type=int, default=40)
    parser.add_argument("--learner", default="cs-id3")
    given = parser.parse_args()
    for name in ("hero2000", "lekiwi"):
        recovery(name, given.robots)
        transfer(name, given.transfers, given.examples, given.objects, given.learner)


if __name__ == "__main__":
    main()
