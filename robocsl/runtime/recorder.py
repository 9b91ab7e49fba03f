"""Records each motion and ping of a session, for `robocsl export`."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from robocsl.config.scene import Scene
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.base_session import BaseSession
from robocsl.storage.recording.files import RecordingWriter
from robocsl.storage.recording.schema import Geometry, Header, Scenery

_LOG = logging.getLogger(__name__)
_BASE_MOTIONS = ("turn", "drive", "slide")
_WITH_BASE_AT_REST = ("move", "ping")
"""At these the odometry is up to date, which it need not be between the motions of a route."""


class Recorder:
    """Writes down what passes through the safety limiter. It makes no file until something does.

    Before each entry it also notes any change in the base's pose, the controller's state and the
    journal's last number, so the code that changes those need not know of it.
    """

    def __init__(self, state: Path, session: BaseSession, scene: Scene) -> None:
        self._session, self._writer = session, RecordingWriter(state)
        self._began, self._zero = time.time(), session.robot.clock.now()
        self._lock = threading.RLock()  # a stop may come from a signal or another thread
        self._is_closed, self._scenery = False, _scenery(scene)
        self._pose: Pose | None = None
        self._has_driven = False
        self._state = ""
        self._number = session.journal.last_number
        session.robot.limiter.on_event = self.note

    def note(self, name: str, value: object) -> None:
        """Add an entry. A failed write ends the recording with a warning, but not the motion."""
        with self._lock:
            if self._is_closed:
                return
            try:
                self._write(name, value)
            except OSError as error:
                self.close()
                _LOG.warning(
                    "Warning: recording has stopped, as %s cannot be written: %s; "
                    "free some space there, or run with --no-record",
                    self._writer.folder,
                    error.strerror,
                )

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._is_closed = True
            self._writer.close()

    def _write(self, name: str, value: object) -> None:
        robot, writer = self._session.robot, self._writer
        seconds = robot.clock.now() - self._zero
        is_at_rest = name in _WITH_BASE_AT_REST and not robot.limiter.is_driving
        if not writer.is_open or (writer.is_full and is_at_rest):
            header = Header(
                began=self._began,
                last_number=self._number,
                geometry=Geometry.of(robot.spec),
                scenery=self._scenery,
            )
            writer.begin_file(header)
            self._pose, self._state = None, ""
        if name != "done":  # nothing may come between a motion and its end
            self._write_changes(seconds, is_at_rest)
        self._has_driven |= name in _BASE_MOTIONS
        writer.append(seconds, name, value)

    def _write_changes(self, seconds: float, is_at_rest: bool) -> None:
        session, writer = self._session, self._writer
        pose = session.world.pose(session.robot.odometry)
        # A base that has been put back at its start has an equal pose, though it has driven.
        if pose != self._pose or (self._has_driven and is_at_rest):
            self._pose, self._has_driven = pose, False
            writer.append(seconds, "pose", pose)
        if (state := session.lifecycle.state.name) != self._state:
            self._state = state
            writer.append(seconds, "state", state.lower())
        if (number := session.journal.last_number) != self._number:
            self._number = number
            writer.append(seconds, "journalled", number)


def _scenery(scene: Scene) -> Scenery:
    bins = {name: (b.x, b.y, b.radius, b.height) for name, b in scene.all_bins.items()}
    room = None if scene.room is None else (scene.room.length, scene.room.width)
    return Scenery(object_radius=scene.object_radius, bins=bins, room=room)
