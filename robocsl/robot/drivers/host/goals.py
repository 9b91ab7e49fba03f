"""The stream of goals for the arm. The host sends each servo to its goal at full speed and torque,
so speed and grip can be limited only by how far the goal leads. Units are ticks. It does no I/O.
"""

from collections.abc import Sequence

JAW = 5
SQUEEZE_TICKS = 32
"""How far the closing jaw's goal leads it. A servo's torque is proportional to that."""
ARRIVED_TICKS = 60
"""A loaded joint rests up to 30 ticks from its goal, and LeRobot halves the servos' gain."""

_OPENING_LEAD = 300


class Goals:
    """Moves `now` toward `targets`, with all the joints arriving together."""

    def __init__(self, positions: Sequence[float], speeds: Sequence[float], shut: int, way: int):
        """`way` is the sign of the change in ticks that opens the jaw."""
        self._speeds, self._way = speeds, way
        self.now = list(positions)
        # The host does not say whether the jaw is gripping, so a grip is kept in case.
        self.now[JAW] -= way * min(SQUEEZE_TICKS, max(way * (positions[JAW] - shut), 0))
        self.targets, self.pace = self.now.copy(), 1.0

    @property
    def is_ramping(self) -> bool:
        return self.now[:JAW] != self.targets[:JAW]

    def advance(self, seconds: float, positions: Sequence[float]) -> None:
        gaps = [target - goal for target, goal in zip(self.targets, self.now, strict=True)]
        needed = max(abs(gaps[i]) / (self.pace * self._speeds[i]) for i in range(JAW))
        for i in range(JAW):
            is_there = needed <= seconds
            self.now[i] = self.targets[i] if is_there else self.now[i] + gaps[i] * seconds / needed
        step = _limited(gaps[JAW], self._speeds[JAW] * seconds)
        lead = self._way * (self.now[JAW] + step - positions[JAW])
        self.now[JAW] = positions[JAW] + self._way * min(max(lead, -SQUEEZE_TICKS), _OPENING_LEAD)

    def hold(self, positions: Sequence[float], lag: float) -> None:
        """End the motion. A joint that is further behind than `lag` explains stops pressing."""
        late = lag * self.is_ramping
        for i, position in enumerate(positions[:JAW]):
            if abs(self.now[i] - position) > ARRIVED_TICKS + late * self._speeds[i]:
                self.now[i] = position
        if self._way * (self.now[JAW] - positions[JAW]) > ARRIVED_TICKS:
            self.now[JAW] = positions[JAW]
        self.targets = self.now.copy()


def _limited(value: float, most: float) -> float:
    return max(-most, min(value, most))
