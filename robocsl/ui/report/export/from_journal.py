"""Plays back an object of which there is no recording, from what the journal has of it."""

import math
from contextlib import suppress
from datetime import datetime
from itertools import zip_longest

from robocsl.decide.case import Ping
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.records import Record, Trace
from robocsl.ui.report.export.messages import SONAR_FRAME, Frame
from robocsl.ui.report.export.stream import MessageStream, placed

_PAUSE = 1.0
"""Seconds before each object, so that one which took no time can still be seen."""


def start_of(record: Record) -> float | None:
    """Return the Unix time at which the robot began on the object, if the journal has times."""
    with suppress(ValueError, OverflowError, OSError):
        journalled = datetime.fromisoformat(record.time or "").timestamp()
        return journalled - _PAUSE - record.sensing_seconds - record.trial_seconds
    return None


def duration_of(record: Record) -> float:
    return _PAUSE + record.sensing_seconds + record.trial_seconds + record.grasp_seconds


def play_object(stream: MessageStream, record: Record, trace: Trace) -> None:
    """`map` is the base's frame when the object was located. Pings are evenly spaced in time."""
    body, target, began = stream.body, Pose(*trace.target), stream.seconds + _PAUSE
    is_fixed = body is not None and body.base_radius is None
    torso_ahead = body.torso_ahead if body else 0.0
    facing = math.atan2(target.y, target.x - torso_ahead) if is_fixed else 0.0
    stream.locate_base(Pose(0, 0))
    stream.show_object(record.number, trace, Pose(0, 0))
    for reading, stand, pings, poses in zip_longest(
        record.readings, trace.stands, trace.pings, trace.poses
    ):
        if reading is None:
            break
        stream.advance_to(arrived := began + reading.travel_seconds)
        if stand is not None and not is_fixed:
            stream.locate_base(placed(Pose(*stand), target))
        for index, ping in enumerate(pings or ()):
            share = (index + 1) / len(pings)
            stream.advance_to(arrived + share * (reading.seconds - reading.travel_seconds))
            stream.joints = poses[index][4:] if index < len(poses or ()) else None
            stream.sonar = _sonar_frame(ping, torso_ahead, facing)
            stream.ping(ping[4])
        began += reading.seconds
    stream.advance_to(began + record.trial_seconds)
    stream.decide(record)
    stream.advance_to(stream.seconds + record.grasp_seconds)
    stream.finish(record)


def _sonar_frame(ping: Ping, torso_ahead: float, facing: float) -> Frame:
    reach, height, pitch, yaw, _ = ping
    x, y, heading = Pose(torso_ahead, 0, facing + yaw).ahead(reach)
    return Frame("base_link", SONAR_FRAME, (x, y, height), heading, pitch)
