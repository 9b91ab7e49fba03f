"""How well a robot with only its sonar clears a simulated room, after lessons on one object.

python -m tools.room [--rooms 20] [--first-seed 7100] [--variants lekiwi hero ...]

Every second room has a table. Every third has two objects 130 mm apart, and every fourth has one
280 mm from the start.
"""

import argparse
import json
import logging
import math
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import robocsl
from robocsl.config.robot import load_robot
from robocsl.config.scene import IGNORE, load_scene
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.noise import Noise
from robocsl.sim.scene.things import set_out
from tools.common import print_table

LESSONS, ROOMS_A_LEARNER = 40, 5
VARIANTS = {
    "lekiwi": {},
    "noise-2": {"noise": 2.0},
    "mujoco": {"physics": "mujoco"},
    "hero": {"robot": "hero2000", "scene": "hall"},
}
_KEYS = "to_bin binned asked_about misbinned false_claims objects knocked_over collisions stops"


def teach(folder, robot, noise, seed, lessons=LESSONS):
    state = Path(folder, f"{robot}-{noise}-{seed}")
    if not state.exists():
        with robocsl.connect(robot, state=state, seed=seed, noise=noise, record=False) as taught:
            list(taught.run(lessons))
    return state


def write_room(path, robot, preset, seed):
    """The preset, with a table in place of two objects, and with objects in awkward places."""
    spec, rng = load_robot(robot), np.random.default_rng([26, seed])
    scene = load_scene(spec, preset)
    room, scale = dict(scene.room), spec.base.radius / 0.16
    if seed % 2:
        x, y = rng.uniform(0.4, 0.6) * room["length"], rng.uniform(0.55, 0.65) * room["width"]
        sides = {"length": 1.1 * scale, "width": 0.7 * scale}
        table = {"x": x, "y": y, "heading": rng.uniform(-0.3, 0.3), **sides}
        room |= {"tables": [table], "objects": room["objects"] - 3}
    scene = scene.changed(room=room)
    things = set_out(spec, scene, scene.room, Noise(0, rng))
    thin = [thing for thing in things if not thing.spec.width]
    if seed % 3 == 0 and thin:
        other = next(thing for thing in things if thing is not thin[0])
        thin[0].pose = other.pose._replace(heading=rng.uniform(0, math.tau)).ahead(0.13 * scale)
    if seed % 4 == 1 and thin:
        start = Pose(*dict(scene.room.start).values())
        thin[-1].pose = start.turned(rng.uniform(-1.5, 1.5)).ahead(0.28 * scale**2)
    keys = {
        "objects": [{"kind": thing.kind, **thing.pose._asdict()} for thing in things],
        "tables": [dict(table) for table in scene.room.tables],
    }
    path.write_text(json.dumps({"extends": preset, "room": keys}), "utf-8")
    return path


def clear(variant, seed, folder, watch=lambda session: None):
    options = {"robot": "lekiwi", "scene": "room", "noise": 1.0} | VARIANTS[variant]
    lessons = teach(folder, options["robot"], options["noise"], seed // ROOMS_A_LEARNER)
    shutil.rmtree(state := Path(folder, f"{variant}-{seed}"), ignore_errors=True)
    shutil.copytree(lessons, state)
    options["scene"] = write_room(state / "scene.yaml", options["robot"], options["scene"], seed)
    with robocsl.connect(state=state, seed=seed, record=False, **options) as robot:
        session, tally = robot._session, Counter()
        watch(session)
        try:
            list(robot.run(supervise="none"))
        except robocsl.HardwareError as error:
            tally["stops"] = 1
            print(f"  {variant} {seed} stopped: {error}")
        tally.update(session.truths()["room"] | session.truths()["world"])
        tally["asked_about"] = asked_about(session)
    print(f"  {variant} {seed}: {dict(tally)}", flush=True)
    return tally


def asked_about(session):
    """How many objects that should be in a bin stand at a place that the robot has asked about."""
    objects, journal = session.world.objects, session.journal
    tracks = (t for t in objects.tracks if t.number and journal.record(t.number).is_open_question)
    places, near = list(map(objects.place, tracks)), 2 * session.manipulator.scene.object_radius
    left = (thing for thing in session.emulator.world.on_floor if thing.spec.label != IGNORE)
    return sum(any(thing.pose.distance_to(at) < near for at in places) for thing in left)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rooms", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=7100, help="below 100 are for design")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["lekiwi"])
    parser.add_argument("--keep", type=Path, help="keep the state folders here, and reuse lessons")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds, rows = range(options.first_seed, options.first_seed + options.rooms), []
    with tempfile.TemporaryDirectory() as scratch:
        for variant in options.variants:
            total = Counter()
            for seed in seeds:
                total.update(clear(variant, seed, options.keep or scratch))
            figures = (total[key] for key in _KEYS.split())
            rows.append([variant, *figures, round(total["seconds"] / len(seeds))])
    print_table(["Variant", *_KEYS.split(), "Seconds a room"], rows)


if __name__ == "__main__":
    main()
