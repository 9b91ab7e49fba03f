"""What the emulated servos move: the interface, and the built-in simulator's version of it."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from robocsl.config.robot import RobotSpec, ServosSpec
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.jaw import JawScale
from robocsl.robot.drivers.feetech.omni_wheels import OmniWheels
from robocsl.robot.interfaces import Joints
from robocsl.sim.deviations import hand_aim, resting_readings, true_sonar_aim
from robocsl.sim.devices.gravity import Payload, arm_torque
from robocsl.sim.devices.servo import ServoEmulator
from robocsl.sim.scene.surroundings import Surroundings


class RobotServos:
    """A robot's emulated servos, with the arm at rest and the jaw open."""

    def __init__(self, spec: RobotSpec, servo_spec: ServosSpec) -> None:
        self.spec, self.servo_spec = spec, servo_spec
        self.jaw_scale = JawScale(spec.gripper, servo_spec)
        places = zip(servo_spec.arm, servo_spec.centres, resting_readings(spec), strict=True)
        servo = partial(ServoEmulator, volts=servo_spec.volts)
        self.arm = [servo(id, centre + round(angle / TICK)) for id, centre, angle in places]
        self.jaw = servo(servo_spec.jaw, round(self.jaw_scale.ticks(spec.gripper.opening)))
        self.jaw.memory.put(reg.EMULATED_JAW, servo_spec.jaw_closed)
        self.jaw.memory.put(reg.EMULATED_JAW + 2, servo_spec.jaw_open)
        ids = servo_spec.wheels.ids if spec.base and servo_spec.wheels else ()
        self.wheels = [servo(id, 0, reg.WHEEL_MODE) for id in ids]
        self.all = [*self.arm, self.jaw, *self.wheels]

    @property
    def joints(self) -> Joints:
        places = zip(self.arm, self.servo_spec.centres, strict=True)
        return Joints(*(((s.shaft or s).angle - centre) * TICK for s, centre in places))


class Mechanics(Protocol):
    """Moves the servos' shafts, and with them the robot and the object."""

    def advance(self, seconds: float) -> None: ...

    def on_jaw_command(self) -> None: ...

    def is_holding(self) -> bool: ...

    def remove_object(self) -> None: ...

    def ping(self) -> float | None:
        """Return the range that the sonar reports from where it now is."""


MechanicsFactory = Callable[[RobotServos, Surroundings], Mechanics]


class IdealMechanics:
    """Joints go exactly where they are sent, and a geometric rule says if a grasp holds."""

    def __init__(self, servos: RobotServos, world: Surroundings) -> None:
        self._servos, self._world = servos, world
        wheels = servos.servo_spec.wheels
        self._omni = OmniWheels(wheels) if wheels and servos.wheels else None
        self._held_at: float | None = None
        self._payload: Payload | None = None

    def advance(self, seconds: float) -> None:
        wheels = self._servos.wheels
        if not any(wheel.is_moving for wheel in wheels):
            self._world.end_base_move()
        before = [wheel.angle for wheel in wheels]
        was_moving = any(servo.is_moving for servo in self._servos.arm[1:4])
        for servo in self._servos.all:
            if servo.is_moving or servo.strain:
                servo.advance(seconds)
        if was_moving:
            self._weigh()
        turned = [wheel.angle - angle for wheel, angle in zip(wheels, before, strict=True)]
        if self._omni and any(turned):
            ahead, left, turn = self._omni.displacement(turned)
            self._world.move_base(0.0, ahead, left, then_turn=turn)
        jaw = self._servos.jaw
        opening = self._servos.jaw_scale.opening(jaw.angle)
        is_closing = self._held_at is not None or jaw.goal() != jaw.angle
        self._world.note_motion(self._servos.joints, None if is_closing else opening)

    def on_jaw_command(self) -> None:
        """Block the jaw if it will meet the object on the way to its goal, or release it."""
        jaw, scale = self._servos.jaw, self._servos.jaw_scale
        opening, goal = scale.opening(jaw.angle), scale.opening(jaw.goal())
        if self._held_at is None and jaw.memory[reg.TORQUE] and goal < opening:
            wrist = hand_aim(self._servos.spec, self._servos.joints)
            if (width := self._world.held_width(wrist, opening)) is not None:
                self._payload = Payload(self._servos.spec, self._world, wrist)
                self._held_at = min(max(width + self._payload.width_error, width / 2), opening)
        if self._held_at is not None and goal >= self._held_at:
            self._world.release(hand_aim(self._servos.spec, self._servos.joints))
            self._held_at = self._payload = None
            self._weigh()
        jaw.stop_at = None if self._held_at is None else scale.ticks(self._held_at)
        jaw.advance(0.0)

    def is_holding(self) -> bool:
        return self._held_at is not None

    def remove_object(self) -> None:
        self._world.remove_object()
        if self.is_holding():
            self._held_at = self._payload = self._servos.jaw.stop_at = None
            self._weigh()
            self._servos.jaw.advance(1.0)  # the jaw closes the little way that was left

    def ping(self) -> float | None:
        return self._world.ping(true_sonar_aim(self._servos.spec, self._servos.joints))

    def _weigh(self) -> None:
        spec, joints = self._servos.spec, self._servos.joints
        torque = arm_torque(spec, Joints(*spec.deviations.true_angles(joints)))
        if self._payload is not None:
            torque += self._payload.torque(hand_aim(spec, joints))
        self._servos.arm[1].carry(-torque if spec.arm.arm.reversed else torque)
