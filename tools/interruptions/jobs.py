"""One emulated robot and its state folder, which outlast any number of runs."""

import json
import math
import shutil
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from robocsl.config.presets import merge
from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.world import load_world
from robocsl.robot.clock import VirtualClock
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.assembly import emulated_robot
from robocsl.runtime.client import Robot
from robocsl.runtime.connection import ReopenableConnection
from robocsl.runtime.session import Session
from robocsl.runtime.sight_session import SightSession
from robocsl.storage import home
from robocsl.storage.history import FILE
from robocsl.storage.room_map import load_room
from tools.room import LESSONS, teach

OBJECTS = 3
SCENES = {
    "lekiwi": {
        "extends": "room",
        "objects": {"tea-box": None},
        "room": {"length": 2.2, "width": 1.8, "start": {"x": 1.1, "y": 0.3}},
        "bins": {"bottles": {"y": 0.9}, "tubes": {"x": 2.05, "y": 0.9}},
    },
    "hero2000": {
        "extends": "hall",
        "objects": {"lying-cup": None, "lying-box": None},
        "room": {"length": 4.2, "width": 3.6, "start": {"x": 2.1, "y": 0.8}},
    },
}
"""Small rooms, so that more of a job is grasping and carrying, and less is searching."""


class RoomJob:
    """A sonar robot that has had its lessons, and clears a room alone."""

    supervise = "none"

    def __init__(self, robot, folder, seed, objects=OBJECTS, lessons=LESSONS):
        self.spec, self.state = load_robot(robot), folder / f"{robot}-job"
        shutil.rmtree(self.state, ignore_errors=True)
        shutil.copytree(teach(folder, robot, 1.0, 0, lessons), self.state)
        journal = self.state / FILE  # its lessons were simulated, but this robot is on a port
        journal.write_bytes(journal.read_bytes().replace(b'"simulated":true', b'"simulated":false'))
        scene = self.state / "scene.yaml"
        scene.write_text(json.dumps(merge(SCENES[robot], {"room": {"objects": objects}})), "utf-8")
        self.scene = load_scene(self.spec, scene)
        self.emulator = emulated_robot(self.spec, self.scene, 1.0, seed)
        self.world, self._bins = self.emulator.world, self.emulator.world.bins.copy()

    @contextmanager
    def connect(self):
        emulator = self.emulator
        with ExitStack() as stack:
            for name, stand_in in (
                ("open", lambda _: (emulator.connect(), emulator.clock)),
                ("require_calibrated_jaw", lambda _: None),
            ):
                stack.enter_context(patch.object(ReopenableConnection, name, stand_in))
            session = Session(
                self.spec, self.scene, "tcsc", port="mock", state=self.state, record=False
            )
            yield stack.enter_context(Robot(session))

    def score(self):
        outcome = self.world.outcome()
        return self.world.score() | {"bumps": outcome["collisions"] + outcome["knocked_over"]}

    def in_bins(self):
        return Counter(thing.bin for thing in self.world.objects if thing.bin)

    def is_pose_honest(self):
        stored = load_room(self.state)
        miss = 0 if stored is None else self.world.base.distance_to(Pose(*stored.pose))
        return stored is None or miss < 3 * stored.sd + 0.01  # the file rounds to a millimetre

    def label_of(self, record):
        places = [(e.x, e.y) for e in load_room(self.state).objects if e.record == record.number]
        near = (t for t in self.world.on_floor for at in places if math.dist(t.pose[:2], at) < 0.15)
        return next((thing.spec.label for thing in near), None)

    def meddle(self, what, rng):
        """Move the robot, a bin or an object a little, to where it touches nothing."""
        world, size = self.world, self.spec.base.radius
        if what == "bin":
            first, *others = world.bins
            moved = type(first)(first.kind, first.spec, first.pose.then(Pose(0, 1.1 * size)))
            if self._is_free(moved.pose, 2.5 * size, walls=False, but=first):
                world.furnish([moved, *others], world.posts)
        elif what == "robot":
            pose = world.base.then(Pose(*rng.normal(0, [size, size, 0.3]).tolist()))
            if self._is_free(pose, 2.6 * size, base=False):
                self._put_base(pose)
        elif world.on_floor:
            thing = world.on_floor[rng.integers(len(world.on_floor))]
            pose = thing.pose.then(Pose(*rng.normal(0, 2 * size, 2).tolist()))
            if self._is_free(pose, 2.6 * size, but=thing):
                thing.pose = thing.stood_at = pose

    def help(self):
        """Do whatever a message could ask: empty the jaw, and put the robot and the bins back."""
        world, start = self.world, self.scene.room.start
        if world._load:
            self.emulator.faults.add("gone")
        world.furnish(self._bins, world.posts)
        self._put_base(Pose(start.x, start.y, start.heading))

    def close(self):
        self.emulator.close()

    def _put_base(self, pose):
        self.world.base, self.world._checked = pose, None  # it is lifted, so it sweeps nothing

    def _is_free(self, pose, gap, walls=True, base=True, but=None):
        world = self.world
        others = [t.pose for t in (*world.on_floor, *world.bins) if t is not but]
        others += [world.base] * base
        is_inside = not walls or self.scene.room.holds(pose.x, pose.y, gap)
        return is_inside and all(pose.distance_to(other) > gap for other in others)


