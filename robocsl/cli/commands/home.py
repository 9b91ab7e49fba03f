"""robocsl home"""

from robocsl.cli.commands.run import RobotOption
from robocsl.cli.commands.stop import PortOption, UnusedSonarOption
from robocsl.cli.shared import JsonOption, print_json


def command(
    port: PortOption,
    robot: RobotOption = "hero2000",
    sonar_port: UnusedSonarOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the joints' zeros if need be, and bring the arm to its resting pose."""
    from robocsl import assembly
    from robocsl.files.robot import load_robot
    from robocsl.robot.kinematics import rest_joints

    spec = load_robot(robot)
    with assembly.real_gate(spec, port) as gate:
        gate.home()
        gate.move(rest_joints(spec))
        joints = gate.joints()
    if as_json:
        print_json({"joints": joints._asdict()})
    else:
        print("The arm is at rest, and holding there.")
