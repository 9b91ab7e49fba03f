"""The driver for LeKiwi's base, whose wheel servos take only speeds."""

import cmath
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from robocsl.config.robot import BaseSpec, WheelsSpec
from robocsl.errors import HardwareError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.bus import TRIES
from robocsl.robot.drivers.feetech.codec import TICKS_A_TURN, sync_write, word
from robocsl.robot.drivers.feetech.omni_wheels import OmniWheels, StallWatch
from robocsl.robot.drivers.feetech.servos import Servos
from robocsl.robot.interfaces import Twist

_PERIOD_SECONDS = 0.05  # The control loop's period.
_GAIN = 8.0  # The commanded speed per unit of remaining error, in 1/s.
_XY_TOLERANCE = 0.002  # A move ends within this many metres of its goal.
_TURN_TOLERANCE = math.radians(0.4)  # And within this angle.
_MAX_POLL_GAP_SECONDS = 1.0  # After a longer gap, a wheel's encoder may have wrapped unnoticed.
_TIMEOUT_FACTOR = 3  # A move fails after this many times its nominal duration plus 1 s.
TWIST_SECONDS = 0.5  # A twist that is not renewed lasts this long.
_STILL = (0.0, 0.0, 0.0)


def stop_packet(ids: Sequence[int]) -> bytes:
    return sync_write(reg.GOAL_SPEED, dict.fromkeys(ids, word(0)))


