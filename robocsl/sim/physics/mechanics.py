"""Couples the emulated servos to a MuJoCo simulation."""

import cmath
import math
from abc import ABC, abstractmethod
from typing import Generic

import numpy as np

from robocsl.arrays import Floats
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.devices.servo import Shaft
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.noise import Noise
from robocsl.sim.physics import so101
from robocsl.sim.physics.stage import Stage, T
from robocsl.sim.physics.wheels import base_motion
from robocsl.sim.world import WheelSlip

_CONTROL_SECONDS = 0.02  # The longest time between two updates of the servos' set points.
_MAX_LEAD = np.array([0.015, 0.015, 0.1])
"""The wheels skid once they are this far ahead of the base, in metres and radians."""


class MujocoMechanics(ABC, Generic[T]):
    """The servos' ideal shafts are the set points, and the engine's joints are what they report."""

    stage: Stage[T]

    def __init__(self, servos: RobotServos) -> None:
        self._servos, self._motors = servos, [*servos.arm, servos.jaw]
        spec, deviations = servos.servo_spec, servos.spec.deviations
        signs = [-1 if is_flipped else 1 for is_flipped in deviations.joints_flipped]
        self._radians_per_tick = TICK * np.array([*signs, servos.jaw_scale.direction])
        self._zero_ticks = np.array([*spec.centres, spec.jaw_closed])
        self._zero_angles = np.array([*deviations.joint_offsets, so101.JAW_SHUT])

    @abstractmethod
    def _move_base(self, step: complex, turn: float) -> list[float]:
        """Add the wheels' slip to their motion, and return the base's pose. No motion is a stop."""

    def advance(self, seconds: float) -> None:
        wheels, wheel_spec, left = self._servos.wheels, self._servos.servo_spec.wheels, seconds
        moving = [servo for servo in self._servos.all if servo.is_moving]
        torques, end = [servo.torque_share for servo in self._motors], self.stage.now + seconds
        while left > 0:
            step = min(left, _CONTROL_SECONDS)
            left -= step
            before = [wheel.angle for wheel in wheels]
            for servo in moving:
                servo.advance(step)
            turned = [(w.angle - angle) * TICK for w, angle in zip(wheels, before, strict=True)]
            motion = base_motion(wheel_spec, turned) if wheel_spec and any(turned) else (0j, 0.0)
            goals = [*self._set_points().tolist(), *self._move_base(*motion)]
            if not self.stage.step(step, goals, torques) and not moving:
                break
        self.stage.wait_until(end)
        self._read_shafts()
        for servo in self._motors:
            servo.advance(0.0 if servo in moving else seconds)

    def on_jaw_command(self) -> None:
        """Do nothing: the engine finds the contact."""

    def is_holding(self) -> bool:
        return self.stage.held() is not None

    def _set_points(self) -> Floats:
        ticks = np.array([servo.angle for servo in self._motors])
        return np.asarray((ticks - self._zero_ticks) * self._radians_per_tick + self._zero_angles)

    def _read_shafts(self) -> None:
        angles, speeds, torques = self.stage.shafts()
        ticks = (angles - self._zero_angles) / self._radians_per_tick + self._zero_ticks
        states = np.column_stack([ticks, speeds / self._radians_per_tick, 1000 * torques]).tolist()
        for servo, state in zip(self._motors, states, strict=True):
            servo.shaft = Shaft(*state)


class RoamingMechanics(MujocoMechanics[T]):
    """The base's errors add up, and its wheels skid when it meets something."""

    def __init__(self, servos: RobotServos, start: Pose, slip: WheelSlip, noise: Noise) -> None:
        super().__init__(servos)
        self._goal, self._slip, self._noise = np.array(start), slip, noise
        self.distance = 0.0
        """How far the wheels have driven in all."""

    def _move_base(self, step: complex, turn: float) -> list[float]:
        if step or turn:
            self.distance += abs(step)
            x, y, turned = self._slip.true_step(Pose(step.real, step.imag, turn), self._noise)
            moved, base = complex(x, y) * cmath.rect(1, self._goal[2]), self.stage.base
            lead = self._goal + np.array([moved.real, moved.imag, turned]) - base
            lead[:2] *= min(1, _MAX_LEAD[0] / (math.hypot(*lead[:2]) + 1e-12))
            self._goal = base + np.clip(lead, -_MAX_LEAD, _MAX_LEAD)
        else:
            self._slip.end_move()
        return list(self._goal.tolist())
