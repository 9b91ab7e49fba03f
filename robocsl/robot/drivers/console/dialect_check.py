"""Shows an owner what a dialect sends and how replies are read. Nothing here sends a motion."""

import math

from robocsl.config.dialect import Dialect
from robocsl.config.robot import RobotSpec
from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.console.codec import ConsoleCodec
from robocsl.robot.drivers.console.driver import ConsoleDriver
from robocsl.robot.interfaces import Joints
from robocsl.robot.ports.port import Port

_JOINT_TOLERANCE = math.radians(5)  # How far outside its range a joint may read.


def sample_statements(dialect: Dialect, spec: RobotSpec, rest: Joints) -> dict[str, str]:
    """Map a description of each action to the text that the dialect would send for it."""
    samples: dict[str, tuple[str, tuple[float, ...]]] = {
        "turn 90 deg left": ("turn", (math.pi / 2,)),
        "drive 254 mm back": ("drive", (-0.254,)),
        "bring the arm to rest": ("move", rest),
        "open the jaw": ("jaw", (spec.gripper.opening,)),
        "read the joints": ("joints", ()),
        "feel the fingers": ("touch", ()),
        "ping": ("ping", ()),
        "home": ("home", ()),
        "switch the motors off": ("relax", ()),
    }
    codec = ConsoleCodec(dialect)
    return {
        meaning: codec.request(name, *values).decode()
        for meaning, (name, values) in samples.items()
        if getattr(dialect.statements, name)
    } | {"halt": dialect.interrupt}


def ask_queries(port: Port, dialect: Dialect, spec: RobotSpec, clock: Clock) -> dict[str, str]:
    """Return the driver's reading of each query, for the owner to compare with the robot."""
    console = ConsoleDriver(port, dialect, spec, clock)
    answers = {}
    for name, joint, angle in zip(Joints._fields, spec.arm.joints, console.joints(), strict=True):
        answers[name] = f"{math.degrees(angle):.1f} deg"
        if not joint.allows(angle, _JOINT_TOLERANCE):
            raise HardwareError(
                f"the {name} joint reads {answers[name]}, which is outside its range; "
                "check `angle_unit`, and the order in which `joints` prints them"
            )
    answers["fingers"] = "pressing" if console.is_holding() else "empty"
    echo = console.ping()
    answers["sonar"] = "no echo" if echo is None else f"{echo * 1000:.0f} mm"
    return answers
