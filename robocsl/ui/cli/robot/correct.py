"""The `robocsl correct` command."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, RobotOption, StateOption, state_folder
from robocsl.ui.cli.output import print_json, print_table

if TYPE_CHECKING:
    from robocsl.storage.history import History


def command(
    number: Annotated[
        int | None,
        Argument(metavar="[NUMBER]", help="The object's number. Leave it out to list them all."),
    ] = None,
    label: Annotated[str | None, Argument(metavar="[LABEL]", help="Its correct label.")] = None,
    withdraw: Annotated[
        bool, Option("--withdraw", help="Remove its label, so that it is not learned from.")
    ] = False,
    new: Annotated[bool, Option("--new", help="Accept LABEL as a new class.")] = False,
    goes_in: Annotated[
        str | None, Option(metavar="BIN", help="Also say which bin LABEL goes in, or `leave`.")
    ] = None,
    look_alikes: Annotated[
        bool,
        Option(
            "--look-alikes",
            help="Give the same answer to open questions with nearly the same readings.",
        ),
    ] = False,
    state: StateOption = None,
    robot: RobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the examples, or give, change or withdraw an object's label."""
    from robocsl.mission.kinds import set_destination
    from robocsl.mission.supervision.questions import answer, checked_label
    from robocsl.storage.history import FILE, History
    from robocsl.storage.journal import Journal

    if withdraw and (number is None or label is not None):
        raise InputError("--withdraw takes an object's number, and no label")
    if goes_in is not None and label is None:
        raise InputError("--goes-in takes an object's number and its label")
    if look_alikes and label is None and not withdraw:
        raise InputError("--look-alikes takes an object's number and its label")
    folder = state_folder(state, robot)
    if not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no examples; give the --state or --robot of the run")
    history = History(folder)
    numbers = history.numbers if number is None else [number]
    similar: list[int] = []
    if number is not None and (label is not None or withdraw):
        history.record(number)  # refuses an unknown number before the label is checked
        label = None if label is None else checked_label(label, history, is_new=new, hint="--new")
        with closing(Journal(folder, history.robot, simulated=history.simulated)) as history:
            if goes_in is not None and label is not None:
                set_destination(history, label, goes_in)
            similar = answer(history, number, label, with_look_alikes=look_alikes)
        if look_alikes:
            numbers, similar = numbers + similar, []
    _print_examples(history, numbers, similar, as_json)


def _print_examples(
    history: "History", numbers: list[int], similar: list[int], as_json: bool
) -> None:
    from robocsl.config.scene import ASK

    examples = [
        {
            "number": number,
            "kind": record.kind,
            "readings": len(record.readings),
            "decision": ASK if record.asked else record.decision,
            "label": record.taught,
            "corrected": record.corrected,
            "skipped": record.skipped,
        }
        for number, record in zip(numbers, map(history.record, numbers), strict=True)
    ]
    if as_json:
        print_json({"lessons": examples, "look_alikes": similar})
        return
    rows = [["#", "object", "readings", "chose", "label", ""]]
    for example in examples:
        *cells, corrected, skipped = example.values()
        note = f"skipped: {skipped}" if skipped else "(corrected)" if corrected else ""
        rows.append([*("-" if cell is None else str(cell) for cell in cells), note])
    print_table(rows)
    if similar:
        print(
            f"\nThese open questions have nearly the same readings: {', '.join(map(str, similar))}."
        )
        print("To give them the same answer, repeat the command with --look-alikes.")
