"""The `robocsl home` and `stow` commands."""

from typing import Annotated

from typer import Option

from robocsl.errors import InputError
from robocsl.ui.cli.options import JsonOption, PortOption, RobotOption
from robocsl.ui.cli.output import print_json


def home(port: PortOption = None, robot: RobotOption = None, as_json: JsonOption = False) -> None:
    """Home the joints if they need it, and move the arm to its rest pose."""
    from robocsl.config.settings import Settings
    from robocsl.robot.kinematics.arm import rest_joints
    from robocsl.runtime import assembly

    settings = Settings(robot, port)
    spec = settings.spec()
    with assembly.serial_connections(settings.required_port()).for_motion(spec) as connection:
        connection.limiter.home()
        connection.limiter.move(rest_joints(spec))
        joints = connection.limiter.joints()
    if as_json:
        print_json({"joints": joints._asdict()})
    else:
        print("The arm is at rest, and holding there.")


def stow(
    port: PortOption = None,
    robot: RobotOption = None,
    here: Annotated[
        bool,
        Option(
            "--here", help="Switch the motors off without folding. Hold the arm, or it will fall."
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Fold the arm, and only then switch the motors off."""
    from robocsl.config.settings import Settings
    from robocsl.robot.interfaces import Joints
    from robocsl.runtime import assembly

    settings = Settings(robot, port)
    spec = settings.spec()
    if spec.arm.stowed is None and not here:
        raise InputError(f"{spec.name} has no folded pose; add `arm.stowed` to its robot file")
    with assembly.serial_connections(settings.required_port()).for_motion(spec) as connection:
        if spec.arm.stowed is not None and not here:
            # Calibration may have narrowed a joint's range, leaving the stowed pose outside it.
            connection.limiter.move(connection.limiter.within_range(Joints(*spec.arm.stowed)))
        connection.limiter.relax()
        joints = connection.limiter.joints()
    if as_json:
        print_json({"joints": joints._asdict()})
    else:
        print("The motors are released." if here else "The arm is stowed, and the motors released.")
