"""The `robocsl init` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, SonarPortOption
from robocsl.ui.cli.output import print_json


def command(
    robot: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="A preset's name or a robot file. By default, it is detected on the port.",
        ),
    ] = None,
    port: Annotated[str | None, Option(metavar="URL", help="The robot's serial port.")] = None,
    sonar_port: SonarPortOption = None,
    force: Annotated[
        bool, Option("--force", help="Replace an existing site file, keeping a backup.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Save the robot and its ports in a site file, as defaults for other commands."""
    from robocsl.config.presets import find
    from robocsl.config.robot import load_robot
    from robocsl.config.settings import DEFAULT_ROBOT, SIMULATOR, SITE
    from robocsl.config.site import Site, is_pseudo_terminal, save_site, site_path
    from robocsl.robot.drivers.discovery import SONAR, identify
    from robocsl.robot.drivers.registry import find_backend

    if site_path().exists() and not force:
        raise InputError(f"{site_path()} exists; edit it, or give --force to replace it")
    if port in (SITE, SIMULATOR):
        raise InputError("--port must be a serial port here; `robocsl ports` lists them")
    if robot is None and port is not None and (robot := identify(port)) in (None, SONAR):
        raise InputError(f"no robot answers on {port}; check `robocsl ports`, or give --robot")
    robot = robot or DEFAULT_ROBOT
    spec = load_robot(robot)
    if sonar_port is not None and find_backend(spec).sonar_baud is None:
        raise InputError(f"{spec.name}'s sonar shares the robot's port; leave out --sonar-port")
    port, sonar_port = (
        url if url is None or "://" in url else str(Path(url).absolute())
        for url in (port, sonar_port)
    )
    if find("robot", robot) == Path(robot):
        robot = str(Path(robot).absolute())
    emulated = is_pseudo_terminal(port or "")
    save_site(Site(robot=robot, port=port, sonar_port=sonar_port, emulated=emulated))
    if as_json:
        print_json({"site": str(site_path()), "robot": spec.name})
    else:
        print(f"Wrote {site_path()}, for a {spec.name}.")
        print(
            "Next: robocsl doctor"
            if port
            else "Next: run `robocsl ports`, and add the port to that file."
        )
