"""robocsl stow"""

from typing import Annotated

import typer

from robocsl.cli.commands.run import RobotOption
from robocsl.cli.commands.stop import PortOption, UnusedSonarOption
from robocsl.cli.shared import JsonOption, print_json
from robocsl.core.errors import InputError


def command(
    port: PortOption,
    robot: RobotOption = "hero2000",
    here: Annotated[
        bool, typer.Option("--here", help="Switch off without folding. Hold the arm: it will fall.")
    ] = False,
    sonar_port: UnusedSonarOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fold the arm, and only then switch the motors off."""
    from robocsl import assembly
    from robocsl.files.robot import load_robot
    from robocsl.hal.interfaces import Joints

    spec = load_robot(robot)
    if spec.arm.stowed is None and not here:
        raise InputError(f"{spec.name} has no folded pose; add `arm.stowed` to its robot file")
    with assembly.real_gate(spec, port) as gate:
        if spec.arm.stowed is not None and not here:
            gate.move(Joints(*spec.arm.stowed))
        gate.relax()
        joints = gate.joints()
    if as_json:
        print_json({"joints": joints._asdict()})
    else:
        print("The motors are released." if here else "The arm is stowed, and the motors released.")
