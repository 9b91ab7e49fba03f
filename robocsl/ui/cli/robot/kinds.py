"""The `robocsl kinds` command."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, RobotOption, StateOption, state_folder
from robocsl.ui.cli.output import print_json, print_table
from robocsl.ui.cli.robot.status import read_history


def command(
    kind: Annotated[
        str | None, Argument(metavar="[KIND]", help="A kind of object, which may be a new one.")
    ] = None,
    goes_in: Annotated[
        str | None, Argument(metavar="[BIN]", help="The bin that it goes in, or `leave`.")
    ] = None,
    worth: Annotated[
        float | None,
        Option(metavar="N", help="When time is short, one KIND counts as this many objects."),
    ] = None,
    wrong_bin: Annotated[
        float | None,
        Option(metavar="SECONDS", help="What a wrong bin costs. A question costs 400."),
    ] = None,
    state: StateOption = None,
    robot: RobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the kinds that the robot knows, or say where one of them goes."""
    from robocsl.mission.kinds import describe_kinds, set_destination, set_worth, set_wrong_bin
    from robocsl.storage.journal import Journal
    from robocsl.ui.report.blocks import printable

    folder = state_folder(state, robot)
    history = read_history(folder)
    if (kind is None) != (goes_in is None and worth is None):
        raise InputError("give the kind and then its bin, as in `robocsl kinds sock laundry`")
    if kind is not None or wrong_bin is not None:
        if not history.robot:
            raise InputError(f"{folder} holds no lessons; give the --state or --robot of a run")
        with closing(Journal(folder, history.robot, simulated=history.simulated)) as history:
            if kind is not None and goes_in is not None:
                set_destination(history, kind, goes_in)
            if kind is not None and worth is not None:
                set_worth(history, kind, worth)
            if wrong_bin is not None:
                set_wrong_bin(history, wrong_bin)
    kinds = describe_kinds(history)
    if as_json:
        print_json({"kinds": kinds, "worth": history.worths, "wrong_bin": history.wrong_bin})
        return
    rows = [["-" if cell is None else printable(str(cell)) for cell in k.values()] for k in kinds]
    heading = ["kind", "lessons", "goes in", "tag"]
    if history.worths:
        heading.append("worth")
        for row, each in zip(rows, kinds, strict=True):
            row.append(f"{history.worths.get(each['kind'], 1):g}")
    print_table([heading, *rows])
