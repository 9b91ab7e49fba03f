"""A room's map in words and figures, for `robocsl status` and the report."""

import math
from typing import get_args

from robocsl.storage.history import History
from robocsl.storage.room_map import ObjectState, StoredRoom
from robocsl.ui.report.blocks import Cell, Grid


def room_status(room: StoredRoom) -> dict[str, object]:
    x, y, heading = room.pose
    counts = {state.replace(" ", "_"): number for state, number in _counts(room).items()}
    position = {"x": x, "y": y, "heading": heading, "sd": room.sd}
    return position | counts | {"finished": room.is_finished}


def describe_position(room: StoredRoom) -> str:
    x, y, heading = room.pose
    degrees = round(math.degrees(heading)) % 360
    return f"x {x:.2f} m, y {y:.2f} m, heading {degrees} deg (sd {room.sd * 1000:.0f} mm)"


def describe_progress(room: StoredRoom) -> str:
    counts = ", ".join(f"{number} {state}" for state, number in _counts(room).items() if number)
    return f"{counts or 'no objects found'}; {'finished' if room.is_finished else 'not finished'}"


def room_summary(room: StoredRoom) -> str:
    return (
        f"The room is {room.length:g} m by {room.width:g} m: {describe_progress(room)}. "
        f"The robot was last at {describe_position(room)}. "
        "All positions are as the robot believed them, and the numbers are those of the journal."
    )


def room_objects(room: StoredRoom, history: History) -> Grid:
    records = {record.number: record for record in history.records}
    rows: list[list[Cell]] = []
    for each in sorted(room.objects, key=lambda each: each.record or math.inf):
        record = records.get(each.record or 0)
        handling = (record.kind, record.action) if record else (None, None)
        place = round(each.x, 2), round(each.y, 2)
        rows.append([each.record, *place, *handling, each.state, each.bin])
    columns = ["#", "x, m", "y, m", "kind", "action", "state", "bin"]
    return Grid("The objects in the room", columns, rows)


def _counts(room: StoredRoom) -> dict[str, int]:
    states = [each.state for each in room.objects]
    return {state: states.count(state) for state in get_args(ObjectState)}
