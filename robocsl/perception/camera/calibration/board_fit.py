"""Calibrates both cameras, the joints' zeros and the wheels from pictures of an upright board.

This is a bundle adjustment (Triggs et al. 2000). Each corner of the board must appear where the
base's pose, the arm's geometry, the mount and the lens say that it should, and each move of the
base must match its wheels' count. It minimises the robust sum of those errors, plus each
correction's square over its prior variance.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.cameras import FRONT, WRIST, CameraMount, LensSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.perception.camera.segmentation import brightened
from robocsl.robot.cameras import board
from robocsl.robot.cameras import lens as optics
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_camera, base_from_hand
from robocsl.robot.kinematics.transforms import apply, inverse, transform
from robocsl.robot.kinematics.wheels import wheel_covariance
from robocsl.robot.robot import Calibration

SECONDS = 3.0
"""Measured, for 90 views."""

_MOUNT = ("ahead", "left", "up", "pitch", "yaw", "roll")
_CAMERA_SDS = [0.003] * 3 + [1.5 * DEGREE] * 3 + [0.3, 10, 10, 0.2, 0.1]
"""Of the mount; then of the focal length's logarithm, the centre, k1 and k2."""
_BOARD_SDS = [0.5, 0.5, 0.05, 1.0, 0.2, 0.1, 0.03]  # Its place and angles, and the printer's scale.
_JOINT_SD, _WHEEL_SD, _SWAY_SD, _PIXEL_SD = 5 * DEGREE, 0.1, 0.5 * DEGREE, 0.5
_LEAST_STEP_SDS = np.array([0.002, 0.002, 0.1 * DEGREE])
_LEAST_CORNERS = 7  # More than one row or column has.
_STILL = Joints(0.0, 0.0, 0.0, 0.0, 0.0)


class BoardView(NamedTuple):
    frame: Frame
    corners: Floats
    """From the board's middle, with x into it, y to the left and z up."""
    pixels: Floats


class BoardFit(NamedTuple):
    calibration: Calibration
    wheel_scales: tuple[float, float]
    """How far the base really drives and turns, over how far its wheels say."""
    print_scale: float
    errors: dict[str, float]
    """The root mean square of each camera's reprojection errors, in pixels."""
    joint_sd: float
    """The largest standard error of the zeros of the shoulder, the elbow and the wrist's pitch."""


def find_board(frame: Frame) -> BoardView | None:
    grey = cv2.cvtColor(brightened(frame.picture), cv2.COLOR_RGB2GRAY)
    settings = cv2.aruco.CharucoParameters()
    settings.tryRefineMarkers = True  # a far marker is blurred, and is found by its neighbours
    pixels, numbers, *_ = cv2.aruco.CharucoDetector(board.pattern(), settings).detectBoard(grey)
    if numbers is None or len(numbers) < _LEAST_CORNERS:
        return None
    right, down, _ = (
        np.take(board.pattern().getChessboardCorners(), numbers.ravel().astype(int), 0)
        .astype(float)
        .T
    )
    corners = np.column_stack([0 * right, board.WIDTH / 2 - right, board.HEIGHT / 2 - down])
    return BoardView(frame, corners, pixels.reshape(-1, 2).astype(float))


def base_from_board(spec: RobotSpec, calibration: Calibration, view: BoardView) -> Floats:
    name = view.frame.camera
    rays = optics.rays(calibration.lenses[name], view.pixels)[:, :2].copy()
    _, turn, shift = cv2.solvePnP(view.corners, rays, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP)
    camera_from_board = transform(shift.ravel())
    camera_from_board[:3, :3] = cv2.Rodrigues(turn)[0]
    joints = Joints(*np.add(view.frame.joints, calibration.joint_offsets))
    placed = base_from_camera(spec.arm, joints, calibration.mounts[name])
    return np.asarray(placed @ camera_from_board)


def fit_board(spec: RobotSpec, start: Calibration, stops: Sequence[list[BoardView]]) -> BoardFit:
    """Improve on `start`, which has no joint offsets. `stops` has the views from each place."""
    problem = _Adjustment(spec, start, stops)
    found = least_squares(
        problem.errors, problem.first_guess(), x_scale="jac", ftol=1e-4, max_nfev=40
    )
    joints, wheels, sheet, *_ = problem.parts(found.x)
    squares = (problem.misses(found.x) ** 2).sum(axis=1)
    variances = np.diag(np.linalg.pinv(found.jac.T @ found.jac, hermitian=True))
    return BoardFit(
        problem.calibration(found.x),
        (1 + wheels[0], 1 + wheels[1]),
        1 + sheet[-1],
        {n: float(np.sqrt(squares[at].mean())) for n, at in problem.seen_by.items() if at.any()},
        _JOINT_SD * float(np.sqrt(variances[1 : len(joints) - 1].max())),
    )