class ServoBase:
    """A `VelocityBase`, and by proportional control a `HolonomicBase`.

    During a twist, the control loop runs only when `update` is called.
    """

    def __init__(self, servos: Servos, wheels: WheelsSpec, spec: BaseSpec, clock: Clock) -> None:
        self._servos, self._spec, self._clock = servos, spec, clock
        self._ids = wheels.ids
        self._omni = OmniWheels(wheels)
        # The goal in the base frame, by odometry, as x + iy and a heading. Any error that is left
        # after a move is corrected by the next.
        self._goal_xy, self._goal_heading = 0j, 0.0
        self._speeds: Sequence[float] = _STILL
        self._twist: Twist | None = None  # In place of a goal, until the deadline.
        self._travelled_xy, self._travelled_heading = 0j, 0.0
        self.is_moving = False

    def set_twist(self, twist: Twist) -> None:
        self._twist = twist
        if self.is_moving:
            self._deadline = self._clock.now() + TWIST_SECONDS
            self.update(0.0)
        elif any(twist):
            self._start(0.0)

    def take_odometry(self) -> tuple[float, float, float]:
        self.update(0.0)
        travelled = self._travelled_xy.real, self._travelled_xy.imag, self._travelled_heading
        self._travelled_xy, self._travelled_heading = 0j, 0.0
        return travelled

    def turn(self, angle: float) -> None:
        self._twist = None
        self._goal_heading += angle
        self._start(abs(angle) / self._spec.turn_speed)
        self._wait()

    def drive(self, length: float) -> None:
        self.slide(length, 0.0)

    def slide(self, ahead: float, left: float) -> None:
        self._twist = None
        self._goal_xy += complex(ahead, left) * cmath.rect(1, self._goal_heading)
        self._start(math.hypot(ahead, left) / self._spec.speed)
        self._wait()

    def _wait(self) -> None:
        while self.is_moving:
            with self._halting_on_error():
                self._clock.sleep(_PERIOD_SECONDS)
            self.update(0.0)

    def update(self, period: float = _PERIOD_SECONDS) -> None:
        """Run the control loop once, if the base is moving and `period` has passed."""
        if self.is_moving:
            with self._halting_on_error():
                if self._clock.now() - self._polled_at >= period:
                    self._update_odometry()
                    self._steer()

    def halt(self) -> None:
        self.is_moving = False
        for _ in range(2):  # twice, as a lost write would go unnoticed
            self._set_speeds(_STILL)
        self._goal_xy, self._goal_heading = 0j, 0.0

    @contextmanager
    def _halting_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.halt()
            raise

    def _start(self, seconds: float) -> None:
        self._servos.enable()
        self._ticks = [state.position for state in self._servos.poll(self._ids).values()]
        self._polled_at = self._clock.now()
        self._stalls = StallWatch()
        allowed = _TIMEOUT_FACTOR * (seconds + 1) if self._twist is None else TWIST_SECONDS
        self._deadline = self._polled_at + allowed
        with self._halting_on_error():
            self.is_moving = True
            self._steer()

    def _steer(self) -> None:
        if self._twist is not None:
            if any(self._twist) and self._clock.now() <= self._deadline:
                self._set_speeds(self._omni.wheel_speeds(self._twist))
                return
        elif abs(self._goal_xy) > _XY_TOLERANCE or abs(self._goal_heading) > _TURN_TOLERANCE:
            if self._clock.now() > self._deadline:
                raise HardwareError("the base does not arrive; check the wheels' IDs and angles")
            self._set_speeds(self._omni.wheel_speeds(self._velocity()))
            return
        for _ in range(TRIES):
            self._set_speeds(_STILL)
            if not self._update_odometry():
                self.is_moving = False
                return
        raise HardwareError("the wheels do not take the order to stop; cut the power")

    def _velocity(self) -> tuple[float, float, float]:
        speed = min(_GAIN * abs(self._goal_xy), self._spec.speed)
        velocity = cmath.rect(speed, cmath.phase(self._goal_xy))
        spin = min(_GAIN * abs(self._goal_heading), self._spec.turn_speed)
        return velocity.real, velocity.imag, math.copysign(spin, self._goal_heading)

    def _set_speeds(self, speeds: Sequence[float]) -> None:
        self._speeds, units = speeds, self._servos.speed_units
        pairs = zip(self._ids, speeds, strict=True)
        self._servos.bus.write(reg.GOAL_SPEED, {id: word(round(v / units[id])) for id, v in pairs})

    def _update_odometry(self) -> bool:
        """Subtract the wheels' motion from the goal. Return whether a wheel is still driven."""
        states = list(self._servos.poll(self._ids).values())
        now = self._clock.now()
        gap, self._polled_at = now - self._polled_at, now
        if gap > _MAX_POLL_GAP_SECONDS:
            raise HardwareError(
                f"the wheels went unwatched for {gap:.1f} s, so the robot's place is no longer "
                "trusted; check the cable and the computer's load"
            )
        turned = []
        for i, (speed, state) in enumerate(zip(self._speeds, states, strict=True)):
            expected = speed * gap  # tells how often the encoder has wrapped
            residual = math.remainder(state.position - self._ticks[i] - expected, TICKS_A_TURN)
            turned.append(expected + residual)
        found = [ticks / gap for ticks in turned] if gap else [0.0] * len(turned)
        if (stalled := self._stalls.update(self._speeds, found, gap)) is not None:
            name = self._servos.name(self._ids[stalled])
            raise HardwareError(f"{name} has stalled; clear what is in its way")
        self._ticks = [state.position for state in states]
        ahead, left, turn = self._omni.displacement(turned)
        self._travelled_xy += complex(ahead, left) * cmath.rect(1, self._travelled_heading)
        self._travelled_heading += turn
        if self._twist is None:
            self._goal_xy = (self._goal_xy - complex(ahead, left)) * cmath.rect(1, -turn)
            self._goal_heading -= turn
        return any(state.goal_speed for state in states)


class SteeringClock:
    """A clock that runs the base's control loop whenever it is read.

    The arm's and the sonar's drivers keep reading their clock as they wait. With this one, a twist
    still lapses meanwhile, and only one thread ever uses the bus.
    """

    def __init__(self, clock: Clock, base: ServoBase) -> None:
        self._clock, self._base = clock, base

    def now(self) -> float:
        self._base.update()
        return self._clock.now()

    def sleep(self, seconds: float) -> None:
        while self._base.is_moving and seconds > _PERIOD_SECONDS:
            self._clock.sleep(_PERIOD_SECONDS)
            self._base.update(0.0)
            seconds -= _PERIOD_SECONDS
        self._clock.sleep(seconds)
