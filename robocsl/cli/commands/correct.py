"""robocsl correct"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robocsl.cli.robot_options import (
    RobotOption,
)
from robocsl.cli.shared import JsonOption, print_json
from robocsl.core.errors import InputError, describe_unknown

if TYPE_CHECKING:
    from robocsl.files.history import History


def command(
    number: Annotated[
        int | None, typer.Argument(metavar="[NUMBER]", help="An object, as the list numbers it.")
    ] = None,
    label: Annotated[str | None, typer.Argument(metavar="[LABEL]", help="Its right class.")] = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Let the object teach nothing.")
    ] = False,
    new: Annotated[bool, typer.Option("--new", help="LABEL is a class not met before.")] = False,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A state folder. By default, the robot's own."),
    ] = None,
    robot: RobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the robot's lessons, or change or withdraw the label of one."""
    from robocsl.files.history import FILE, History
    from robocsl.files.journal import Journal
    from robocsl.files.settings import Settings

    if withdraw and (number is None or label is not None):
        raise InputError("--withdraw takes an object's number, and no label")
    folder = state or Settings(robot, None).state_folder
    if not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no lessons; give the --state or --robot of the run")
    history = History(folder)
    if number is not None and (label is not None or withdraw):
        history.record(number)
        label = label if label is None else _checked(label, history, is_new=new)
        with closing(Journal(folder, history.robot, simulated=history.simulated)) as history:
            history.correct(number, label)
    _show(history, history.numbers if number is None else [number], as_json)


def _checked(label: str, history: "History", *, is_new: bool) -> str:
    from robocsl.control.feeds import may_name_a_class, spelt_as_known

    taught = [record.taught for record in history.records if record.taught]
    known = list(dict.fromkeys([*(history.task.labels if history.task else ()), *taught]))
    if found := spelt_as_known(label, known):
        return found
    if not may_name_a_class(label):
        raise InputError(f"{label!r} cannot name a class; choose another name")
    if not is_new:
        raise InputError(f"{describe_unknown('label', label, known)}; or add --new")
    return label.strip()


def _show(history: "History", numbers: list[int], as_json: bool) -> None:
    from robocsl.files.scene import ASK

    lessons = [
        {
            "number": number,
            "kind": record.kind,
            "readings": len(record.readings),
            "decision": None if record.skipped else record.decision or ASK,
            "label": record.taught,
            "corrected": record.corrected,
            "skipped": record.skipped,
        }
        for number, record in zip(numbers, map(history.record, numbers), strict=True)
    ]
    if as_json:
        print_json({"lessons": lessons})
        return
    rows = [["#", "object", "readings", "chose", "teaches", ""]]
    for lesson in lessons:
        *cells, corrected, skipped = lesson.values()
        note = f"skipped: {skipped}" if skipped else "(corrected)" if corrected else ""
        rows.append([*("-" if cell is None else str(cell) for cell in cells), note])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
