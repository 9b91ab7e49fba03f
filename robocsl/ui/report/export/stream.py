"""Keeps the state of the robot and its surroundings as a run is played back, and emits messages."""

import json
from collections.abc import Callable, Sequence

from robocsl.config.scene import ASK
from robocsl.mission.results import describe
from robocsl.robot.kinematics.frames import Circle, Pose
from robocsl.storage.recording.schema import Geometry, Occupancy, Scenery, Shot
from robocsl.storage.records import Record, Trace
from robocsl.ui.report.export import markers, messages
from robocsl.ui.report.export.markers import ShownObject
from robocsl.ui.report.export.messages import Frame, Message

_ORIGIN = Pose(0, 0)
UNKNOWN_SCENERY = Scenery(object_radius=0.05)


class MessageStream:
    """Set its attributes, and then move its time on.

    The state is sent as the time moves on, and so only once for each stamp, since tf2 ignores a
    second transform with the same stamp.
    """

    def __init__(self, send: Callable[[Message], None]) -> None:
        self.now = 0
        """Unix time, in nanoseconds."""
        self.odometry = _ORIGIN
        """The sum of the base's motions, which no correction changes."""
        self.objects: dict[int, ShownObject] = {}
        """By number in the journal. One that has none has a negative key."""
        self._send, self._odom_in_map = send, _ORIGIN
        self._is_begun = False
        self._clear(None, UNKNOWN_SCENERY)

    def begin(self, seconds: float, body: Geometry | None, scenery: Scenery) -> None:
        """Start afresh at this Unix time or, if that has passed, straight after what came last."""
        self.end()
        self.now = max(_nanoseconds(seconds), self.now + 10**6)
        self._is_begun = True
        self._clear(body, scenery)

    def advance_to(self, seconds: float) -> None:
        if (later := _nanoseconds(seconds)) > self.now:
            self._send_state()
            self.now = later

    def end(self) -> None:
        if self._is_begun:
            self._send_state()
        self._is_begun = False

    @property
    def seconds(self) -> float:
        return self.now / 1e9

    def locate_base(self, pose: Pose) -> None:
        """A jump in the believed pose goes between `map` and `odom`, as REP 105 asks."""
        self._odom_in_map = placed(_ORIGIN.seen_from(self.odometry), pose)

    def ping(self, distance: float | None) -> None:
        self._send(messages.sonar_range(self.now, self.body, distance))

    def show_frame(self, shot: Shot, jpeg: bytes | None) -> None:
        self._cameras[shot.camera] = messages.camera_frames(shot)
        for message in messages.camera_messages(self.now, shot, jpeg) if jpeg else ():
            self._send(message)

    def show_grid(self, grid: Occupancy) -> None:
        self._send(messages.occupancy_grid(self.now, grid))

    def announce_state(self, state: str) -> None:
        self._send(Message(self.now, "/state", {"data": state}))

    def show_object(self, number: int, trace: Trace, seen_from: Pose) -> None:
        """Outside a room, each object takes the last one's place."""
        x, y, _ = placed(Pose(*trace.target), seen_from)
        if self.scenery.room is None:
            origin = _ORIGIN.seen_from(seen_from)
            obstacles = [Circle(*each).seen_from(origin) for each in trace.obstacles]
            self.objects = {number: ShownObject(x, y, str(number), obstacles)}
        else:
            self.objects[number] = ShownObject(x, y, str(number))

    def decide(self, record: Record) -> None:
        self._send(Message(self.now, "/decisions", {"data": json.dumps(describe(record))}))
        if (shown := self.objects.get(record.number)) is not None:
            outcome = "skipped" if record.skipped else record.decision or record.taught or ASK
            self.objects[record.number] = shown._replace(caption=f"{record.number}: {outcome}")

    def finish(self, record: Record) -> None:
        if record.grasp == "held" or record.skipped:
            self.objects.pop(record.number, None)

    def _clear(self, body: Geometry | None, scenery: Scenery) -> None:
        self.body, self.scenery = body, scenery
        self.joints: Sequence[float] | None = None
        self.jaw: float | None = None
        self.sonar: Frame | None = None
        """Where the sonar is, if the joints are unknown."""
        self.objects = {}
        self.path: Sequence[tuple[float, float]] = ()
        self._cameras: dict[str, list[Frame]] = {}
        self._drawn: object = None

    def _send_state(self) -> None:
        now, body = self.now, self.body
        frames = [
            messages.on_floor("map", "odom", self._odom_in_map),
            messages.on_floor("odom", "base_link", self.odometry),
        ]
        frames += [frame for each in self._cameras.values() for frame in each]
        if self.joints is not None:
            self._send(messages.joint_state(now, self.joints, self.jaw))
        arm = messages.arm_frames(body, self.joints) if body and self.joints else []
        self._send(messages.transforms(now, frames + (arm or ([self.sonar] if self.sonar else []))))
        if (drawn := (dict(self.objects), bool(arm))) != self._drawn:
            self._drawn = drawn
            shapes = [
                *markers.scenery_markers(self.scenery),
                *markers.object_markers(self.objects.values(), self.scenery.object_radius),
                *markers.path_markers(self.path),
                *(markers.robot_markers(body, bool(arm)) if body else ()),
            ]
            self._send(markers.marker_array(now, shapes))


def placed(pose: Pose, frame: Pose) -> Pose:
    """Express a pose that is given in `frame` in the frame that `frame` is given in."""
    return pose.seen_from(_ORIGIN.seen_from(frame))


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1000) * 10**6
