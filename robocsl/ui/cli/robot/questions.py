"""The `robocsl questions` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from robocsl.ui.cli.options import JsonOption, RobotOption, StateOption, state_folder
from robocsl.ui.cli.output import print_json
from robocsl.ui.cli.robot.status import read_history

if TYPE_CHECKING:
    from robocsl.storage.records import Record


def command(
    state: StateOption = None, robot: RobotOption = None, as_json: JsonOption = False
) -> None:
    """List the objects that the robot left for you to label with `robocsl correct`."""
    from robocsl.mission.supervision.questions import (
        describe_questions,
        look_alikes,
        open_questions,
    )
    from robocsl.ui.report.blocks import count, printable

    history = read_history(state_folder(state, robot))
    if as_json:
        print_json({"questions": describe_questions(history)})
        return
    questions = open_questions(history)
    for record in questions:
        print(
            *map(printable, _lines(record, look_alikes(record, questions), history.path.parent)),
            "",
            sep="\n",
        )
    hint = " Answer with `robocsl correct NUMBER LABEL`." if questions else ""
    print(f"{count(len(questions), 'open question')}.{hint}")


def _lines(record: "Record", similar: list[int], folder: Path) -> Iterator[str]:
    from robocsl.storage.pictures import main_picture
    from robocsl.ui.report.wording import likeliest_text, reading_text, time_text

    kind = f" ({record.kind})" if record.kind else ""
    yield f"Object {record.number}{kind}, {time_text(record.time)}: {record.question}"
    if picture := main_picture(folder, record):
        yield f"  picture: {picture}"
    for reading in () if picture else record.readings:
        yield f"  {reading_text(reading)}"
    if record.place is not None:
        yield "  on the map at x {:.2f} m, y {:.2f} m".format(*record.place)
    yield f"  likeliest: {likeliest_text(record)}"
    if similar:
        yield f"  look-alikes: {', '.join(map(str, similar))}"
