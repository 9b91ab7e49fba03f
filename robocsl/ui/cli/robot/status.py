"""The `robocsl status`, `pause` and `resume` commands."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, RobotOption, StateOption, state_folder
from robocsl.ui.cli.output import print_json, print_table

if TYPE_CHECKING:
    from robocsl.storage.history import History
    from robocsl.storage.room_map import StoredRoom

_CUT_SHORT = "the run that began then was cut short, as by a power cut; start it again"


def status(
    state: StateOption = None, robot: RobotOption = None, as_json: JsonOption = False
) -> None:
    """Show what the robot is doing and where it is, and count its objects and open questions."""
    _print_status(state_folder(state, robot), as_json)


def pause(
    state: StateOption = None, robot: RobotOption = None, as_json: JsonOption = False
) -> None:
    """Pause a run after its current object, until `robocsl resume`."""
    _set_paused(state_folder(state, robot), True, as_json)


def resume(
    state: StateOption = None, robot: RobotOption = None, as_json: JsonOption = False
) -> None:
    """Continue a paused run."""
    _set_paused(state_folder(state, robot), False, as_json)


def read_history(folder: Path) -> "History":
    """Return an empty history if there is no journal, since a run may be about to make one."""
    from robocsl.storage.history import FILE, History

    if (folder / FILE).is_file():
        return History(folder)
    print(f"No run has used {folder} yet.", file=sys.stderr)
    return History(None)


def _read_room(folder: Path) -> "StoredRoom | None":
    """A map that cannot be read must not make a pause seem to have failed."""
    from robocsl.storage.room_map import load_room

    try:
        return load_room(folder)
    except InputError as error:
        print(f"Warning: the position is unknown, as {error}", file=sys.stderr)
        return None


def _read_home(folder: Path) -> dict[str, float] | None:
    """Only a run that came to its end knows where it left the robot."""
    from robocsl.storage.home import load_survey

    with suppress(InputError):
        if (survey := load_survey(folder)).position_sd is not None:
            return dict(zip(("x", "y", "heading"), survey.pose, strict=True), sd=survey.position_sd)
    return None


def _set_paused(folder: Path, paused: bool, as_json: bool) -> None:
    from robocsl.storage.status import request_pause

    request_pause(folder, paused)
    _print_status(folder, as_json)


def _print_status(folder: Path, as_json: bool) -> None:
    from robocsl.storage.status import is_pause_requested, read_state
    from robocsl.ui.report.room import describe_position, describe_progress, room_status

    state, history = read_state(folder), read_history(folder)
    ends = [event for event in history.events if event.event in ("start", "stop")]
    stop = next((event for event in reversed(ends) if event.event == "stop"), None)
    if state == "idle" and ends and ends[-1].event == "start":
        stop = replace(ends[-1], cause="error", reason=_CUT_SHORT)
    room, home = _read_room(folder), _read_home(folder)
    figures = {
        "state": state,
        "objects": len(history.handled),
        "questions": sum(record.is_open_question for record in history.records),
        "due": len(history.due),
        "unconfirmed": sum(record.unconfirmed is not None for record in history.records),
        "pause_requested": state != "idle" and is_pause_requested(folder),
        "last_stop": stop and {"time": stop.time, "cause": stop.cause, "reason": stop.reason},
        "room": room and room_status(room),
        "home": home,
    }
    if as_json:
        print_json(figures)
        return
    rows: dict[str, object] = {key: figures[key] for key in ("state", "objects", "questions")}
    rows |= {key: figures[key] for key in ("due", "unconfirmed") if figures[key]}
    if figures["pause_requested"] and state == "working":
        rows["state"] = "working, and will pause when this object is done"
    if room is not None:
        rows["last position" if state == "idle" else "position"] = describe_position(room)
        rows["room"] = describe_progress(room)
    if home is not None:
        rows["last position"] = "x {x:.2f} m, y {y:.2f} m (sd {sd:.2f} m)".format(**home)
    if stop is not None:
        rows["last stop"] = f"{stop.time}: {stop.reason}"
    print_table(rows.items())
