"""A robot as its skills see it: observations come in, and commands go out through the limiter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from robocsl.config.cameras import CameraMount, LensSpec
from robocsl.config.robot import Deviations, RobotSpec
from robocsl.errors import MeasurementError
from robocsl.robot.cameras.frames import Camera, Frame, FrameSource
from robocsl.robot.cameras.lens import assumed_lens
from robocsl.robot.clock import Clock
from robocsl.robot.computer import Computer
from robocsl.robot.interfaces import Hardware, Joints, Twist
from robocsl.robot.kinematics.chain import base_from_camera
from robocsl.robot.kinematics.collision import limiter_for
from robocsl.robot.kinematics.frames import Pose

_PROMPT_SECONDS = 0.02


class Jaw(NamedTuple):
    """Open or close to this width, or until the fingers meet something."""

    opening: float


Command = Joints | Twist | Jaw


class Range(NamedTuple):
    """One ping, with where the sonar was and how it was aimed, in the base's frame."""

    x: float
    y: float
    height: float
    yaw: float
    pitch: float
    range: float | None
    turn: float = 0.0
    """How far the sonar turned during the ping. The yaw is halfway."""


@dataclass(frozen=True)
class Observation:
    time: float
    joints: Joints
    odometry: Pose
    """Where the wheels say that the base is, from where it was connected."""
    frames: Mapping[str, Frame] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each other camera that was asked for has no frame."""
    ranges: Sequence[Range] = ()


class Grip(NamedTuple):
    is_pressing: bool
    opening: float


@dataclass(frozen=True)
class Calibration:
    """How the cameras really see, and where the joints' zeros really are."""

    lenses: Mapping[str, LensSpec]
    mounts: Mapping[str, CameraMount]
    joint_offsets: Joints = Joints(0.0, 0.0, 0.0, 0.0, 0.0)  # noqa: RUF009

    @classmethod
    def of(cls, spec: RobotSpec) -> "Calibration":
        cameras = spec.cameras.items()
        return cls({n: assumed_lens(c) for n, c in cameras}, {n: c.mount for n, c in cameras})


class Robot:
    def __init__(
        self,
        spec: RobotSpec,
        hardware: Hardware,
        sources: Mapping[str, FrameSource],
        clock: Clock,
    ) -> None:
        self.spec, self.clock, self.computer = spec, clock, Computer(clock)
        self.limiter = limiter_for(hardware, spec)
        self.cameras = {name: Camera(name, spec.cameras[name], s) for name, s in sources.items()}
        self.calibration = Calibration.of(spec)
        self.odometry = Pose(0.0, 0.0)
        self.unfinished_step: Pose | None = None
        """One that a stop cut short. The odometry has none of it."""
        self.before_step: Callable[[Pose], None] = lambda step: None

    def observe(self, *cameras: str) -> Observation:
        """Read the joints and the wheels, and take a frame of that moment from each camera."""
        joints, odometry, time = self.limiter.joints(), self.read_odometry(), self.clock.now()
        pictures, frames, failures = {}, {}, {}
        for name in cameras:
            try:
                pictures[name] = self.cameras[name].read(time)
            except MeasurementError as error:
                failures[name] = str(error)
        late = min((exposed for _, exposed in pictures.values()), default=time) - time
        if late > _PROMPT_SECONDS:  # the base may have driven on while a slow camera was awaited
            step, share = self.read_odometry().seen_from(odometry), late / (self.clock.now() - time)
            odometry = (
                odometry.then(Pose(*(share * each for each in step))) if any(step) else odometry
            )
        for name, (picture, exposed) in pictures.items():
            lens, mount = self.calibration.lenses[name], self.calibration.mounts[name]
            placed = base_from_camera(self.spec.arm, joints, mount)
            frames[name] = Frame(name, picture, exposed, lens, joints, placed, odometry)
        return Observation(time, joints, odometry, frames, failures)

    def command(self, command: Command) -> None:
        """Joints and the jaw return once they have arrived. A twist returns at once."""
        if isinstance(command, Twist):
            self.limiter.set_twist(command)
        elif isinstance(command, Jaw):
            self.limiter.set_jaw(command.opening)
        else:
            self.limiter.move(command)

    def step(self, step: Pose) -> None:
        """Either turn on the spot or drive straight, and return once that is done."""
        if not any(step):
            return
        self.limiter.require_running()
        self.before_step(step)
        self.unfinished_step = step
        if step.heading:
            self.limiter.turn(step.heading)
        elif step.y:
            self.limiter.slide(step.x, step.y)
        else:
            self.limiter.drive(step.x)
        self.odometry, self.unfinished_step = self.odometry.then(step), None

    def read_odometry(self) -> Pose:
        self.odometry = self.odometry.then(Pose(*self.limiter.take_odometry()))
        return self.odometry

    def grip(self) -> Grip:
        return Grip(self.limiter.is_holding(), cast(float, self.limiter.start_reading("jaw")()))

    def calibrate(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.limiter.correct_for(Deviations(joint_offsets=calibration.joint_offsets))

    def close(self) -> None:
        self.computer.close()
        for camera in self.cameras.values():
            camera.source.close()
