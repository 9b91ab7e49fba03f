"""What a sensing procedure, a sensor or a back end of your own is written against.

These names are kept from release to release: see docs/how-to/extend.md.
"""

from robocsl.config.units import Angle, Length
from robocsl.perception.procedures.view import View
from robocsl.robot.drivers.contract import Contract
from robocsl.robot.drivers.registry import Backend
from robocsl.robot.drivers.sensors.contract import SensorContract
from robocsl.robot.interfaces import Hardware, Joints, SonarError
from robocsl.robot.kinematics.arm import Aim

__all__ = [
    "Aim",
    "Angle",
    "Backend",
    "Contract",
    "Hardware",
    "Joints",
    "Length",
    "SensorContract",
    "SonarError",
    "View",
]
