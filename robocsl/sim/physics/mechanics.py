"""Couples the emulated servos to a MuJoCo simulation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.hand import SonarSpec
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.sim.devices.servo import Shaft
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.physics import so101
from robocsl.sim.physics.engine import Engine
from robocsl.sim.physics.simulation import Simulation
from robocsl.sim.physics.wheels import base_motion
from robocsl.sim.scene.surroundings import Surroundings
from robocsl.sim.scene.things import Thing

_CONTROL_SECONDS = 0.02  # The longest time between two updates of the servos' set points.


class MujocoMechanics(ABC):
    """The servos' ideal shafts are the set points, and the engine's joints are what they report.

    The built-in world only draws the objects and the noise. Echoes follow its rules, since MuJoCo
    has no sound, but from MuJoCo's poses of the sonar and the objects.
    """

    simulation: Engine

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
        torques = [servo.torque_share for servo in self._motors]
        while left > 0:
            step = min(left, _CONTROL_SECONDS)
            left -= step
            before = [wheel.angle for wheel in wheels]
            for servo in moving:
                servo.advance(step)
            turned = [(w.angle - angle) * TICK for w, angle in zip(wheels, before, strict=True)]
            motion = base_motion(wheel_spec, turned) if wheel_spec and any(turned) else (0j, 0.0)
            goals = [*self._set_points().tolist(), *self._move_base(*motion)]
            if not self.simulation.step(step, goals, torques) and not moving:
                break
        self._read_shafts()
        for servo in self._motors:
            servo.advance(0.0 if servo in moving else seconds)

    def on_jaw_command(self) -> None:  # noqa: B027
        """Do nothing: the engine finds the contact."""

    def is_holding(self) -> bool:
        return self.simulation.held() is not None

    def _set_points(self) -> Floats:
        ticks = np.array([servo.angle for servo in self._motors])
        return np.asarray((ticks - self._zero_ticks) * self._radians_per_tick + self._zero_angles)

    def _read_shafts(self) -> None:
        angles, speeds, torques = self.simulation.shafts()
        ticks = (angles - self._zero_angles) / self._radians_per_tick + self._zero_ticks
        states = np.column_stack([ticks, speeds / self._radians_per_tick, 1000 * torques]).tolist()
        for servo, state in zip(self._motors, states, strict=True):
            servo.shaft = Shaft(*state)


def sonar_range(
    simulation: Simulation, world: Surroundings, spec: SonarSpec, things: Sequence[Thing]
) -> float | None:
    """`things` are the simulation's objects, in its order."""
    beam = world.beam(*map(tuple, simulation.beam()))
    ranges = [world.fixed_echo(beam), simulation.own_echo(beam.half_angle(0))]
    for index, thing in enumerate(things):
        origin, axis = map(tuple, simulation.beam_from_object(index))
        ranges.append(thing.own_echo(spec, beam._replace(origin=origin, axis=axis)))
    return world.reported(float(min(ranges)))
