"""What a sensing procedure or a back end of your own is written against.

These names are kept from release to release: see docs/scenes.md and docs/backends.md.
"""

from robocsl.files.units import Angle, Length
from robocsl.hal.backends import Backend
from robocsl.hal.contract import Contract
from robocsl.hal.interfaces import Hardware, Joints, SonarError
from robocsl.robot.kinematics import Aim
from robocsl.robot.view import View

__all__ = [
    "Aim",
    "Angle",
    "Backend",
    "Contract",
    "Hardware",
    "Joints",
    "Length",
    "SonarError",
    "View",
]
