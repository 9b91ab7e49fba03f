"""How well the robot clears a simulated room, after lessons in the one-object scene.

python -m tools.room [--rooms 20] [--first-seed 7000] [--variants alone oracle ...]

alone     the robot as it is
oracle    it is told every position and label, and its own pose
odometry  it never corrects its pose
noise-2   twice the noise, in the lessons too
mujoco    under the physics engine
hero      the HERO 2000, in its own room
"""

import argparse
import cmath
import logging
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import robocsl
from robocsl.config.scene import IGNORE
from robocsl.perception.sightings import Sighting
from robocsl.robot.kinematics.frames import Pose
from robocsl.room.floor import Detection
from robocsl.room.localiser import Localiser
from robocsl.room.pose_filter import PoseFilter
from tools.common import print_table

LESSONS = 40
ROOMS_A_LEARNER = 5
VARIANTS = {
    "alone": {},
    "oracle": {},
    "odometry": {},
    "noise-2": {"noise": 2.0},
    "mujoco": {"physics": "mujoco"},
    "hero": {"robot": "hero2000", "scene": "hall"},
}


def teach(folder, robot, noise, seed):
    state = Path(folder, f"{robot}-{noise}-{seed}")
    if not state.exists():
        with robocsl.connect(robot, state=state, seed=seed, noise=noise) as taught:
            list(taught.run(LESSONS))
    return state


def clear_as_oracle(session):
    """Use the same driving and grasping, with no search, fix, measurement or centring."""
    robot, world = session.robot, session.emulator.world
    travel, navigator = robot.travel, robot.travel.navigator

    def know_pose():
        navigator.localiser.filter = PoseFilter(world.base, 1e-4, 1e-4)

    know_pose()
    navigator.search = None
    navigator.on_change = know_pose
    navigator.floor.mark_free(0j, float("inf"))
    things = {navigator.objects.add(Detection(t.place, 1e-3)): t for t in world.objects}
    for item, thing in things.items():
        spec = thing.spec
        across = abs(complex(spec.width, spec.depth)) if spec.width else spec.diameter or spec.top
        item.radius = across / 2 + navigator.floor.cell
    wanted = [item for item, thing in things.items() if thing.spec.label != IGNORE]
    travel._first_distance = min(grasp.distance for grasp in robot.scene.grasps.values())
    with ExitStack() as stack:
        stack.enter_context(patch.object(Localiser, "fix"))
        stack.enter_context(patch.object(Localiser, "aims_on_the_way", return_value=([], 0.0)))
        stack.enter_context(patch.object(travel, "_hears_rim", return_value=True))
        stack.enter_context(patch("robocsl.skills.scene.handling.find_bearing", return_value=None))
        stack.enter_context(patch("robocsl.skills.scene.handling.find_range", return_value=None))
        for _ in range(3 * len(wanted)):
            paths = navigator.paths()
            plans = [(plan, i) for i in wanted if (plan := travel.plan_visit(i, paths))]
            if not plans:
                break
            (_, stand), item = min(plans, key=lambda each: each[0][0])
            travel._drive_to(stand)
            x, y, _ = Pose(item.place.real, item.place.imag).seen_from(world.base)
            side = cmath.phase(complex(robot.spec.arm.torso_ahead - x, -y))
            robot.face(Sighting(Pose(x, y, side - robot.scene.viewpoints.orientations[0])))
            robot.grasp(things[item].spec.label)
            if robot.delivered_to:
                item.state = "done"
            wanted.remove(item)
            wanted += [] if robot.delivered_to else [item]


def clear(variant, seed, folder):
    options = {"robot": "lekiwi", "scene": "room", "noise": 1.0} | VARIANTS[variant]
    state, tally = None, Counter()
    if variant != "oracle":
        lessons = teach(folder, options["robot"], options["noise"], seed // ROOMS_A_LEARNER)
        state = shutil.copytree(lessons, Path(folder, f"{variant}-{seed}"), dirs_exist_ok=True)
    with robocsl.connect(state=state, seed=seed, **options) as robot, ExitStack() as stack:
        session = robot._session
        if variant == "odometry":
            stack.enter_context(patch.object(Localiser, "fix"))
            stack.enter_context(patch.object(Localiser, "aims_on_the_way", return_value=([], 0.0)))
        try:
            if variant == "oracle":
                clear_as_oracle(session)
            else:
                tally["questions"] = sum(bool(e["question"]) for e in robot.run(supervise="none"))
        except robocsl.HardwareError as error:
            tally["stops"] = 1
            print(f"  {variant} {seed} stopped: {error}")
        tally.update(session.emulator.world.outcome(), seconds=round(session.robot.clock.now()))
    print(f"  {variant} {seed}: {dict(tally)}", flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rooms", type=int, default=20)
    parser.add_argument(
        "--first-seed", type=int, default=7000, help="those below 100 are for design"
    )
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["alone", "oracle"])
    parser.add_argument("--keep", type=Path, help="keep the state folders here, and reuse lessons")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds, rows = range(options.first_seed, options.first_seed + options.rooms), []
    keys = ["objects", "in_place", "knocked_over", "collisions", "questions", "stops"]
    with tempfile.TemporaryDirectory() as scratch:
        for variant in options.variants:
            total = Counter()
            for seed in seeds:
                total.update(clear(variant, seed, options.keep or scratch))
            rows.append([variant, *(total[key] for key in keys), total["seconds"] // len(seeds)])
    print_table(["Variant", *keys, "Seconds a room"], rows)


if __name__ == "__main__":
    main()
