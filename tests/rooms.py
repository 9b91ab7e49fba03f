"""Runs in a small room, which can be stopped and restarted against one emulated robot."""

import json
from contextlib import contextmanager
from unittest.mock import patch

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.runtime.assembly import emulated_robot
from robocsl.runtime.client import Robot
from robocsl.runtime.connection import ReopenableConnection
from robocsl.runtime.session import Session
from robocsl.testing import ScriptedLearner

TUBE, CARTON = {"kind": "tube", "x": 1.15, "y": 0.55}, {"kind": "carton", "x": 1.15, "y": 1.1}
BIN = {"x": 0.15, "y": 0.4, "radius": 0.15, "height": 0.05}
START = {"x": 0.5, "y": 1.0, "heading": 0}


class SmallRoom:
    """`true` holds keys of the scene for the simulator alone."""

    def __init__(self, folder, *objects, start=START, tables=(), true=None, noise=1.0, seed=0):
        room = {"length": 1.7, "width": 1.45, "start": start, "objects": objects, "tables": tables}
        (path := folder / "scene.yaml").write_text(json.dumps({"room": room, "bin": BIN}))
        self.spec, self.state = load_robot("lekiwi"), folder / "state"
        self.scene = load_scene(self.spec, path)
        self.emulator = emulated_robot(self.spec, self.scene.changed(**true or {}), noise, seed)
        self.world = self.emulator.world

    @contextmanager
    def robot(self, decision="high-wrap"):
        """A new controller, as if the command had been run again."""
        emulator, learner = self.emulator, ScriptedLearner(decision)._script.forget
        with (
            patch.object(
                ReopenableConnection, "open", lambda _: (emulator.connect(), emulator.clock)
            ),
            patch.object(ReopenableConnection, "require_calibrated_jaw"),
            Robot(Session(self.spec, self.scene, learner, port="mock", state=self.state)) as robot,
        ):
            yield robot

    def run(self, decision="high-wrap", **options):
        with self.robot(decision) as robot:
            return list(robot.run(supervise="none", **options))

    def is_unharmed(self):
        outcome = self.world.outcome()
        return outcome["knocked_over"] == outcome["collisions"] == 0


def named(*objects):
    return [{"x": each["x"], "y": each["y"], "frame": "room"} for each in objects]
