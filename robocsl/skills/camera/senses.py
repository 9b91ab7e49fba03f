"""Keeps the world up to date: observes, perceives in the background, and takes the results in."""

from collections import deque
from dataclasses import replace
from functools import partial

from robocsl.config.cameras import FRONT, WRIST
from robocsl.errors import HardwareError
from robocsl.perception.camera import movement
from robocsl.perception.camera.calibration import front_mount
from robocsl.perception.camera.perceiver import CameraPerceiver
from robocsl.perception.camera.segmentation import COARSE, FINE
from robocsl.perception.percepts import Percept
from robocsl.perception.sonar import ahead
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.computer import Job
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Robot
from robocsl.world.pose_graph import PoseGraph
from robocsl.world.world import World

_MAX_FAILURES = 6  # In a row, after which a camera is taken to be broken.
_MOMENT = 0.6  # Seconds.
_FIRST_PAIRS, _MOST_PAIRS = 4, 30  # Of sightings by both cameras, to align the front one.


class Senses:
    def __init__(self, robot: Robot) -> None:
        self.robot, self.perceiver = robot, CameraPerceiver(robot.spec)
        self.world = World(PoseGraph(robot.odometry))
        self.latest = Percept(robot.clock.now(), robot.odometry)
        self._jobs = deque[Job[Percept]]()
        self._failures = dict.fromkeys(robot.cameras, 0)
        self._front: Frame | None = None
        self._pairs_used = 0
        self._unaligned = robot.calibration

    @property
    def pose(self) -> Pose:
        return self.world.pose(self.robot.odometry)

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def observe(self, detail: int | None = FINE, *, with_front: bool = True) -> None:
        """Take frames now. Their meaning reaches the world in `wait` or `finish`."""
        robot = self.robot
        seen = robot.observe(WRIST, *[FRONT] * (with_front or self.perceiver.is_blinded))
        self._failures |= dict.fromkeys(seen.frames, 0)
        for camera, reason in seen.failures.items():
            self._failures[camera] += 1
            if self._failures[camera] >= _MAX_FAILURES:
                raise HardwareError(reason)
        if robot.spec.has_sonar and (echo := ahead.echo_ahead(robot)):
            seen = replace(seen, ranges=[echo])
        work = partial(self.perceiver.perceive, seen, detail)
        self._jobs.append(robot.computer.start(work, self.perceiver.seconds(seen, detail)))

    def sees_movement(self) -> bool:
        """Whether something has come before the front camera, since it was asked a moment ago."""
        robot = self.robot
        before, self._front = self._front, robot.observe(FRONT).frames.get(FRONT)
        if not (before and self._front) or self._front.time - before.time > _MOMENT:
            return False
        return movement.has_moved(before, self._front)

    def look_close_by(self) -> None:
        """Find what has come near, with both cameras."""
        self.finish()
        self.perceiver.is_startled = True
        self.look(COARSE)
        self.perceiver.is_startled = False

    def wait(self, seconds: float) -> bool:
        """Pass at most this time, and return whether the world has been updated."""
        if not self._jobs:
            self.robot.clock.sleep(seconds)
            return False
        if not self._jobs[0].wait(seconds):
            return False
        self.latest = self._jobs.popleft().result()
        self.world.update(self.latest)
        return True

    def finish(self) -> None:
        while self._jobs:
            self.wait(1.0)
        self._align_front_camera()

    def look(self, detail: int = FINE) -> Percept:
        """Observe with both cameras until the wrist's gives a frame, and take it in."""
        self.observe(detail)
        while self._failures[WRIST]:
            self.observe(detail)
        self.finish()
        return self.latest

    def set_carrying(self, is_carrying: bool) -> None:
        self.finish()
        self.perceiver.is_carrying = is_carrying

    def begin_afresh(self, *, is_calibrated: bool) -> None:
        """Forget all that was seen before the wrist camera was calibrated."""
        self.finish()
        self.perceiver, self.world = (
            CameraPerceiver(self.robot.spec),
            World(PoseGraph(self.robot.odometry)),
        )
        self._unaligned, self._pairs_used = self.robot.calibration, 0
        if is_calibrated:
            self.perceiver.aligned_cameras.add(WRIST)

    def _align_front_camera(self) -> None:
        pairs = self.perceiver.tag_pairs[:_MOST_PAIRS]
        if len(pairs) >= self._pairs_used + _FIRST_PAIRS:
            self._pairs_used = len(pairs)
            self.robot.calibration = front_mount.aligned(self.robot.spec, self._unaligned, pairs)
            self.perceiver.aligned_cameras.add(FRONT)
