"""The `robocsl kinds` command."""

from contextlib import closing
from typing import Annotated

from typer import Argument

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
    state: StateOption = None,
    robot: RobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the kinds that the robot knows, or say where one of them goes."""
    from robocsl.mission.kinds import describe_kinds, set_destination
    from robocsl.storage.journal import Journal
    from robocsl.ui.report.blocks import printable

    folder = state_folder(state, robot)
    history = read_history(folder)
    if kind is not None:
        if goes_in is None:
            raise InputError("give the kind and then its bin, as in `robocsl kinds sock laundry`")
        if not history.robot:
            raise InputError(f"{folder} holds no lessons; give the --state or --robot of a run")
        with closing(Journal(folder, history.robot, simulated=history.simulated)) as history:
            set_destination(history, kind, goes_in)
    kinds = describe_kinds(history)
    if as_json:
        print_json({"kinds": kinds})
        return
    rows = [["-" if cell is None else printable(str(cell)) for cell in k.values()] for k in kinds]
    print_table([["kind", "lessons", "goes in", "tag"], *rows])