class _Adjustment:
    """The unknowns are corrections in units of their priors, and then the base's later poses."""

    def __init__(
        self, spec: RobotSpec, start: Calibration, stops: Sequence[list[BoardView]]
    ) -> None:
        self._spec, self._start = spec, start
        self._views = views = [view for stop in stops for view in stop]
        counts = [len(view.corners) for view in views]
        self._view_of = np.repeat(np.arange(len(views)), counts)
        self._stop_of = np.repeat(np.arange(len(stops)), [len(s) for s in stops])[self._view_of]
        self._corners = np.vstack([view.corners for view in views])
        self._pixels = np.vstack([view.pixels for view in views])
        cameras = np.repeat([view.frame.camera for view in views], counts)
        self.seen_by = {name: cameras == name for name in (WRIST, FRONT)}
        steps = [b[0].frame.odometry.seen_from(a[0].frame.odometry) for a, b in pairwise(stops)]
        self._steps = np.reshape(steps, (-1, 3))
        step_sds = [np.sqrt(np.diag(wheel_covariance(step))) for step in steps]
        self._step_sds = np.reshape(step_sds, (-1, 3)) + _LEAST_STEP_SDS
        self._places = [base_from_board(spec, start, stop[0]) for stop in stops]
        groups = [_JOINT_SD] * 5, [_WHEEL_SD] * 2, _BOARD_SDS, _CAMERA_SDS, _CAMERA_SDS
        self._sds = np.concatenate([*groups, [_SWAY_SD] * len(views)])
        self._ends = np.cumsum([*map(len, groups), len(views)])
        self._links_from_base = lru_cache(2)(self._find_links)

    def first_guess(self) -> Floats:
        """The wheels give each heading, and the board each position."""
        headings = np.cumsum(self._steps[:, 2])
        poses = [
            [*(self._places[0][:3, 3] - apply(transform(0, heading), place[:3, 3]))[:2], heading]
            for heading, place in zip(headings, self._places[1:], strict=True)
        ]
        return np.append(np.zeros(len(self._sds)), poses)

    def parts(self, unknowns: Floats) -> list[Floats]:
        *corrections, poses = np.split(unknowns, self._ends)
        scaled = np.split(np.concatenate(corrections) * self._sds, self._ends[:-1])
        return [*scaled, np.append([0, 0, 0], poses).reshape(-1, 3)]

    def calibration(self, unknowns: Floats) -> Calibration:
        joints, _, _, *cameras = self.parts(unknowns)
        lenses, mounts = {}, {}
        for name, corrections in zip(self.seen_by, cameras, strict=False):
            *shifts, zoom, x, y, k1, k2 = corrections.tolist()
            lens, mount = self._start.lenses[name], self._start.mounts[name]
            moved = {key: getattr(mount, key) + s for key, s in zip(_MOUNT, shifts, strict=True)}
            mounts[name] = CameraMount.model_construct(link=mount.link, **moved)
            lenses[name] = LensSpec.model_construct(
                focal_length=float(lens.focal_length * np.exp(zoom)),
                centre=(lens.centre[0] + x, lens.centre[1] + y),
                distortion=(lens.distortion[0] + k1, lens.distortion[1] + k2),
            )
        return Calibration(lenses, mounts, Joints(*joints.tolist()))

    def misses(self, unknowns: Floats) -> Floats:
        """In pixels: where each corner should appear, less where it does."""
        _, _, sheet, _, _, sways, poses = self.parts(unknowns)
        trial, first = self.calibration(unknowns), self._places[0]
        middle = np.add([*first[:2, 3], board.MIDDLE_HEIGHT], sheet[:3])
        angles = np.add([np.arctan2(first[1, 0], first[0, 0]), 0, 0], sheet[3:6])
        points = apply(transform(middle, *angles), self._corners * (1 + sheet[6]))
        points[:, :2] = _seen_from(poses[self._stop_of], points[:, :2])
        links = self._links_from_base(trial.joint_offsets)
        points = np.einsum("nij,nj->ni", links[:, :, :3], points) + links[:, :, 3]
        pixels = np.empty_like(self._pixels)
        for name, at in self.seen_by.items():
            mount = trial.mounts[name].model_copy(update={"link": "base"})
            seen = apply(inverse(base_from_camera(self._spec.arm, _STILL, mount)), points[at])
            if name == WRIST:  # the arm nods a little, differently in each frame
                seen[:, 1:] += sways[self._view_of[at], None] * seen[:, :0:-1] * [-1, 1]
            pixels[at] = optics.project(trial.lenses[name], seen)
        return np.asarray(pixels - self._pixels)

    def errors(self, unknowns: Floats) -> Floats:
        """Their squares sum to a pseudo-Huber loss on the corners, plus the wheels' and priors'."""
        _, (drive, turn), *_, poses = self.parts(unknowns)
        steps = np.column_stack([_seen_from(poses[:-1], poses[1:, :2]), np.diff(poses[:, 2])])
        slips = (steps - self._steps * [1 + drive, 1 + drive, 1 + turn]) / self._step_sds
        misses = self.misses(unknowns).ravel() / _PIXEL_SD
        robust = misses * np.sqrt(2 / (1 + np.sqrt(1 + misses**2 / 4)))
        return np.concatenate([robust, slips.ravel(), unknowns[: len(self._sds)]])

    def _find_links(self, offsets: Joints) -> Floats:
        """For each corner, the transform from the base to the link that carries its camera."""
        links = [
            base_from_hand(self._spec.arm, Joints(*np.add(view.frame.joints, offsets)))
            if view.frame.camera == WRIST
            else np.eye(4)
            for view in self._views
        ]
        return np.asarray(inverse(np.array(links))[self._view_of, :3])


def _seen_from(poses: Floats, points: Floats) -> Floats:
    """Each point in the frame of its own `Pose`."""
    (x, y), cos, sin = (points - poses[:, :2]).T, np.cos(poses[:, 2]), np.sin(poses[:, 2])
    return np.column_stack([cos * x + sin * y, cos * y - sin * x])
