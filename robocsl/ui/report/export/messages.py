"""Builds ROS 2 messages as dictionaries. A field that is left out is encoded as zero or empty.

Axes and units follow REP 103, the frames `map`, `odom` and `base_link` REP 105, and ranges REP 117.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from robocsl.errors import InputError
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.recording.schema import Geometry, Occupancy, Shot

Content = dict[str, Any]
Position = tuple[float, float, float]

SONAR_FRAME = "sonar_link"
_ULTRASOUND = 0
_ANY_SONARS_RANGE = 100.0  # Metres. A viewer hides each range that is beyond `max_range`.
_END_OF_ROS_TIME = 1 << 31


class Message(NamedTuple):
    nanoseconds: int
    topic: str
    content: Content


class Frame(NamedTuple):
    """A frame's place in its parent. It is turned left by `yaw`, then raised, then rolled."""

    parent: str
    name: str
    position: Position = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    elevation: float = 0.0
    roll: float = 0.0


def on_floor(parent: str, name: str, pose: Pose) -> Frame:
    return Frame(parent, name, (pose.x, pose.y, 0.0), pose.heading)


def arm_frames(body: Geometry, joints: Sequence[float]) -> list[Frame]:
    """Each link's frame is at its joint, with x along the link. The sonar does not roll."""
    angles = zip(body.zeros, body.signs, joints, strict=True)
    yaw, upper, bend, tilt, roll = (zero + sign * angle for zero, sign, angle in angles)
    return [
        Frame("base_link", "torso_link", (body.torso_ahead, 0.0, body.shoulder_height), yaw),
        Frame("torso_link", "upper_arm_link", (body.shoulder_ahead, 0.0, 0.0), elevation=upper),
        Frame("upper_arm_link", "forearm_link", (body.upper_arm, 0.0, 0.0), elevation=bend),
        Frame("forearm_link", "wrist_link", (body.forearm, 0.0, 0.0), elevation=tilt),
        Frame("wrist_link", "hand_link", roll=roll),
        Frame("wrist_link", SONAR_FRAME, body.sonar_position, body.sonar_yaw, body.sonar_pitch),
    ]


def camera_frames(shot: Shot) -> list[Frame]:
    """The optical frame has x right, y down and z forward."""
    mount, link = shot.mount, f"{shot.camera}_camera_link"
    place = mount.ahead, mount.left, mount.up
    return [
        Frame(f"{mount.link}_link", link, place, mount.yaw, mount.pitch, mount.roll),
        Frame(link, _optical_frame(shot), yaw=-math.pi / 2, roll=-math.pi / 2),
    ]


def camera_messages(now: int, shot: Shot, jpeg: bytes) -> list[Message]:
    stamped, topic = {"header": header(now, _optical_frame(shot))}, f"/{shot.camera}_camera"
    f, (x, y), (width, height) = shot.focal_length, shot.centre, shot.size
    calibration = {
        "width": width,
        "height": height,
        "distortion_model": "plumb_bob",
        "d": [*shot.distortion, 0.0, 0.0, 0.0],
        "k": [f, 0.0, x, 0.0, f, y, 0.0, 0.0, 1.0],
        "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        "p": [f, 0.0, x, 0.0, 0.0, f, y, 0.0, 0.0, 0.0, 1.0, 0.0],
    }
    image = {"format": "jpeg", "data": jpeg}
    return [
        Message(now, f"{topic}/camera_info", stamped | calibration),
        Message(now, f"{topic}/image_raw/compressed", stamped | image),
    ]


def occupancy_grid(now: int, grid: Occupancy) -> Message:
    origin = {"position": xyz((*grid.origin, 0)), "orientation": {"w": 1.0}}
    info = {"resolution": grid.resolution, "width": grid.width, "height": grid.height}
    content = {"header": header(now, "map"), "info": info | {"origin": origin}}
    return Message(now, "/map", content | {"data": memoryview(grid.cells()).cast("b").tolist()})


def transforms(now: int, frames: Iterable[Frame]) -> Message:
    stamped = [
        {
            "header": header(now, frame.parent),
            "child_frame_id": frame.name,
            "transform": {"translation": xyz(frame.position), "rotation": _quaternion(frame)},
        }
        for frame in frames
    ]
    return Message(now, "/tf", {"transforms": stamped})


def joint_state(now: int, joints: Sequence[float], jaw: float | None) -> Message:
    positions = dict(zip(Joints._fields, joints, strict=True))
    positions |= {} if jaw is None else {"jaw": jaw}
    content = {"header": header(now, ""), "name": [*positions], "position": [*positions.values()]}
    return Message(now, "/joint_states", content)


def sonar_range(now: int, body: Geometry | None, distance: float | None) -> Message:
    content = {
        "header": header(now, SONAR_FRAME),
        "radiation_type": _ULTRASOUND,
        "field_of_view": 2 * body.half_angle if body else 0.0,
        "min_range": body.min_range if body else 0.0,
        "max_range": body.max_range if body else _ANY_SONARS_RANGE,
        "range": math.inf if distance is None else distance,
    }
    return Message(now, "/sonar", content)


def header(now: int, frame: str) -> Content:
    sec, nanosec = divmod(now, 10**9)
    if sec >= _END_OF_ROS_TIME:
        raise InputError("this run ends after January 2038, which ROS cannot stamp; export a table")
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def xyz(position: Position) -> Content:
    return {"x": float(position[0]), "y": float(position[1]), "z": float(position[2])}


def _optical_frame(shot: Shot) -> str:
    return f"{shot.camera}_camera_optical_frame"


def _quaternion(frame: Frame) -> Content:
    """Return Rz(yaw) Ry(-elevation) Rx(roll). A positive turn about y would lower the x axis."""
    halves = frame.yaw / 2, -frame.elevation / 2, frame.roll / 2
    (cz, cy, cx), (sz, sy, sx) = map(math.cos, halves), map(math.sin, halves)
    return {
        "x": cz * cy * sx - sz * sy * cx,
        "y": cz * sy * cx + sz * cy * sx,
        "z": sz * cy * cx - cz * sy * sx,
        "w": cz * cy * cx + sz * sy * sx,
    }
