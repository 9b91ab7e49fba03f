"""Measures the SO-101's grasps and lessons in MuJoCo, beside the built-in simulator.

python -m tools.physics [grasps|misfits|lessons ...] [--objects 100] [--seed 3000] [--model MJCF]

grasps   each graspable object is given its own grasp
misfits  every object is given a grasp at random, at twice the noise, so that many fail
lessons  a learner that was taught in the built-in simulator works alone in each world
"""

import argparse
import logging
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import robocsl
from robocsl.config.robot import load_robot
from robocsl.config.scene import IGNORE, load_scene
from robocsl.errors import HardwareError
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.sim.physics_choice import PhysicsChoice

ROBOTS = ("so101", "lekiwi")
LESSONS = 40
OBJECTS_A_SEED = 25


def attempts(name, choice, objects, seed, noise=1.0, at_random=False):
    """Yield each object's kind, its grasp, whether it reached the bin, and the engine's `Fate`."""
    spec = load_robot(name)
    scene = load_scene(spec)
    kinds = {k: o for k, o in scene.objects.items() if at_random or o.label != IGNORE}
    scene = scene.changed(objects=kinds, order="rounds")
    physics = choice.load(spec, scene, restarts=True)
    robot, emulator = emulated_manipulator(spec, scene, noise, seed, mechanics=physics)
    rng = np.random.default_rng(seed)
    for _ in range(objects):
        robot.rest_arm()
        sighting = emulator.world.locate()
        robot.face(sighting)
        grasp = str(rng.choice(list(scene.grasps))) if at_random else sighting.label
        try:
            robot.grasp(grasp)
        except HardwareError as fault:
            print(f"  {sighting.kind} by {grasp} stopped the robot: {fault}")
        fate = physics.outcomes.fates[-1] if physics else None
        is_binned = fate.was_lifted and fate.bin if fate else robot.delivery == "binned"
        yield sighting.kind, grasp, bool(is_binned), fate


def grasps(name, options, **conditions):
    choices = PhysicsChoice(), PhysicsChoice("mujoco", options.model)
    predicted, seen = (
        list(attempts(name, choice, options.objects, options.seed, **conditions))
        for choice in choices
    )
    differing = Counter(
        f"{kind} by {grasp} {'binned' if is_binned else 'failed'} in MuJoCo"
        for (kind, grasp, is_binned, _), prediction in zip(seen, predicted, strict=True)
        if is_binned != prediction[2]
    )
    print(
        f"{name}: of {len(seen)}, MuJoCo binned {sum(each[2] for each in seen)} and knocked over "
        f"{sum(each[3].is_knocked_over for each in seen)}; the built-in simulator binned "
        f"{sum(each[2] for each in predicted)}, and predicted {len(seen) - differing.total()}"
    )
    for what, count in differing.most_common():
        print(f"  {count} x {what}")


def misfits(name, options):
    grasps(name, options, noise=2.0, at_random=True)


def lessons(name, options):
    tallies = {"builtin": Counter(), "mujoco": Counter()}
    for seed in range(options.seed, options.seed + max(options.objects // OBJECTS_A_SEED, 1)):
        with tempfile.TemporaryDirectory() as folder:
            taught = Path(folder, "taught")
            with robocsl.connect(name, state=taught, seed=seed) as robot:
                list(robot.run(LESSONS))
            for physics, tally in tallies.items():
                state = shutil.copytree(taught, Path(folder, physics))
                model = options.model if physics == "mujoco" else None
                with robocsl.connect(
                    name, state=state, seed=seed, physics=physics, physics_model=model
                ) as robot:
                    for entry in robot.run(min(options.objects, OBJECTS_A_SEED), supervise="none"):
                        is_right = entry["decision"] == entry["label"]
                        tally["right" if is_right else entry["decision"]] += 1
    for physics, tally in tallies.items():
        wrong = tally.total() - tally["right"] - tally["ask"]
        print(
            f"{name} in {physics}: of {tally.total()}, {tally['right']} right, "
            f"{tally['ask']} asked and {wrong} wrong"
        )


def main():
    parts = {part.__name__: part for part in (grasps, misfits, lessons)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--robot", choices=ROBOTS)
    parser.add_argument("--objects", type=int, default=100)
    parser.add_argument(
        "--seed", type=int, default=3000, help="seeds below 100 were used in design"
    )
    parser.add_argument("--model", help="the maker's so101_new_calib.xml")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in options.parts or parts:
        print(part)
        for name in [options.robot] if options.robot else ROBOTS:
            parts[part](name, options)


if __name__ == "__main__":
    main()
