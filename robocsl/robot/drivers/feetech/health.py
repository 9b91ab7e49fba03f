"""Judges a servo's supply, temperature and alarms. It does no I/O."""

from collections.abc import Iterator
from typing import NamedTuple

from robocsl.robot.drivers.feetech.registers import ServoState

_LOW_VOLTAGE, _FLAT_VOLTAGE = 0.9, 0.85  # Warn and stop below these shares of the nominal voltage.
_HIGH_VOLTAGE, _EXCESS_VOLTAGE = 1.1, 1.15  # Warn and stop above these.
_WARM_CELSIUS, _HOT_CELSIUS = 60, 68  # Warn and stop at these. A servo cuts its own torque at 70.
LOW_BUILD_VOLTS = 4.25, 8.4
"""The supplies that suit the 7.4 V servos, which the 5 V build uses. The other servos take 12 V."""


class Problem(NamedTuple):
    """Something that is wrong with a servo, and the advice for it."""

    check: str
    """`voltage`, `temperature`, `alarm` or `restart`."""
    is_fault: bool
    """Whether the robot must stop. Otherwise it is a warning."""
    text: str


def is_sound(state: ServoState, nominal_volts: float) -> bool:
    """Return whether `problems` would find nothing. This is quicker, and runs on every poll."""
    is_supplied = _LOW_VOLTAGE * nominal_volts <= state.volts <= _HIGH_VOLTAGE * nominal_volts
    return is_supplied and 0 < state.celsius < _WARM_CELSIUS and not state.alarms


def problems(name: str, state: ServoState, nominal_volts: float) -> Iterator[Problem]:
    """The supply and the temperature come first, as they may explain an alarm."""
    if supply := _supply_problem(state.volts, nominal_volts):
        yield supply
    if state.celsius >= _WARM_CELSIUS:
        # A hot servo is not moved at all, not even to fold the arm.
        advice = "hold the arm, run `robocsl stow --here`, and let it cool"
        text = f"{name} is at {state.celsius} C; {advice}"
        yield Problem("temperature", state.celsius >= _HOT_CELSIUS, text)
    elif state.celsius == 0:
        advice = "unless it is freezing, its sensor has failed, so replace it"
        yield Problem("temperature", False, f"{name} reads 0 C; {advice}")
    if state.alarms:
        advice = "free the robot, check the supply, and switch it off and on"
        yield Problem("alarm", True, f"{name} reports {state.alarms_in_words}; {advice}")


def nearest_build(volts: float) -> float:
    """Return the nominal voltage of the usual supply that gives this reading."""
    return 5 if volts < 6.2 else 7.4 if volts <= LOW_BUILD_VOLTS[1] else 12


def _supply_problem(volts: float, nominal: float) -> Problem | None:
    if _LOW_VOLTAGE * nominal <= volts <= _HIGH_VOLTAGE * nominal:
        return None
    lowest, highest = LOW_BUILD_VOLTS
    build = nearest_build(volts)
    correct = f"if this is a {build:g} V build, set `servos.volts` to {build:g}"
    if volts > nominal:
        is_fault = volts > max(_EXCESS_VOLTAGE * nominal, highest)
        advice = "switch off, and use a supply that suits the servos"
        if build > nominal:
            advice = f"{correct}; if not, {advice}"
        text = f"the supply is too high, at {volts} V for {nominal:g} V; {advice}"
        return Problem("voltage", is_fault, text)
    if nominal > highest and lowest <= volts <= highest:
        advice = f"{correct}; if not, check the supply"
    elif nearest_build(nominal) == 5:
        advice = "check the supply's cable, or use a stronger supply"
    else:
        advice = "charge the battery, or check the supply"
    text = f"the supply is low, at {volts} V for {nominal:g} V; {advice}"
    return Problem("voltage", volts < _FLAT_VOLTAGE * nominal, text)
