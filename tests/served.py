"""Serves an emulated robot from a thread, and runs a real `robocsl run` against it in a child."""

import os
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.sim.scene.server import SceneServer
from tests.child import child

_SPEED_UP = 300.0


class ServedRobot:
    """An emulated robot on pseudo-terminals, with a log of the commands that reach it."""

    def __init__(self, name, server, folder):
        self.name, self.server, self.emulator, self.folder = name, server, server.emulator, folder
        self.port, self.sonar_port, self.feed = server.paths.values()
        self.heard = []
        """A (monotonic time, bytes) pair for each command that has reached the robot."""
        server.on_command = lambda data: self.heard.append((time.monotonic(), data))

    def run(self, stdin=os.devnull):
        ports = ["--port", self.port]
        if self.sonar_port:
            ports += ["--sonar-port", self.sonar_port]
        command = ["run", "--robot", self.name, *ports, "--locator", self.feed]
        command += ["--state", self.folder / "state", "--learner", "cs-id3", "--json"]
        return child(command, stdin, self.folder / "out", self.folder / "err")

    def ended(self, run):
        """Wait for the run to end. Return its exit status, standard output and standard error."""
        run.join(20)
        return run.exitcode, *((self.folder / name).read_text() for name in ("out", "err"))

    def is_driving(self):
        if hasattr(self.emulator.device, "wheels"):
            return any(wheel.is_moving for wheel in self.emulator.device.wheels)
        return self.emulator.device.is_moving and self.heard[-1][1].startswith(b"DRIVE")

    def catch_driving(self):
        """Wait until the wheels turn, and slow to real time so that they keep turning."""

        def watch(data):
            self.heard.append((time.monotonic(), data))
            if data.startswith(b"DRIVE") or self.is_driving():
                self.server.clock.speed_up = 1.0
                caught.set()

        caught = threading.Event()
        self.server.clock.speed_up, self.server.on_command = _SPEED_UP, watch
        assert caught.wait(60), "the robot never drove"
        wait_until(self.is_driving)

    def seconds_to_stop(self, since):
        """Wait for the stop command. Return how long after `since` it reached the robot."""
        stop = self.emulator.backend.stop
        return wait_until(lambda: [t for t, d in self.heard if t > since and stop in d])[0] - since


@contextmanager
def served(name, noise=0.0):
    spec, done = load_robot(name), threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SceneServer(Path(folder), spec, load_scene(spec), noise, 0, _SPEED_UP)) as server,
    ):
        thread = threading.Thread(target=server.serve, args=[done.is_set])
        thread.start()
        try:
            yield ServedRobot(name, server, Path(folder))
        finally:
            done.set()
            thread.join()


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition was not met in time"
        time.sleep(0.002)
    return result
