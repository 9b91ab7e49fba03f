"""The `robocsl calibrate` command."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, PortOrSimulatorOption, RobotOption, SonarPortOption


def command(
    part: Annotated[
        Literal["joints", "sonar", "base", "timing", "board"] | None,
        Argument(help="What to calibrate, in this order. A robot with cameras needs no PART."),
    ] = None,
    robot: RobotOption = None,
    port: PortOrSimulatorOption = None,
    sonar_port: SonarPortOption = None,
    lerobot: Annotated[
        Path | None, Option(metavar="FILE", help="For joints: import LeRobot's calibration.")
    ] = None,
    length: Annotated[
        float | None, Option(metavar="METRES", help="For base: how far to drive; 2.5 by default.")
    ] = None,
    afresh: Annotated[
        bool, Option("--afresh", help="Start again, instead of resuming an unfinished attempt.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Calibrate the robot, step by step. If interrupted, run it again to resume."""
    from robocsl.config.settings import Settings
    from robocsl.skills.calibration import base, joints, sonar, timing
    from robocsl.skills.calibration.lerobot import import_joints
    from robocsl.ui.cli.setup.calibration_prompts import calibrate_by_sight, run_calibration

    if lerobot is not None and part != "joints":
        raise InputError("--lerobot is for `robocsl calibrate joints`")
    if length is not None and not (part == "base" and 0.5 <= length <= 10):
        raise InputError(
            "--length is for `robocsl calibrate base`, and must be from 0.5 to 10 metres"
        )
    settings = Settings(robot, port, sonar_port)
    if settings.spec(()).cameras and part in (None, "board"):
        calibrate_by_sight(settings, as_json)
        return
    if part is None or part == "board":
        raise InputError("this robot has no cameras; give a part, as in `robocsl calibrate joints`")
    calibrate = {
        "joints": partial(import_joints, lerobot) if lerobot else partial(joints.calibrate),
        "sonar": partial(sonar.calibrate),
        "base": partial(base.calibrate, length=length or base.DEFAULT_LENGTH),
        "timing": partial(timing.calibrate),
    }[part]
    run_calibration(part, calibrate, settings, afresh, as_json)
