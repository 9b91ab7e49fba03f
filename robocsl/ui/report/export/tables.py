"""A run as a table, with a row for each object, feature value or ping."""

from collections.abc import Sequence
from typing import NamedTuple

from robocsl.config.scene import ASK
from robocsl.decide.case import Reading, Scalar, Value
from robocsl.robot.interfaces import Joints
from robocsl.storage.history import History
from robocsl.storage.records import Trace
from robocsl.ui.report.wording import verdict


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def objects_table(history: History) -> Table:
    rows = [
        {
            "object": number,
            "kind": record.kind,
            "label": record.label,
            "decision": ASK if record.asked else record.decision,
            "verdict": verdict(record),
            "taught": record.taught,
            "measurements": " ".join(reading.measurement for reading in record.readings),
            "decided_after": record.decided_after,
            "sensing_seconds": record.sensing_seconds,
            "wait_seconds": record.wait_seconds,
            "cost": round(record.cost.total, 6),
            "late": int(record.is_late),
            "tries": len(record.tries),
            "grasp": record.grasp,
            "grasp_seconds": record.grasp_seconds,
            "time": record.time,
            "consulted": record.consulted,
            "action": record.action,
            "bin": record.bin,
            "cycle_seconds": record.cycle_seconds,
            "question": record.question if record.is_open_question else None,
        }
        for number, record in zip(history.numbers, history.records, strict=True)
    ]
    return Table(list(rows[0]), [list(row.values()) for row in rows])


def readings_table(history: History) -> Table:
    """Give a row for each feature of each reading. A failed reading has one, with no feature."""
    header = "object kind label reading measurement feature value seconds travel_seconds failure"
    rows = (
        [
            *(number, record.kind, record.label, step, reading.measurement),
            *(feature.removeprefix(f"{reading.measurement}."), _cell(value)),
            *(reading.seconds, reading.travel_seconds, reading.failure),
        ]
        for number, record in zip(history.numbers, history.records, strict=True)
        for step, reading in enumerate(record.readings, 1)
        for feature, value in reading.values.items() or _without_values(reading)
    )
    return Table(header.split(), list(rows))


def _cell(value: Value) -> Scalar:
    return "picture" if isinstance(value, tuple) else value


def _without_values(reading: Reading) -> list[tuple[str, float | None]]:
    if reading.bounds is None:
        return [("", None)]
    return [("at least", reading.bounds[0]), ("at most", reading.bounds[1])]


def pings_table(history: History) -> Table:
    """Give a row for each ping. The joints have columns only if the run measured them."""
    header = "object kind label reading measurement reach_m height_m pitch_rad yaw_rad range_m"
    has_joints = any(context.trace.poses for context in history.details)
    joints = [f"joint_{name}_rad" for name in Joints._fields if has_joints]

    def angles(trace: Trace, step: int, index: int) -> Sequence[float | None]:
        poses = trace.poses[step] if trace.poses else ()
        return poses[index][4:] if index < len(poses) else [None] * len(joints)

    objects = zip(history.numbers, history.records, history.details, strict=True)
    rows = (
        [
            *(number, record.kind, record.label, step + 1, reading.measurement),
            *(*ping, *angles(context.trace, step, index)),
        ]
        for number, record, context in objects
        for step, reading in enumerate(record.readings[: len(context.trace.pings)])
        for index, ping in enumerate(context.trace.pings[step])
    )
    return Table([*header.split(), *joints], list(rows))


TABLES = {"objects": objects_table, "readings": readings_table, "pings": pings_table}
