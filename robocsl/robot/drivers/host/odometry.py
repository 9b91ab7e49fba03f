"""Odometry from the wheels' speeds, which is all that LeRobot's host reports of them.

Those reports come a round trip after the commands that caused them. Steering by them alone would
overshoot, so the commands that are still on their way are added, as in a Smith predictor:

    pose(now) = ∫ reported dt, up to the last report  +  ∫ sent dt, from (that report - lag) to now
"""

from collections import deque
from statistics import median

from robocsl.config.robot import WheelsSpec
from robocsl.robot.drivers.feetech.omni_wheels import OmniWheels, StallWatch
from robocsl.robot.interfaces import Twist
from robocsl.robot.kinematics.frames import Pose

HOST_WATCHDOG_SECONDS = 0.5
"""The host stops the wheels after so long without a command."""

_FIRST_LAG, _LAGS_KEPT = 0.2, 5
_HISTORY = 128  # Commands, which is about four seconds' worth.
_ANSWERED_SPEED = 100  # Ticks per second. A slower wheel may be reported as still.


class Odometer:
    def __init__(self, wheels: WheelsSpec) -> None:
        self._omni, self._stalls = OmniWheels(wheels), StallWatch()
        self._sent: deque[tuple[float, Twist]] = deque(maxlen=_HISTORY)
        self._pose, self._reported, self._reported_at = Pose(0.0, 0.0), Twist(), 0.0
        self._lags = deque([_FIRST_LAG], _LAGS_KEPT)
        self._set_off_at: float | None = None

    @property
    def lag(self) -> float:
        """From a command to its report. It is timed whenever the base sets off from rest."""
        return median(self._lags)

    def note_sent(self, now: float, twist: Twist) -> None:
        if not any(twist):
            self._set_off_at = None
        elif self._set_off_at is None and self.is_brisk(twist) and not any(self._reported):
            since = now - self.lag - 0.1
            if not any(self.is_brisk(old) for at, old in self._sent if at > since):
                self._set_off_at = now
        self._sent.append((now, twist))

    def note_reported(self, now: float, twist: Twist) -> int | None:
        """Return the index of a wheel that has stalled, if one has."""
        seconds = min(now - self._reported_at, HOST_WATCHDOG_SECONDS)
        self._pose = _advanced(self._pose, self._reported, seconds)
        self._reported, self._reported_at = twist, now
        if self._set_off_at is not None and any(twist):
            self._lags.append(now - self._set_off_at)
            self._set_off_at = None
        due = now - self.lag
        sent = next((old for at, old in reversed(self._sent) if at <= due), Twist())
        speeds = self._omni.wheel_speeds
        return self._stalls.update(speeds(sent), speeds(twist), min(seconds, 0.1))

    def pose(self, now: float) -> Pose:
        """Where the base will be once every command that has been sent has been carried out."""
        start, end, stretches = self._reported_at - self.lag, now, []
        for at, twist in reversed(self._sent):
            stretches.append((twist, end - max(at, start)))
            if (end := at) <= start:
                break
        pose = self._pose
        for twist, seconds in reversed(stretches):
            pose = _advanced(pose, twist, seconds)
        return pose

    def is_brisk(self, twist: Twist) -> bool:
        return any(twist) and max(map(abs, self._omni.wheel_speeds(twist))) > _ANSWERED_SPEED


def _advanced(pose: Pose, twist: Twist, seconds: float) -> Pose:
    if not any(twist):
        return pose
    ahead, left, turn = (speed * seconds for speed in twist)
    return pose.turned(turn / 2).then(Pose(ahead, left, turn / 2))
