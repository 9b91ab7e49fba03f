"""Serves a robot in a scene: its ports, its feed, its camera and a helper for calibrating."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.sim.assistant import CalibrationAssistant
from robocsl.sim.assistant_channel import AssistantChannel
from robocsl.sim.devices.camera_socket import CameraSocket
from robocsl.sim.devices.servo_mechanics import MechanicsFactory
from robocsl.sim.noise import LOCATOR, Noise
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.emulator import SceneEmulator, make_world
from robocsl.sim.scene.room import Room
from robocsl.sim.server import DeviceServer, is_drained, open_pipe, shared_clock
from robocsl.sim.truth import TruthFile


class SceneServer(DeviceServer):
    emulator: SceneEmulator

    def __init__(
        self,
        folder: Path,
        spec: RobotSpec,
        scene: Scene,
        noise: float,
        seed: int,
        speed_up: float,
        mechanics: MechanicsFactory | None = None,
    ) -> None:
        clock, world = shared_clock(folder, speed_up), make_world(spec, scene, noise, seed)
        emulator = SceneEmulator(spec, world, clock, has_wire_time=True, mechanics=mechanics)
        super().__init__(folder, clock, emulator)
        self._feed: _FeedPipe | None = None
        if isinstance(world, Bench):
            self._feed = _FeedPipe(folder / "feed", world, Bench(spec, scene, noise, seed))
        else:
            _write_room_feed(folder / "feed", world, noise, seed)
            self._truth = TruthFile(folder, emulator)
            self.paths["truth"] = str(self._truth.path)
        assistant = None if mechanics else CalibrationAssistant(emulator, spec, noise, seed)
        self._channels.append(AssistantChannel(folder / "port", assistant))
        self._channels.append(CameraSocket(folder / "port", emulator.cameras))

    def close(self) -> None:
        super().close()
        if self._feed is not None:
            os.close(self._feed.pipe)

    def _tick(self) -> None:
        if self._feed is not None:
            self._feed.advance(self._terminals[0].controller)
        else:
            self._truth.update()


class _FeedPipe:
    """A feed in which the next sighting always waits. Reading it places the object in the world.

    `camera` is a copy of the world that runs one object ahead, to produce that sighting.
    """

    def __init__(self, path: Path, world: Bench, camera: Bench) -> None:
        self.pipe = open_pipe(path)
        self._world, self._camera = world, camera
        self._controller: int | None = None
        self._write_next()

    def advance(self, controller: Callable[[], int | None]) -> None:
        """Between two controllers, an operator would put the robot back at its start."""
        if is_drained(self.pipe):
            before, self._controller = self._controller, controller()
            self._world.restarts = self._controller != before
            self._world.locate()
            self._write_next()

    def _write_next(self) -> None:
        sighting = self._camera.locate()
        line: dict[str, object] = dict(sighting.target._asdict())
        line |= {"label": sighting.label, "kind": sighting.kind, "live": False}
        if sighting.obstacles:
            line["obstacles"] = [obstacle._asdict() for obstacle in sighting.obstacles]
        os.write(self.pipe, json.dumps(line).encode() + b"\n")


def _write_room_feed(path: Path, room: Room, noise: float, seed: int) -> None:
    """A room's objects are all there at the start, so its feed is a plain file."""
    camera = Noise(noise, np.random.default_rng([8, seed]))
    lines = (
        camera.displace(thing.pose, LOCATOR)._asdict()
        | {"frame": "room", "label": thing.spec.label, "kind": thing.kind}
        for thing in room.objects
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "ascii")
