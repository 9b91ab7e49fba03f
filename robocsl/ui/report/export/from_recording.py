"""Plays back the recording of one connection to the robot."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.recording.files import RecordingFile
from robocsl.storage.recording.images import read_frame
from robocsl.storage.records import Record, Trace
from robocsl.ui.report.export.markers import ShownObject
from robocsl.ui.report.export.stream import MessageStream, placed

_AT_AN_OBJECT = ("sensing", "learning", "grasping")
_MOTIONS = ("turn", "drive", "slide", "move", "jaw", "home")
_STEP_SECONDS, _MIN_STEPS, _MAX_STEPS = 0.5, 4, 1000
"""A base motion is filled in with steps. With too few, a viewer would turn the short way round."""


class _Sighting(NamedTuple):
    entry: int
    """The index of the entry at which the robot began on the object."""
    base: Pose


class RecordedRun:
    """The constructor reads the files once, to find where each object begins and ends."""

    def __init__(self, files: Sequence[RecordingFile]) -> None:
        self.header, self._files, self._state = files[0].header, files, files[0].path.parents[1]
        self.sightings: dict[int, _Sighting] = {}
        self.finishes: dict[int, int] = {}
        """The index of each object's last `finished`. A robot may come back for an object."""
        self.first_seconds: float | None = None
        self._has_marks = False
        """Whether it says for itself where the objects are."""
        pose, sighting = Pose(0, 0), None
        for index, (seconds, name, value) in enumerate(self._entries(warn=True)):
            if self.first_seconds is None:
                self.first_seconds = seconds
            self._has_marks |= name == "marks"
            if name == "pose":
                pose = Pose(*value)
            elif name == "state" and value in _AT_AN_OBJECT:
                sighting = sighting or _Sighting(index, pose)
            elif name == "journalled":
                self.sightings[value] = sighting or _Sighting(index, pose)
            elif name in ("finished", "stop"):
                sighting = None
                self.finishes |= {value: index} if name == "finished" else {}

    @property
    def start(self) -> float:
        return self.header.began + (self.first_seconds or 0.0)

    def play(
        self,
        stream: MessageStream,
        objects: Mapping[int, tuple[Record, Trace]],
        finished_later: Container[int],
    ) -> None:
        zero = stream.seconds - (self.first_seconds or 0.0)
        met = {each.entry: number for number, each in self.sightings.items() if number in objects}
        motion: tuple[str, Any] | None = None
        for index, (seconds, name, value) in enumerate(self._entries(warn=False)):
            if name == "done" and motion is not None:
                _complete(stream, *motion, zero + seconds)
            stream.advance_to(zero + seconds)
            if (number := met.get(index)) and not self._has_marks:
                stream.show_object(number, objects[number][1], self.sightings[number].base)
            if name in (*_MOTIONS, "done", "stop"):
                motion = (name, value) if name in _MOTIONS else None
            match name:
                case "ping":
                    stream.ping(value)
                case "joints":
                    stream.joints = value
                case "pose":
                    stream.locate_base(Pose(*value))
                case "odometry":
                    stream.odometry = Pose(*value)
                case "frame":
                    stream.show_frame(value, read_frame(self._state, value.image))
                case "grid":
                    stream.show_grid(value)
                case "marks":
                    stream.objects = {-n: ShownObject(*mark) for n, mark in enumerate(value, 1)}
                case "state" | "stop":
                    stream.announce_state(value or "stopped")
                case "journalled" if value in objects:
                    stream.decide(objects[value][0])
                case "finished" if value in objects and value not in finished_later:
                    if self.finishes[value] == index:
                        stream.finish(objects[value][0])

    def _entries(self, warn: bool) -> Iterator[tuple[float, str, Any]]:
        return chain.from_iterable(file.entries(warn) for file in self._files)


def _complete(stream: MessageStream, name: str, target: Any, end: float) -> None:
    if name in ("turn", "drive", "slide"):
        ahead, left = target if name == "slide" else (target if name == "drive" else 0.0, 0.0)
        turn = target if name == "turn" else 0.0
        start, began = stream.odometry, stream.seconds
        steps = min(max(math.ceil((end - began) / _STEP_SECONDS), _MIN_STEPS), _MAX_STEPS)
        for share in (step / steps for step in range(1, steps + 1)):
            stream.advance_to(began + share * (end - began))
            stream.odometry = placed(Pose(share * ahead, share * left, share * turn), start)
        return
    stream.advance_to(end)
    if name == "move":
        stream.joints = target
    elif name == "jaw":
        stream.jaw = target
