"""Finds AprilTags in a frame, and fits an upright square to each."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.camera.segmentation import brightened
from robocsl.perception.percepts import Landmark
from robocsl.robot.cameras import lens as optics
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.cameras.tags import SQUARE_SIDE
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.kinematics.transforms import apply, inverse

SECONDS = 0.012
"""Measured, for one frame."""

_CORNER_SD, _SLANT_SD = 0.6, 1.5 * DEGREE  # Pixels; and how far from upright a tag may seem.
_LENS_SD = 0.008  # Of a tag's side. The lens's errors distort one that is near.
_HEADING_SD, _PLACE_SD = 2.5 * DEGREE, 0.006  # The least that is claimed.
_MAX_MISFIT, _AS_GOOD = 12.0, 3.0  # Halved sums of squares.
_FARTHEST = 3.2


class TagView(NamedTuple):
    tag: int
    pixels: Floats
    """The corners, clockwise from the top left."""


class Trust(NamedTuple):
    """How well a camera is calibrated, as standard deviations."""

    bearing: float
    range_share: float


def find_tags(frame: Frame) -> list[TagView]:
    grey = cv2.cvtColor(brightened(frame.picture), cv2.COLOR_RGB2GRAY)
    corners, tags, _ = _detector().detectMarkers(grey)
    numbers = [] if tags is None else tags.ravel().tolist()
    return [
        TagView(int(n), c.reshape(4, 2).astype(float))
        for n, c in zip(numbers, corners, strict=True)
    ]


def locate(frame: Frame, view: TagView, trust: Trust) -> tuple[Landmark, Floats] | None:
    """The tag's pose and its corners, in the base's frame. None unless it stands upright."""
    camera = frame.base_from_camera
    rays = optics.rays(frame.lens, view.pixels)
    height = np.linalg.norm(rays[:2].mean(axis=0) - rays[2:].mean(axis=0))
    guess = apply(camera, rays.mean(axis=0) * SQUARE_SIDE / height)
    back = math.atan2(*(camera[:2, 3] - guess[:2])[::-1])
    camera_from_base = inverse(camera)
    sd = math.hypot(_CORNER_SD, _LENS_SD * height * frame.lens.focal_length)

    def errors(unknown: Floats) -> Floats:
        seen = optics.project(frame.lens, apply(camera_from_base, _corners(unknown)))
        return np.append((seen - view.pixels).ravel() / sd, unknown[4:] / _SLANT_SD)

    # A small square looks much the same turned either way, so both are tried.
    fits = [least_squares(errors, [*guess, back + way, 0, 0], method="lm") for way in (-0.6, 0.6)]
    best, other = sorted(fits, key=lambda fit: fit.cost)
    away = best.x[:2] - camera[:2, 3]
    if best.cost > _MAX_MISFIT or np.hypot(*away) > _FARTHEST:
        return None
    covariance = np.linalg.pinv(best.jac.T @ best.jac)[np.ix_([0, 1, 3], [0, 1, 3])]
    doubt = abs(wrap(best.x[3] - other.x[3])) * (other.cost - best.cost < _AS_GOOD)
    along = np.array([*away, 0]) * trust.range_share
    across = np.array([-away[1], away[0], 1]) * trust.bearing
    covariance += np.outer(along, along) + np.outer(across, across)
    covariance += np.diag([_PLACE_SD**2, _PLACE_SD**2, _HEADING_SD**2 + doubt**2])
    pose = Pose(float(best.x[0]), float(best.x[1]), wrap(best.x[3]))
    return Landmark(pose, covariance, view.tag), _corners(best.x)


def _corners(unknown: Floats) -> Floats:
    """From the centre, the heading, and small angles of leaning back and of turning askew."""
    x, y, z, heading, lean, skew = unknown
    facing = np.array([math.cos(heading), math.sin(heading), 0])
    right = np.array([-facing[1], facing[0], skew])
    up = np.array([0, 0, 1]) - lean * facing - skew * right * [1, 1, 0]
    signs = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) * SQUARE_SIDE / 2
    return np.asarray([x, y, z] + signs @ np.array([right, up]))


@cache
def _detector() -> cv2.aruco.ArucoDetector:
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    settings.adaptiveThreshWinSizeMin, settings.adaptiveThreshWinSizeStep = 13, 30
    settings.minMarkerPerimeterRate = 0.09
    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    return cv2.aruco.ArucoDetector(family, settings)
