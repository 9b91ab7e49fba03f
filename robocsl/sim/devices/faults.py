"""The faults that an emulated robot can be given, and which of them are switched on."""

from itertools import cycle

from robocsl.errors import InputError, describe_unknown

LINK_FAULTS = {
    "lose": "the next command is lost",
    "garble": "a bit of the next command is flipped",
    "drop": "the next reply is lost",
    "corrupt": "a bit of the next reply is flipped",
    "late": "the next reply comes 80 ms late",
    "very-late": "the next reply comes 200 ms late",
    "split": "the next reply comes a byte at a time",
    "junk": "stray bytes come before the next reply",
    "echo": "the adapter sends every command back",
    "endless": "stray bytes come without end, in place of replies",
    "unplug": "the cable is pulled",
    "reboot": "the device restarts",
}
FAULTS = LINK_FAULTS | {
    "stall": "the arm and the servo wheels take goals, but do not move",
    "silent-servo": "the elbow's servo does not answer",
    "overload": "the elbow's servo raises its overload bit",
    "low-battery": "the servos' supply is 12% low",
    "flat-battery": "the servos' supply is 20% low",
    "over-voltage": "the servos' supply is 80% high",
    "wild-reading": "the elbow's servo reports 150 C, once",
    "warm": "the servos are at 62 C",
    "hot": "the servos are at 69 C",
    "sonar-silent": "the sonar gives no reading",
    "sonar-stuck": "the sonar repeats its last echo",
    "sonar-fingers": "the sonar hears only the robot's own fingers",
    "sonar-covered": "something is too near for the sonar to hear any echo",
    "sonar-spike": "the sonar's next reading is wild",
    "sonar-stale": "a US-100 leaves three stray bytes after its next reply",
    "camera-missing": "the camera gives no frame",
    "camera-black": "the camera's lens is covered",
    "camera-stale": "the camera repeats its last frame",
    "camera-burnt": "a stock camera's frames are burnt out",
    "camera-late": "a stock camera's frames are 2 s old",
    "camera-oversized": "a stock camera's frames are far too large",
    "gone": "the object is taken away, from the floor or the jaw",
}

CLEAR = "clear"  # The name that switches every fault off.

SPIKE = 2.9  # The range that `sonar-spike` gives, in metres. It is within either sonar's range.
_FINGER_RANGES = 0.118, 0.121, 0.117, 0.12, 0.119  # What `sonar-fingers` gives in turn, in metres.


def checked_fault(name: str) -> str:
    if name not in FAULTS:
        raise InputError(describe_unknown("fault", name, FAULTS))
    return name


class Faults(set[str]):
    """The names of the faults that are switched on."""

    def __init__(self) -> None:
        super().__init__()
        self._last_echo = 0.5
        self._finger_ranges = cycle(_FINGER_RANGES)

    def switch_on(self, name: str) -> None:
        if name == CLEAR:
            self.clear()
        else:
            self.add(checked_fault(name))

    def take(self, name: str) -> bool:
        """Return whether a one-off fault is on, and switch it off."""
        is_due = name in self
        self.discard(name)
        return is_due

    def distort(self, distance: float | None) -> float | None:
        """Apply the sonar faults to a range."""
        if "sonar-stuck" in self:
            return self._last_echo
        if "sonar-fingers" in self:
            return next(self._finger_ranges)
        if "sonar-covered" in self:
            return None
        self._last_echo = distance or self._last_echo
        return SPIKE if self.take("sonar-spike") else distance
