"""The procedures that take hold of the object: `touch` and `heft`."""

from robocsl.config.units import Length
from robocsl.decide.case import Value
from robocsl.errors import MeasurementError
from robocsl.perception.procedures.view import View

_NO_GRASP = "no grasp fits"  # A category, so that a learner can rely on it.
_GRAVITY = 9.81


def touch(view: View) -> dict[str, Value]:
    """Close the jaw on the object, and read the opening between the fingertips."""
    if view.approach() is None:
        return {"jaw-mm": _NO_GRASP}
    _grip(view)
    opening = view.read("jaw")
    return {"jaw-mm": None if opening is None else 1000 * opening}


def heft(view: View, height: Length = 0.02) -> dict[str, Value]:
    """Weigh the object: mass = the rise in the shoulder's torque / (g * lever arm).

    The open hand is raised first, to the same pose and from the same side. That cancels the arm's
    own weight, and much of the friction in its gears. An object too heavy to lift reads as the
    most that the arm can bear.
    """
    if (reach := view.approach()) is None:
        return {"mass-g": _NO_GRASP}
    view.lift(height)
    empty = view.read("load")
    view.lift(0.0)
    _grip(view)
    view.lift(height)
    loaded = view.read("load")
    if empty is None or loaded is None:
        return {"mass-g": None}
    lever = reach - view.robot.arm.shoulder_ahead
    return {"mass-g": 1000 * (loaded.arm - empty.arm) / (_GRAVITY * lever)}


def _grip(view: View) -> None:
    if not view.close_jaw():
        raise MeasurementError("the jaw closed on nothing")
