"""A robot with cameras. `observe` is the only way in, and `command` the only way out."""

from collections.abc import Mapping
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


class Jaw(NamedTuple):
    """Open or close to this width, or until the fingers meet something."""

    opening: float


Command = Joints | Twist | Jaw


@dataclass(frozen=True)
class Observation:
    time: float
    joints: Joints
    odometry: Pose
    """Where the wheels say that the base is, from where it was connected."""
    frames: Mapping[str, Frame] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each other camera that was asked for has no frame."""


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

    def observe(self, *cameras: str) -> Observation:
        """Read the joints and the wheels, and take a frame of that moment from each camera."""
        joints, odometry, time = self.limiter.joints(), self.read_odometry(), self.clock.now()
        frames, failures = {}, {}
        for name in cameras:
            try:
                picture, exposed = self.cameras[name].read(time)
            except MeasurementError as error:
                failures[name] = str(error)
                continue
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
