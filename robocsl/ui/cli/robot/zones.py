"""The `robocsl zones` command."""

from typing import Annotated

from typer import Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, RobotOption, StateOption, state_folder
from robocsl.ui.cli.output import print_json


def command(
    add: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="X Y X Y", help="Keep out of the rectangle with these corners, in metres."),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Remove every no-go zone.")] = False,
    no_stairs: Annotated[
        bool,
        Option("--no-stairs", help="Confirm that the robot can reach no stairs or other drop."),
    ] = False,
    state: StateOption = None,
    robot: RobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """List or change the places that the robot must keep out of. `robocsl report` draws the map."""
    from robocsl.config.site import make_folder
    from robocsl.io.documents import validate
    from robocsl.storage import home

    folder = state_folder(state, robot)
    zones = home.load_zones(folder)
    no_go = [] if clear else list(zones.no_go)
    if add is not None:
        if not (folder / home.MAP).exists():
            raise InputError(f"{folder} has no map to draw a zone on; let the robot make one first")
        x0, y0, x1, y1 = add
        no_go.append(((x0, y0), (x1, y0), (x1, y1), (x0, y1)))
    if add is not None or clear or no_stairs:
        keys = {"no_go": no_go, "has_no_drops": no_stairs or zones.has_no_drops}
        zones = validate(keys, home.Zones, "--add")
        make_folder(folder)
        home.save_zones(folder, zones)
    if as_json:
        print_json(zones.model_dump(mode="json"))
        return
    for zone in zones.no_go:
        print("no-go:", "  ".join(f"({x:g}, {y:g})" for x, y in zone))
    stairs = "none" if zones.has_no_drops else "not confirmed"
    print(f"{len(zones.no_go)} no-go zones. Stairs: {stairs}.")
