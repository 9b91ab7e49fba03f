"""Looks at the object that the base is parked at, from any of several sides."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from robocsl.config.cameras import FRONT, WRIST
from robocsl.config.hand import SONAR
from robocsl.errors import MeasurementError
from robocsl.perception.camera import hull
from robocsl.perception.camera.calibration import hand_eye
from robocsl.perception.camera.hull import Hull
from robocsl.perception.camera.segmentation import FINE, SECONDS
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.perception.sonar import ahead
from robocsl.robot.cameras.frames import Frame, Picture
from robocsl.robot.computer import SLOWDOWN, Job
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.robot import Jaw, Robot
from robocsl.skills.camera.senses import Senses
from robocsl.skills.camera.viewpoints import SIDES, STANDOFF, calibration_poses, viewpoint

VIEWS = ("near", FRONT, "left", "above", "right")
"""In the order that takes the least time."""

_CENTRE = np.array([STANDOFF, 0.0, 0.025])
_SEARCH_RADIUS = 0.1
_TRIES = 2  # For a frame.
_BLOCKED = "something is in the arm's way"


def travel_seconds(robot: Robot, start: Joints, end: Joints) -> float:
    turns = zip(robot.spec.arm.joints, start, end, strict=True)
    return max(abs(b - a) / joint.speed for joint, a, b in turns) + 3 * robot.spec.settle_time


def fresh_frame(robot: Robot, camera: str) -> Frame:
    """A frame of this moment. Raises MeasurementError if the camera gives none to trust."""
    for _ in range(_TRIES):
        seen = robot.observe(camera)
        if camera in seen.frames:
            return seen.frames[camera]
    raise MeasurementError(seen.failures[camera])


def calibrate_on_floor(robot: Robot) -> bool:
    """Calibrate the arm and its camera on the clear floor ahead. False if that is too plain."""
    frames = []
    for joints in calibration_poses(robot.spec):
        robot.command(joints)
        frames.append(fresh_frame(robot, WRIST))
    work = partial(hand_eye.calibrate, robot.spec, robot.calibration, frames)
    if (calibration := robot.computer.run(work, hand_eye.SECONDS)) is not None:
        robot.calibrate(calibration)
    return calibration is not None


class Look:
    """Each view is taken once, and serves both to recognise the object and to shape the grasp.

    If the arm is stuck, `back_off` is called to move the base away. It returns whether it did.
    """

    def __init__(self, senses: Senses, back_off: Callable[[], bool]) -> None:
        self._senses, self._robot, robot = senses, senses.robot, senses.robot
        self._back_off, self._has_backed_off = back_off, False
        self.poses = {name: viewpoint(robot.spec, side) for name, side in SIDES.items()}
        """The front camera's view needs no pose."""
        if robot.spec.has_sonar:
            self.poses[SONAR] = ahead.sounding(robot.spec, STANDOFF)
        self._views: dict[str, Job[SegmentedFrame]] = {}
        self._hulls: dict[int, Hull | None] = {}

    def forget(self) -> None:
        """The base or the object has moved."""
        self._views, self._hulls, self._has_backed_off = {}, {}, False

    def estimate(self, view: str) -> float:
        """Seconds, once the arm is in place."""
        camera = self._robot.spec.cameras[FRONT if view == FRONT else WRIST]
        return camera.delay + SLOWDOWN * SECONDS[FINE]

    def aim(self, pose: str, view: str) -> None:
        """Move the arm to one of `poses`, unless the view has been taken already."""
        if view in self._views:
            return
        self._require_at_object()
        if self._robot.limiter.last_goal != self.poses[pose]:
            before = self._robot.limiter.within_range(self._robot.observe().joints)
            try:
                self._robot.command(self.poses[pose])
            except StallError:
                self._return_to(before)
                raise MeasurementError(_BLOCKED) from None

    def _require_at_object(self) -> None:
        if self._has_backed_off:
            raise MeasurementError(_BLOCKED)

    def _return_to(self, joints: Joints) -> None:
        try:
            self._robot.command(joints)
        except StallError:
            self._has_backed_off = self._back_off()
            if not self._has_backed_off:
                raise

    def run(self, view: str) -> Picture:
        """Return the object's picture. Raises MeasurementError if it cannot be seen."""
        seen = self._start(view).result()
        if (silhouette := seen.silhouette_at(_CENTRE, _SEARCH_RADIUS)) is None:
            raise MeasurementError("no object is in view")
        return seen.crop(silhouette)

    @property
    def taken(self) -> int:
        """How many of `VIEWS`, from the first, it takes to cover those that it has."""
        return max((VIEWS.index(view) + 1 for view in self._views), default=0)

    def seconds_for(self, count: int) -> float:
        """To take the first so many of `VIEWS`, from the first one's pose."""
        poses = [self.poses[view] for view in VIEWS[:count] if view in self.poses]
        travel = sum(travel_seconds(self._robot, *ends) for ends in pairwise(poses))
        return travel + sum(map(self.estimate, VIEWS[:count]))

    def shape(self, count: int = len(VIEWS)) -> Hull | None:
        """The hull from at least the first so many of `VIEWS`, or None if nothing is there."""
        if (count := max(count, self.taken)) not in self._hulls:
            jobs = [self._start(view) for view in VIEWS[:count]]  # the arm moves on meanwhile
            carve = partial(hull.carve, [job.result() for job in jobs], _CENTRE)
            self._hulls[count] = self._robot.computer.run(carve, hull.SECONDS)
        return self._hulls[count]

    def _start(self, view: str) -> Job[SegmentedFrame]:
        robot = self._robot
        if view not in self._views:
            self._require_at_object()
            if view in self.poses:
                self.aim(view, view)
            if not self._views:
                open_jaw(robot)
            frame = fresh_frame(robot, WRIST if view in self.poses else FRONT)
            work = partial(SegmentedFrame.of, robot.spec, frame, self._senses.perceiver.known_floor)
            self._views[view] = robot.computer.start(work, SECONDS[FINE])
        return self._views[view]


def open_jaw(robot: Robot) -> None:
    """Swing the moving finger out of the camera's view."""
    if robot.grip().opening < 0.95 * robot.spec.gripper.opening:
        robot.command(Jaw(robot.spec.gripper.opening))
