"""Computes features again, by running a scene's procedures on the pings in the journal."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from robocsl.decide.case import MeasuredPose, Ping, Reading
from robocsl.errors import RobocslError
from robocsl.perception.procedures.dry_run import DryRun
from robocsl.perception.sightings import Sighting
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.history import RecordContext
from robocsl.storage.records import Record

_AIM_TOLERANCE = 5e-4
"""In metres and radians: a little more than the journal's rounding."""


class _MissingPingError(RobocslError):
    """The procedure wants a ping in a direction that the run never pinged."""


def recompute_features(
    record: Record, context: RecordContext, robot: Manipulator
) -> tuple[Record, RecordContext]:
    """Use a simulated robot in the new scene. A reading that it cannot recompute is dropped."""
    if record.skipped:
        return record, context
    if robot.spec.base is None:
        robot.face(Sighting(Pose(*context.trace.target)))
    raw = zip(record.readings, context.trace.pings, context.trace.poses or repeat(()), strict=False)
    readings = [_recompute(reading, pings, poses, robot) for reading, pings, poses in raw]
    decided_after = sum(map(bool, readings[: record.decided_after]))
    record = replace(record, readings=tuple(filter(None, readings)), decided_after=decided_after)
    return record, replace(context, task=replace(context.task, measurements=robot.measurements))


def _recompute(
    reading: Reading, pings: Sequence[Ping], poses: Sequence[MeasuredPose], robot: Manipulator
) -> Reading | None:
    sensing = robot.sensing.get(reading.measurement)
    if sensing is None:
        return None
    # The journal does not hold all that another sensor gave, or the view from just anywhere.
    if reading.failure is not None or not sensing.needs.is_sonar_only or sensing.terms.anywhere:
        return reading
    reach = 0.0
    if robot.spec.base is None:  # the arm reached out to the viewpoint
        if robot.travel.seconds(sensing.viewpoint) is None:
            return None
        reach = robot.travel.go_to(sensing.viewpoint).reach
    unused, used = dict(enumerate(pings)), []

    def ping(aim: Aim) -> float | None:
        for index, recorded in unused.items():
            if math.dist(aim[:4], recorded[:4]) <= _AIM_TOLERANCE:
                used.append(index)
                return unused.pop(index)[4]
        raise _MissingPingError

    def measured(aim: Aim) -> Aim:
        return Aim._make([*poses[used[-1]][:4], aim.roll]) if poses and used else aim

    try:
        commands = DryRun(sensing.name, robot.spec, robot.scene, robot.limiter)
        return replace(reading, values=sensing.run(ping, reach, measured, commands))
    except _MissingPingError:
        return None