class HomeJob:
    """The stock LeKiwi in a small walled room. Its owner names each object that it finds."""

    supervise = "all"

    def __init__(self, folder, seed):
        from robocsl.sim.home.emulator import HomeEmulator

        self.spec, self.state = load_robot("lekiwi-stock"), folder / "stock-job"
        shutil.rmtree(self.state, ignore_errors=True)
        kinds = ("duck", "brick", "car")
        world = {
            "size": [2.4, 2.0],
            "bins": ["toys"],
            "goes_in": dict.fromkeys(kinds, "toys"),
            "objects": [{"prop": kind, "kind": kind} for kind in kinds],
        }
        self._world = folder / "world.yaml"
        self._world.write_text(json.dumps(world), "utf-8")
        self.emulator = HomeEmulator(self.spec, load_world(self._world), VirtualClock(), 1.0, seed)
        self.world, self._origin = self.emulator.world, None

    @contextmanager
    def connect(self):
        self._start = self.emulator.catch_up().base
        if not (self.state / home.MAP).exists():
            self._origin = self._start
        with (
            patch("robocsl.sim.home.emulator.HomeEmulator", lambda *_: self.emulator),
            patch.object(self.emulator, "close"),
            Robot(SightSession(self.spec, "tcsc", state=self.state, world=self._world)) as robot,
        ):
            yield robot

    def score(self):
        outcome = self.emulator.outcome()
        return outcome | {"bumps": outcome["collisions"]}

    def in_bins(self):
        return Counter(toys=self.emulator.outcome()["binned"])

    def is_pose_honest(self):
        """The map's origin is where the run that first made it began."""
        if (previous := self.state / f"previous-{home.MAP}").exists():
            self._origin = self._start
            previous.unlink()
        survey, base = home.load_survey(self.state), self.emulator.catch_up().base
        miss = self._origin.then(Pose(*survey.pose)).distance_to(base)
        return survey.position_sd is None or miss < 3 * survey.position_sd + 0.01

    def label_of(self, record):
        return record.kind

    def meddle(self, what, rng):
        """Move the robot, the bin with what is in it, or an object, to where it touches nothing."""
        world = self.emulator.catch_up()
        things, base, (bin,) = world.as_they_lie(), None, world.layout.bins
        loose = [t for i, t in enumerate(things) if world.stage.fate(i).bin is None]
        held = None if world.stage.held() is None else things[world.stage.held()]
        places = {thing: Pose(*thing.position[:2]) for thing in loose}
        anywhere = (Pose(*rng.uniform([0, 0, -3], [2.4, 2.0, 3]).tolist()) for _ in range(200))
        if what == "bin":
            ways = (bin.pose.then(Pose(0, side)) for side in (0.3, -0.3))
            if (pose := self._first_free(ways, [world.base, *places.values()], 0.15)) is None:
                return
            world.layout.bins[0] = replace(bin, pose=pose)
            for thing in (thing for thing in things if thing not in loose):
                thing.position[:2] += np.subtract(pose[:2], bin.pose[:2])
        elif what == "robot" and held is None:
            base = self._first_free(anywhere, [bin.pose, *places.values()], 0.4)
        elif what == "object" and loose and loose[0] is not held:
            others = [world.base, bin.pose, bin.pose.ahead(0.5), *places.values()]
            loose[0].position[:2] = (self._first_free(anywhere, others, 0.2) or places[loose[0]])[
                :2
            ]
        world.rearrange(things, base)

    def _first_free(self, poses, others, from_walls):
        inside = (pose for pose in poses if self.world.plan.clearance(*pose[:2]) > from_walls)
        return next((p for p in inside if min(map(p.distance_to, others)) > 0.45), None)

    def help(self):
        self.emulator.catch_up().mechanics.remove_object()

    def close(self):
        self.emulator.close()
