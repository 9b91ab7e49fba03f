"""Records each motion, ping and frame of a session, and its map, for `robocsl export`."""

import logging
import math
import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from robocsl.config.scene import Scene
from robocsl.robot.cameras.frames import Picture
from robocsl.robot.interfaces import Twist
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.base_session import BaseSession
from robocsl.storage.recording.files import RecordingWriter
from robocsl.storage.recording.images import REDUCTION, FrameWriter
from robocsl.storage.recording.schema import MOST_CELLS, Geometry, Header, Occupancy, Scenery, Shot

_LOG = logging.getLogger(__name__)
_BASE_MOTIONS = ("turn", "drive", "slide")
_WITH_BASE_AT_REST = ("move", "ping")
"""At these the odometry is up to date, which it need not be between the motions of a route."""
_STREAMED = ("twist", "joints")
"""A robot with cameras gives these twenty times a second."""
_STREAM_SECONDS, _MAP_SECONDS = 0.2, 5.0
_SHOWN_RADIUS = 0.04


class Recorder:
    """Writes down what passes through the safety limiter. It makes no file until something does.

    Before each entry it also notes any change in the base's pose, the controller's state and the
    journal's last number, so the code that changes those need not know of it.
    """

    def __init__(self, state: Path, session: BaseSession, scene: Scene | None = None) -> None:
        self._session, self._writer = session, RecordingWriter(state)
        self._began, self._zero = time.time(), session.robot.clock.now()
        self._lock = threading.RLock()  # a stop may come from a signal or another thread
        self._is_closed, self._scenery = False, _scenery(scene)
        self._pose: Pose | None = None
        self._has_driven = False
        self._state = ""
        self._number = session.journal.last_number
        self._frames, self._latest = FrameWriter(state), dict[str, object]()
        self._written, self._written_at = dict[str, object](), dict[str, float]()
        session.robot.limiter.on_event = self.note
        for name, camera in session.robot.cameras.items():
            camera.on_picture = partial(self._note_picture, name)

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
        with self._lock, suppress(OSError), closing(self._writer):
            was_open, self._is_closed = self._writer.is_open, True
            if was_open:
                self._write_map(self._session.robot.clock.now() - self._zero)

    def _note_picture(self, camera: str, picture: Picture) -> None:
        self.note("frame", (camera, picture))

    def _write(self, name: str, value: object) -> None:
        robot, writer = self._session.robot, self._writer
        seconds = robot.clock.now() - self._zero
        if robot.cameras and name in _STREAMED:
            self._latest[name] = value
            if value != Twist() and not self._is_due(name, seconds, _STREAM_SECONDS):
                return
        is_at_rest = name in _WITH_BASE_AT_REST
        if not writer.is_open or (writer.is_full and is_at_rest):
            header = Header(
                began=self._began,
                last_number=self._number,
                geometry=Geometry.of(robot.spec),
                scenery=self._scenery,
            )
            writer.begin_file(header)
            self._pose, self._state, self._written = None, "", {}
        if name != "done":  # nothing may come between a motion and its end
            self._write_changes(seconds, is_at_rest)
        if name not in ("done", "stop") and self._is_due("map", seconds, _MAP_SECONDS):
            self._write_map(seconds)
        self._has_driven |= name in _BASE_MOTIONS
        if name == "frame":
            if joints := self._latest.get("joints"):  # the reading that goes with the frame
                writer.append(seconds, "joints", joints)
            value = self._shot(*cast(tuple[str, Picture], value))
        if name != "twist":  # the odometry says what came of it
            writer.append(seconds, name, value)

    def _is_due(self, name: str, seconds: float, interval: float) -> bool:
        if is_due := seconds >= self._written_at.get(name, -math.inf) + interval:
            self._written_at[name] = seconds
        return is_due

    def _write_if_new(self, seconds: float, name: str, value: object) -> None:
        if value != self._written.get(name):
            self._written[name] = value
            self._writer.append(seconds, name, value)

    def _write_map(self, seconds: float) -> None:
        world = self._session.world
        grid = world.grid
        cells = np.select([grid.is_occupied, grid.is_free], [100, 0], -1).astype(np.int8).T
        if (cells >= 0).any() and max(cells.shape) <= MOST_CELLS:
            x, y = (grid.corner * grid.cell).tolist()
            self._write_if_new(seconds, "grid", Occupancy.of(cells, (x, y), grid.cell))
        if self._session.robot.cameras:
            names = {tag: name for name, tag in self._session.journal.bin_tags.items()}
            marks = [(*at[:2], names.get(tag, f"tag {tag}")) for tag, at in world.bins.items()]
            marks += [
                (*world.objects.place(t)[:2], str(t.number or "")) for t in world.objects.tracks
            ]
            self._write_if_new(seconds, "marks", tuple(marks))

    def _shot(self, camera: str, picture: Picture) -> Shot:
        calibration = self._session.robot.calibration
        lens, (height, width, _) = calibration.lenses[camera], picture.shape
        return Shot.model_validate(
            {
                "camera": camera,
                "image": self._frames.save(self._writer.number, picture),
                "size": [math.ceil(side / REDUCTION) for side in (width, height)],
                "focal_length": lens.focal_length / REDUCTION,
                "centre": [(pixel + 0.5) / REDUCTION - 0.5 for pixel in lens.centre],
                "distortion": lens.distortion,
                "mount": calibration.mounts[camera],
            }
        )

    def _write_changes(self, seconds: float, is_at_rest: bool) -> None:
        session, writer = self._session, self._writer
        if session.robot.cameras:
            self._write_if_new(seconds, "odometry", session.robot.odometry)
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


def _scenery(scene: Scene | None) -> Scenery:
    if scene is None:
        return Scenery(object_radius=_SHOWN_RADIUS)
    bins = {name: (b.x, b.y, b.radius, b.height) for name, b in scene.all_bins.items()}
    room = None if scene.room is None else (scene.room.length, scene.room.width)
    return Scenery(object_radius=scene.object_radius, bins=bins, room=room)
