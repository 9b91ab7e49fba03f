"""An emulated LeRobot host behind a poor network, all on a virtual clock."""

import math
import random
from collections import deque

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.host import driver
from robocsl.sim.devices.host import NEWEST, PERIOD, HostEmulator
from robocsl.sim.scene.emulator import SceneEmulator, make_world

_SLICE = 0.005


class Network(VirtualClock):
    """A clock whose sleep runs the host and the link, and that link's `Transport`.

    Each way takes `delay`, with a standard deviation of `jitter`, and keeps its order as TCP does.
    """

    def __init__(self, delay=0.05, jitter=0.015, loss=0.02, seed=0):
        super().__init__()
        self.delay, self.jitter, self.loss, self._random = delay, jitter, loss, random.Random(seed)
        self.cut = set()
        """Any of `commands`, `observations` and `host`."""
        self.sent = []
        self.watch = lambda: None
        """Called every few milliseconds."""
        self.jpegs = lambda arrival: {}
        """Gives the pictures of the observation that arrives then, or of a lost one for None."""
        self._up, self._down, self._host, self._update = deque(), deque(), None, lambda parts: None
        self._step_at = 0.0

    def serve(self, device, spec, version=NEWEST):
        """Start the host. Returns the description with the calibration that the host has."""
        self._host = HostEmulator(device, spec, version)
        return spec.model_copy(
            update={"servos": spec.servos.model_copy(update={"ranges": self._host.ranges})}
        )

    def connect(self, spec):
        return driver.connect(self, spec, self, self)

    def is_connected(self):
        return "host" not in self.cut

    def send(self, command):
        self.sent.append(command)
        if "commands" not in self.cut:
            self._up.append((self._arrival(self._up), command))

    def start(self, update):
        self._update = update

    def sleep(self, seconds):
        for _ in range(slices := math.ceil(seconds / _SLICE)):
            super().sleep(seconds / slices)
            self.watch()
            if self._host and "host" not in self.cut and self.now() >= self._step_at:
                self._step_host()
            for parts in [*self._arrived(self._down), None]:
                self._update(parts)

    def _step_host(self):
        self._step_at = max(self._step_at + PERIOD, self.now())
        is_lost = self._random.random() < self.loss or "observations" in self.cut
        arrival = None if is_lost else self._arrival(self._down)
        newest = [None, *self._arrived(self._up)][-1]
        parts = self._host.step(self.now(), newest, lambda: self.jpegs(arrival))
        if not is_lost:
            self._down.append((arrival, parts))

    def _arrival(self, queue):
        drawn = self.now() + max(self._random.gauss(self.delay, self.jitter), 0)
        return max(drawn, queue[-1][0]) if queue else drawn

    def _arrived(self, queue):
        while queue and queue[0][0] <= self.now():
            yield queue.popleft()[1]


def hosted_lekiwi(version=NEWEST, **conditions):
    """A network, a stock LeKiwi with ideal mechanics behind it, and its calibrated description."""
    spec, network = load_robot("lekiwi-stock"), Network(**conditions)
    sonar_robot = load_robot("lekiwi")
    world = make_world(sonar_robot, load_scene(sonar_robot), 0, 0)
    emulator = SceneEmulator(spec, world, network)
    return network, emulator, network.serve(emulator.device, spec, version)
