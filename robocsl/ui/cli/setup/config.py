"""The `robocsl config show` command."""

import typer

from robocsl.ui.cli.options import JsonOption, PortOrSimulatorOption, RobotOption, SonarPortOption
from robocsl.ui.cli.output import print_json, print_table

command = typer.Typer(
    help="Inspect the settings in effect.", no_args_is_help=True, rich_markup_mode=None
)


@command.command()
def show(
    robot: RobotOption = None,
    port: PortOrSimulatorOption = None,
    sonar_port: SonarPortOption = None,
    as_json: JsonOption = False,
) -> None:
    """List every setting and its origin: a preset, the site file, calibration or an option."""
    from robocsl.config.settings import Settings
    from robocsl.config.site import site_path

    settings = Settings(robot, port, sonar_port)
    origins = settings.origins()
    files = {
        "site": str(site_path()) if settings.site else None,
        "calibration": str(settings.calibration_store.path) if settings.calibration() else None,
    }
    if as_json:
        values = {
            key: {"value": value, "origin": origin} for key, (value, origin) in origins.items()
        }
        print_json({"kind": settings.kind, "files": files, "values": values})
        return
    print_table((key, origin, format_setting(value)) for key, (value, origin) in origins.items())
    print(
        f"\nThe robot is {settings.kind}. Numbers without a unit are metres, radians and seconds."
    )
    for kind, path in files.items():
        print(f"{kind.capitalize()}: {path or 'none'}")


def format_setting(value: object) -> str:
    """Write a value as it would appear in a YAML file."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_setting, value))}]"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return f"{value:g}" if isinstance(value, float) else str(value)
