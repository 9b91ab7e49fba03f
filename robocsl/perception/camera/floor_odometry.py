"""Measures the base's motion from how the floor shifts between two frames of the wrist camera."""

import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.camera.floor_matches import Plan, matches, plan_of
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.perception.percepts import Motion
from robocsl.robot.cameras import lens as optics
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, from_pose, inverse, transform
from robocsl.robot.kinematics.wheels import wheel_covariance

SECONDS = 0.025
"""Measured."""

_STEP, _AHEAD, _ASIDE = 0.005, (0.15, 1.25), 0.5  # Of the plan, from under the camera.
_MOST, _FEWEST, _INLIER_SHARE = 50, 8, 0.6
_PIXEL_SD, _INLIER_PIXELS, _SWAY_SD = 1.2, 2.5, 0.5 * DEGREE
_MAX_SURPRISE = 3.5  # Standard deviations, beyond which the floor contradicts the wheels.
_LEAST_SDS = np.array([0.003, 0.003, 0.15 * DEGREE])
_YAW_SD = 2 * DEGREE  # Of the direction of travel, since the torso's zero is not calibrated.
_SLIP_LENGTH, _SLIP_MATCHES = 0.1, 20


def floor_motion(before: SegmentedFrame, after: SegmentedFrame) -> Motion | None:
    """None if the floor shows too little that both frames share."""
    by_wheels = after.frame.odometry.seen_from(before.frame.odometry)
    prior = wheel_covariance(by_wheels) + np.diag(_LEAST_SDS**2)
    if found := _fit(before, after, by_wheels, prior, _FEWEST):
        shortfall = np.hypot(*by_wheels[:2]) - np.hypot(*found[0][:2])
        return Motion(*found, before.frame.time, has_slipped=shortfall > _SLIP_LENGTH)
    if np.hypot(by_wheels.x, by_wheels.y) < _SLIP_LENGTH:
        return None
    found = _fit(before, after, Pose(0, 0), prior, _SLIP_MATCHES)
    return found and Motion(*found, before.frame.time, has_slipped=True)


def overlap(before: Frame, after: Frame) -> float:
    """The share of the floor near the later frame's camera that both frames show."""
    floor = _floor_under(after, 10 * _STEP)
    earlier = apply(from_pose(after.odometry.seen_from(before.odometry)), floor)
    return float(
        np.mean(after.contains(after.pixels_of(floor)) & before.contains(before.pixels_of(earlier)))
    )


def _floor_under(frame: Frame, step: float) -> Floats:
    (x, y, _), (dx, dy, _) = frame.base_from_camera[:3, 3], -frame.base_from_camera[:3, 1]
    ahead, left = np.meshgrid(np.arange(*_AHEAD, step), np.arange(-_ASIDE, _ASIDE, step))
    points = np.stack([ahead, left, 0 * left], axis=-1)
    return apply(transform((x, y, 0), np.arctan2(dy, dx)), points)


def _fit(
    before: SegmentedFrame, after: SegmentedFrame, guess: Pose, prior: Floats, fewest: int
) -> tuple[Pose, Floats] | None:
    """The motion that best explains the matches. Each frame's pitch may have swayed a little."""
    floor = _floor_under(after.frame, _STEP)
    plans: tuple[Plan, Plan] = (
        plan_of(after.frame, floor, after.is_floor()),
        plan_of(before.frame, apply(from_pose(guess), floor), before.is_floor()),
    )
    here, there = matches(*plans, _MOST)
    if len(here) < fewest:
        return None
    rays, targets = optics.rays(after.frame.lens, plans[0].in_frame(here)), plans[1].in_frame(there)
    sds = np.append(np.sqrt(np.diag(prior)), [_SWAY_SD] * 2)

    def misses(corrections: Floats) -> Floats:
        *step, sway_after, sway_before = corrections * sds
        first = from_pose(Pose(*np.add(guess, step))) @ _swayed(after.frame, sway_after)
        directions = rays @ first[:3, :3].T
        spots = first[:3, 3] - directions * first[2, 3] / directions[:, 2:]
        seen = apply(inverse(_swayed(before.frame, sway_before)), spots)
        return np.asarray(optics.project(before.frame.lens, seen) - targets)

    def errors(corrections: Floats) -> Floats:
        return np.append(misses(corrections) / _PIXEL_SD, corrections)

    fit = least_squares(errors, np.zeros(5), loss="cauchy", f_scale=1.5, max_nfev=12, xtol=1e-3)
    inliers = (np.linalg.norm(misses(fit.x), axis=1) < _INLIER_PIXELS).sum()
    contradicts_wheels = np.abs(fit.x).max() > _MAX_SURPRISE
    if inliers < max(_SLIP_MATCHES if contradicts_wheels else fewest, _INLIER_SHARE * len(here)):
        return None
    aside = np.array([-guess.y, guess.x, 0]) * _YAW_SD
    covariance = (np.linalg.pinv(fit.jac.T @ fit.jac) * np.outer(sds, sds))[:3, :3]
    return Pose(*np.add(guess, fit.x[:3] * sds[:3]).tolist()), 2 * covariance + np.outer(
        aside, aside
    ) + np.diag(_LEAST_SDS**2)


def _swayed(frame: Frame, angle: float) -> Floats:
    return np.asarray(frame.base_from_camera @ transform((0, 0, 0), roll=angle))
