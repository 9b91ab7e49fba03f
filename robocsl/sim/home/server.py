"""Serves a robot in a simulated home: its port, its cameras, its owner's feed, and the truth."""

import json
import os
import socket
import time
from contextlib import chdir, suppress
from pathlib import Path
from urllib.parse import unquote

from robocsl.config.robot import RobotSpec
from robocsl.config.world import WorldSpec
from robocsl.errors import InputError
from robocsl.robot.cameras.emulated import socket_beside
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.emulator import HomeEmulator
from robocsl.sim.home.household import Answer
from robocsl.sim.server import DeviceServer, is_drained, open_pipe, shared_clock
from robocsl.sim.truth import TruthFile

_TIMEOUT_SECONDS, _STEP_SECONDS = 1.0, 0.02


class HomeServer(DeviceServer):
    """With `is_calibrated`, the controller is given the result of calibrating the lenses."""

    emulator: HomeEmulator

    def __init__(
        self,
        folder: Path,
        spec: RobotSpec,
        world: WorldSpec,
        noise: float,
        seed: int,
        speed_up: float,
        is_calibrated: bool = True,
    ) -> None:
        clock = shared_clock(folder, speed_up)
        emulator = HomeEmulator(spec, world, clock, noise, seed, has_wire_time=True)
        super().__init__(folder, clock, emulator)
        lenses = emulator.lenses() if is_calibrated else {}
        self._lenses = {name: lens.model_dump() for name, lens in lenses.items()}
        self._home, self._feed, self._stepped_at = emulator.world, None, 0.0
        if world.one_at_a_time:
            self._feed = open_pipe(folder / "feed")
            self._announce_next()
        else:
            start = self._home.base
            lines = (_line(a, at.seen_from(start), frame="room") for a, at in self._home.on_floor())
            (folder / "feed").write_bytes(b"".join(lines))
        self._socket = socket.socket(socket.AF_UNIX)
        with chdir(folder):  # a socket's whole path may be only about 100 bytes long
            self._socket.bind(socket_beside(folder / "port").name)
        self._socket.listen()
        self._channels.append(_Requests(self))
        self._truth = TruthFile(folder, emulator)
        self.paths["truth"] = str(self._truth.path)

    def reply(self) -> None:
        with suppress(OSError), self._socket.accept()[0] as link:
            link.settimeout(_TIMEOUT_SECONDS)
            keys, jpeg = self._answer(link.recv(2048).decode(errors="replace").split())
            link.sendall(json.dumps(keys).encode() + b"\n" + jpeg)

    def close(self) -> None:
        super().close()
        self.emulator.close()
        if self._feed is not None:
            os.close(self._feed)

    def _answer(self, words: list[str]) -> tuple[dict[str, object], bytes]:
        match words:
            case ["frame", name] if name in self.emulator.sources:
                capture = self.emulator.capture(name)
                return ({"time": capture.time}, capture.jpeg) if capture else ({}, b"")
            case ["show", what, *name]:
                try:
                    self.emulator.catch_up().show(what, unquote(" ".join(name)))
                except InputError as error:
                    return {"error": str(error)}, b""
            case ["next"] if self._feed is not None:  # for a controller that reads no feed
                with suppress(BlockingIOError):
                    os.read(self._feed, 1 << 16)
        self._serve_feed()
        self._truth.update(is_due=True)
        return {"lenses": self._lenses, "shows_objects": self._feed is not None}, b""

    def _tick(self) -> None:
        self._serve_feed()
        if time.monotonic() - self._stepped_at > _STEP_SECONDS:  # so that no backlog builds up
            self.emulator.catch_up()
            self._truth.update()
            self._stepped_at = time.monotonic()

    def _serve_feed(self) -> None:
        """The next object's line always waits in the feed. Reading it sets the object down."""
        if self._feed is not None and is_drained(self._feed):
            self.emulator.catch_up().set_down()
            self._announce_next()

    def _announce_next(self) -> None:
        assert self._feed is not None
        os.write(self._feed, _line(*self._home.upcoming(), live=False))


class _Requests:
    def __init__(self, server: HomeServer) -> None:
        self.fileno, self.answer, self.close = (
            server._socket.fileno,
            server.reply,
            server._socket.close,
        )


def _line(answer: Answer, place: Pose, **keys: object) -> bytes:
    """A stranger has a kind, for scoring, but no label."""
    told = {"label": answer.goes_in and answer.kind, "goes_in": answer.goes_in, "tag": answer.tag}
    return json.dumps({**place._asdict(), "kind": answer.kind, **told, **keys}).encode() + b"\n"
