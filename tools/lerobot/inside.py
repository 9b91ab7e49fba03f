"""Runs LeRobot's unchanged host or client. It is a script for LeRobot's own Python.

Only two things are stood in for: the webcams, by a test card, and any of the machine-learning
libraries that is not installed, which LeRobot imports and does not use here.
"""

import importlib.abc
import importlib.machinery
import json
import runpy
import sys
import time
import types

import cv2
import numpy as np

_UNUSED = {"torch", "torchvision", "einops", "safetensors", "gymnasium", "datasets", "accelerate"}
_UNUSED |= {"pandas", "pyarrow", "av", "PIL", "transformers", "diffusers", "jsonlines", "imageio"}


class Anything(type):
    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Anything(name, (Absent,), {})

    def __getitem__(cls, _):
        return cls


class Absent(metaclass=Anything):
    def __init__(self, *arguments, **keywords):
        pass

    def __call__(self, function):
        return function


class AbsentLibraries(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] in _UNUSED:
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: types.ModuleType):
        module.__getattr__, module.__version__ = lambda name: getattr(Absent, name), "2.7.0"


class TestCard:
    """A webcam that sees grey, with a red square in the sensor's top left corner."""

    def __init__(self, *_):
        self._frames = 0
        self._settings = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480}

    def isOpened(self):  # noqa: N802
        return True

    def set(self, setting, value):
        self._settings[setting] = value
        return True

    def get(self, setting):
        return self._settings.get(setting, 30)

    def read(self):
        time.sleep(1 / 30)
        self._frames += 1
        frame = np.full((480, 640, 3), 100 + self._frames % 40, np.uint8)
        frame[:100, :100] = 0, 0, 220
        return True, frame

    def release(self):
        pass


def client(port):
    """Swing the arm and drive, as a program of LeRobot's would. Prints what it observed."""
    from lerobot.robots.lekiwi import LeKiwiClient, LeKiwiClientConfig

    ports = {"port_zmq_cmd": port, "port_zmq_observations": port + 1}
    robot = LeKiwiClient(LeKiwiClientConfig(remote_ip="127.0.0.1", id="check", **ports))
    robot.connect()
    while "wrist" not in (seen := robot.get_observation()):
        time.sleep(0.05)
    action = {key: seen[key] for key in robot.action_features} | {"arm_shoulder_pan.pos": 20.0}
    began, speeds = time.monotonic(), []
    while (seconds := time.monotonic() - began) < 3.5:
        robot.send_action(action | {"x.vel": 0.1 * (seconds < 2)})
        speeds.append((seen := robot.get_observation())["x.vel"])
        time.sleep(1 / 30)
    robot.disconnect()
    pictures = {name: seen[name].shape for name in ("front", "wrist")}
    print(json.dumps({"pan": seen["arm_shoulder_pan.pos"], "speed": max(speeds), **pictures}))


if __name__ == "__main__":
    sys.meta_path.append(AbsentLibraries())
    role = sys.argv.pop(1)
    if role == "client":
        client(int(sys.argv[1]))
    else:
        cv2.VideoCapture = TestCard
        runpy.run_module("lerobot.robots.lekiwi.lekiwi_host", run_name="__main__")
