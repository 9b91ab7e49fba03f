"""Couples the emulated servos to a home. The wheels slip, and what the base meets stops it."""

import cmath
import math
from collections.abc import Callable

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.home import sonar
from robocsl.sim.home.stage import Stage
from robocsl.sim.noise import Noise
from robocsl.sim.physics.mechanics import MujocoMechanics

_SCALE_SD = 0.01  # Of every drive and every turn of one robot.
_MOVE_SDS = 0.02, 0.01, 1 * DEGREE, 0.02  # Of a move: along, across, for each metre, and of a turn.
_LONGEST_MOVE = 2.0  # Metres, after which a drive that has not stopped draws fresh errors.
_MAX_LEAD = np.array([0.015, 0.015, 0.1])
"""The wheels skid once they are this far ahead of the base, in metres and radians."""

NewStage = Callable[[Floats, list[float]], Stage]
"""Takes the joints' angles and the base's pose."""


class HomeMechanics(MujocoMechanics):
    simulation: Stage

    def __init__(self, servos: RobotServos, start: Pose, noise: Noise, new_stage: NewStage) -> None:
        super().__init__(servos)
        spec, self._noise, self._new_stage = servos.spec, noise, new_stage
        self._drive_scale = spec.deviations.drive_scale * noise.factor(_SCALE_SD)
        self._turn_scale = spec.deviations.turn_scale * noise.factor(_SCALE_SD)
        self._errors: list[float] = []
        self._move_length = 0.0
        self.distance = 0.0
        """How far the wheels have driven in all."""
        self._goal = np.array(start)
        folded = zip(servos.arm, servos.servo_spec.centres, spec.arm.stowed or (), strict=False)
        for servo, centre, angle in folded:
            servo.angle = centre + round(angle / TICK)
            servo.restart()
            servo.memory.put(reg.GOAL, round(servo.angle))
        self.simulation = new_stage(self._set_points(), list(start))

    def restage(self) -> None:
        """Go on with other objects, and the robot as it stands."""
        old = self.simulation
        self.simulation = self._new_stage(old.shafts()[0], old.base.tolist())

    def advance(self, seconds: float) -> None:
        end = self.simulation.now + seconds
        super().advance(seconds)
        self.simulation.wait_until(end)

    def remove_object(self) -> None:
        if (held := self.simulation.held()) is not None:
            self.simulation.remove_object(held)

    def ping(self) -> float | None:
        return sonar.ping(self.simulation, self._servos.spec.sonar, self._noise)

    def _move_base(self, step: complex, turn: float) -> list[float]:
        if not (step or turn) or self._move_length > _LONGEST_MOVE:
            self._errors, self._move_length = [], 0.0
        if step or turn:
            self._errors = self._errors or [self._noise.error(sd) for sd in _MOVE_SDS]
            along, across, drift, turning = self._errors
            self._move_length += abs(step)
            self.distance += abs(step)
            slipped = step * self._drive_scale * complex(1 + along, across)
            moved = slipped * cmath.rect(1, self._goal[2])
            turned = turn * self._turn_scale * (1 + turning) + drift * abs(step)
            base = self.simulation.base
            lead = self._goal + np.array([moved.real, moved.imag, turned]) - base
            lead[:2] *= min(1, _MAX_LEAD[0] / (math.hypot(*lead[:2]) + 1e-12))
            self._goal = base + np.clip(lead, -_MAX_LEAD, _MAX_LEAD)
        return list(self._goal.tolist())
