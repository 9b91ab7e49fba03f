"""Simulates the person who helps with a calibration."""

import math
from collections.abc import Sequence

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import Aim, slopes, sonar_aim
from robocsl.sim.devices.servo_bus import ServoBusEmulator
from robocsl.sim.noise import Noise
from robocsl.sim.scene.emulator import SceneEmulator

# The standard deviations of the operator's errors at noise 1, in radians and metres.
_BY_EYE = 5 * DEGREE  # Posing a joint at the middle of its range.
_PAST_THE_LIMIT = 2 * DEGREE  # How far a joint goes beyond its nominal limit.
_INCLINOMETER = 0.2 * DEGREE
_PROTRACTOR = 1 * DEGREE
_RULER = 0.0005
_TAPE = 0.002


class CalibrationAssistant:
    """Poses the emulated arm, sets out targets and reads gauges, all with human error."""

    def __init__(self, emulator: SceneEmulator, spec: RobotSpec, noise: float, seed: int) -> None:
        self._emulator, self._spec, self._world = emulator, spec, emulator.world
        self._error = Noise(noise, np.random.default_rng([5, seed])).error
        self._mark = emulator.world.base

    def carry_out(self, job: str, values: Sequence[float]) -> float:
        """Do one job. Return the gauge's reading, or 0 for a job that has none."""
        spec, world = self._spec, self._world
        match job, list(values):
            case "middle", []:
                self._pose([j.middle + self._error(_BY_EYE) for j in spec.arm.joints])
            case "end", [index, direction]:
                angles, joint = list(self._angles()), spec.arm.joints[int(index)]
                past = abs(self._error(_PAST_THE_LIMIT))
                is_max = (direction > 0) != joint.reversed
                angles[int(index)] = joint.max + past if is_max else joint.min - past
                self._pose(angles)
            case "jaw", [opening]:
                self._set_jaw(opening + self._error(_RULER))
            case "slope", [index]:
                return slopes(spec.arm, self._angles())[int(index)] + self._error(_INCLINOMETER)
            case "board", [distance]:
                self._place_board(distance + self._error(_RULER))
            case "rod", [distance, radius]:
                self._hold_rod(distance + self._error(_RULER), radius)
            case "clear", []:
                world.target_echo = None
            case "mark", []:
                self._mark = world.base
            case "travelled", []:
                x, y, _ = world.base.seen_from(self._mark)
                return math.copysign(math.hypot(x, y), x) + self._error(_TAPE)
            case "turned", []:
                return world.base.seen_from(self._mark).heading + self._error(_PROTRACTOR)
        return 0.0

    def _angles(self) -> Joints:
        return Joints(*self._spec.deviations.true_angles(self._emulator.device.joints))

    def _pose(self, angles: Sequence[float]) -> None:
        device, readings = self._emulator.device, self._spec.deviations.readings(angles)
        if not isinstance(device, ServoBusEmulator):
            device.body.joints = Joints(*readings)
            return
        assert self._spec.servos is not None
        centres = self._spec.servos.centres
        for servo, centre, read in zip(device.arm, centres, readings, strict=True):
            servo.angle = centre + read / TICK
            servo.advance(0.0)

    def _set_jaw(self, opening: float) -> None:
        device, servos = self._emulator.device, self._spec.servos
        if isinstance(device, ServoBusEmulator) and servos is not None:
            device.jaw.angle = JawScale(self._spec.gripper, servos).ticks(opening)
            device.jaw.advance(0.0)

    def _sonar_aim(self) -> Aim:
        return sonar_aim(self._spec, self._angles())

    def _place_board(self, distance: float) -> None:
        reach, beam = self._sonar_aim().reach + distance, self._spec.sonar.half_angle
        self._world.target_echo = lambda a: reach - a.reach if abs(a.pitch) < beam else math.inf

    def _hold_rod(self, distance: float, radius: float) -> None:
        sonar = self._sonar_aim()
        reach, height = sonar.reach + distance, sonar.height + self._error(2 * _RULER)

        def echo(aim: Aim) -> float:
            ahead, up = reach - aim.reach, height - aim.height
            length = math.hypot(ahead, up)
            widest = self._spec.sonar.half_angle + math.atan2(radius, length)
            return length - radius if abs(math.atan2(up, ahead) - aim.pitch) <= widest else math.inf

        self._world.target_echo = echo
