"""Puts all that a state folder has of its runs in order of time, as ROS 2 messages."""

from collections.abc import Callable
from itertools import groupby

from robocsl.config.robot import RobotSpec
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.history import History
from robocsl.storage.recording.files import read_recording
from robocsl.storage.recording.schema import Geometry, Scenery
from robocsl.storage.records import Record
from robocsl.storage.room_map import StoredRoom, load_room
from robocsl.ui.report.export.from_journal import duration_of, play_object, start_of
from robocsl.ui.report.export.from_recording import RecordedRun
from robocsl.ui.report.export.markers import ShownObject
from robocsl.ui.report.export.messages import Message
from robocsl.ui.report.export.stream import UNKNOWN_SCENERY, MessageStream

_EARLIEST = 1.0  # To tf2, a stamp of zero means "the latest".
_UNKNOWN_BIN_HEIGHT = 0.1


class Playback:
    """An object comes from the recording if it is there, and otherwise from the journal."""

    def __init__(self, history: History, spec: RobotSpec | None) -> None:
        folder = history.path.parent
        by_connection = groupby(read_recording(folder), lambda file: file.header.began)
        runs = [RecordedRun(list(files)) for _, files in by_connection]
        self._runs = [run for run in runs if run.first_seconds is not None]
        pairs = zip(history.records, history.details, strict=True)
        self._objects = {record.number: (record, context.trace) for record, context in pairs}
        recorded = {number for run in self._runs for number in run.sightings}
        self._unrecorded = [record for record in history.records if record.number not in recorded]
        self._room = load_room(folder)
        given = None if spec is None else Geometry.of(spec)
        self._body = self._runs[0].header.geometry if self._runs else given

    @property
    def is_empty(self) -> bool:
        return not (self._runs or self._objects or self._room)

    @property
    def knows_robot(self) -> bool:
        return self._body is not None

    def play(self, send: Callable[[Message], None]) -> None:
        stream, parts = MessageStream(send), self._in_order()
        earliest = _start_of_all(parts)
        for part in parts:
            if isinstance(part, Record):
                stream.begin(start_of(part) or earliest, self._body, UNKNOWN_SCENERY)
                play_object(stream, *self._objects[part.number])
                continue
            header, later = part.header, self._runs[self._runs.index(part) + 1 :]
            stream.begin(part.start, header.geometry, header.scenery)
            if self._room and header.scenery.room and part is parts[-1]:
                stream.objects = _on_the_floor(self._room, {*part.sightings, *part.finishes})
            part.play(stream, self._objects, {n for run in later for n in run.finishes})
        if self._room is not None:
            self._show_room(stream, self._room, earliest)
        stream.end()

    def _in_order(self) -> list[Record | RecordedRun]:
        def last_number(part: Record | RecordedRun) -> int:
            return part.number if isinstance(part, Record) else part.header.last_number

        # The sort is stable, so a run comes after the object that was the last before it.
        return sorted([*self._unrecorded, *self._runs], key=last_number)

    def _show_room(self, stream: MessageStream, room: StoredRoom, earliest: float) -> None:
        """End with the room as its map has it, which needs no recording."""
        scenery, joints, jaw = stream.scenery, stream.joints, stream.jaw
        if scenery.room is None:
            bins = {n: (b.x, b.y, b.radius, _UNKNOWN_BIN_HEIGHT) for n, b in room.bins.items()}
            radius = UNKNOWN_SCENERY.object_radius
            scenery = Scenery(object_radius=radius, bins=bins, room=(room.length, room.width))
        stream.begin(earliest, stream.body or self._body, scenery)
        stream.joints, stream.jaw = joints, jaw
        stream.objects, stream.path = _on_the_floor(room, set()), room.path
        stream.locate_base(Pose(*room.pose))


def _start_of_all(parts: list[Record | RecordedRun]) -> float:
    """Objects from release 1 have no times, so they end where the first known time begins."""
    before = 0.0
    for part in parts:
        if (start := start_of(part) if isinstance(part, Record) else part.start) is not None:
            return max(start - before, _EARLIEST)
        assert isinstance(part, Record)
        before += duration_of(part)
    return _EARLIEST


def _on_the_floor(room: StoredRoom, still_to_come: set[int]) -> dict[int, ShownObject]:
    return {
        each.record or -1 - each.id: ShownObject(each.x, each.y)
        for each in room.objects
        if each.state != "done" or each.record in still_to_come
    }
