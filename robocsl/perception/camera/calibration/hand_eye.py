"""Calibrates the wrist camera and the joints' zeros from pictures of the floor.

With the base at rest, a spot of the floor must appear in every frame where the arm's geometry says
that it should. This is a bundle adjustment (Triggs et al. 2000): it minimises the robust sum of
reprojection errors between matched spots, plus each correction's square over its prior variance.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.cameras import WRIST, CameraMount
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.perception.camera.floor_matches import matches, plan_of
from robocsl.perception.camera.own_body import base_mask, finger_mask
from robocsl.robot.cameras import lens as optics
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_camera
from robocsl.robot.kinematics.transforms import transform
from robocsl.robot.robot import Calibration

SECONDS = 1.9
"""Measured, for ten frames."""

_MOUNT = ("ahead", "left", "up", "pitch", "yaw", "roll")
_MOUNT_SDS = [0.003] * 3 + [1.5 * DEGREE] * 3
_JOINT_SDS = [1.2 * DEGREE] * 3  # The shoulder, the elbow and the wrist's pitch.
_LENS_SDS = {True: [0.005, 0.005], False: [0.15, 0.1]}
"""Of the focal length's share and of k1, by whether the lens has been calibrated."""
_SWAY_SD = 0.5 * DEGREE
_PIXEL_SD = 2.0
_STEPS = 0.004, 0.003, 0.002, 0.0015  # Metres a pixel, in each round of matching.
_AREA = (0.15, 0.6), (-0.25, 0.25)
_MATCHES_A_PAIR, _MIN_INLIERS, _MIN_INLIER_SHARE, _INLIER_PIXELS = 25, 60, 0.8, 3.0
_GUESSES = 6


class _Matches(NamedTuple):
    """For each match, the two frames' numbers and the pixel in each."""

    frames: np.ndarray
    pixels: Floats


def calibrate(spec: RobotSpec, start: Calibration, frames: Sequence[Frame]) -> Calibration | None:
    """Improve on `start`, with which the frames were taken. None if the floor shows too little."""
    problem = _Adjustment(spec, start, frames)
    guesses = np.zeros((1 + _GUESSES, len(problem.sds)))
    shared = len(problem.sds) - len(frames)  # the rest are each frame's sway
    guesses[1:, :shared] = np.random.default_rng(0).standard_normal(guesses[1:].shape)[:, :shared]
    # Tiles match one tile out, and then the frames disagree. Another first guess avoids that.
    for guess in guesses:
        if (corrections := _fitted(problem, guess)) is not None:
            return problem.corrected(corrections)[0]
    return None


def _fitted(problem: "_Adjustment", corrections: Floats) -> Floats | None:
    for step in _STEPS:
        found = problem.match(corrections, step)
        if len(found.frames) < _MIN_INLIERS / 4:
            continue
        scale = step / _STEPS[-1]
        corrections = least_squares(problem.errors, corrections, args=(found, scale), max_nfev=15).x
    is_inlier = np.linalg.norm(problem.misses(corrections, found), axis=1) < _INLIER_PIXELS
    is_supported = is_inlier.sum() >= max(_MIN_INLIERS, _MIN_INLIER_SHARE * len(is_inlier))
    return corrections if is_supported else None


class _Adjustment:
    """The corrections are in units of their prior standard deviations."""

    def __init__(self, spec: RobotSpec, start: Calibration, frames: Sequence[Frame]) -> None:
        self._spec, self._start, self._frames = spec, start, frames
        lens_sds = _LENS_SDS[spec.cameras[WRIST].lens is not None]
        self.sds = np.array(_MOUNT_SDS + _JOINT_SDS + lens_sds + [_SWAY_SD] * len(frames))
        self._is_floor = [~(finger_mask(spec, frame) | base_mask(spec, frame)) for frame in frames]

    def corrected(self, corrections: Floats) -> tuple[Calibration, list[Frame]]:
        start = self._start
        shifts, joints, (zoom, k1), sways = np.split(corrections * self.sds, [6, 9, 11])
        mount, lens = start.mounts[WRIST], start.lenses[WRIST]
        moved = {key: getattr(mount, key) + s for key, s in zip(_MOUNT, shifts, strict=True)}
        mount = CameraMount.model_construct(link=mount.link, **moved)
        distortion = lens.distortion[0] + k1, lens.distortion[1]
        zoomed = lens.focal_length * np.exp(zoom)
        lens = lens.model_copy(update={"focal_length": zoomed, "distortion": distortion})
        offsets = np.pad(joints, 1)
        frames = []
        for frame, sway in zip(self._frames, sways, strict=True):
            placed = base_from_camera(self._spec.arm, Joints(*(frame.joints + offsets)), mount)
            swayed = placed @ transform((0, 0, 0), roll=sway)
            frames.append(replace(frame, lens=lens, base_from_camera=swayed))
        calibration = Calibration(
            {**start.lenses, WRIST: lens},
            {**start.mounts, WRIST: mount},
            Joints(*(start.joint_offsets + offsets).tolist()),
        )
        return calibration, frames

    def match(self, corrections: Floats, step: float) -> _Matches:
        x, y = np.meshgrid(*(np.arange(*extent, step) for extent in _AREA))
        floor, frames = np.stack([x, y, 0 * x], axis=-1), self.corrected(corrections)[1]
        plans = [plan_of(f, floor, mask) for f, mask in zip(frames, self._is_floor, strict=True)]
        numbers, pixels = [], [np.zeros((0, 2, 2))]
        for i, j in combinations(range(len(plans)), 2):
            here, there = matches(plans[i], plans[j], _MATCHES_A_PAIR)
            if len(here):
                numbers += [(i, j)] * len(here)
                pixels.append(np.stack([plans[i].in_frame(here), plans[j].in_frame(there)], axis=1))
        return _Matches(np.array(numbers, int).reshape(-1, 2), np.vstack(pixels))

    def misses(self, corrections: Floats, found: _Matches) -> Floats:
        """In pixels: where each spot of the first frame falls in the second, less where it is."""
        frames = self.corrected(corrections)[1]
        poses = np.array([frame.base_from_camera for frame in frames])
        first, second, lens = poses[found.frames[:, 0]], poses[found.frames[:, 1]], frames[0].lens
        rays = np.einsum("nij,nj->ni", first[:, :3, :3], optics.rays(lens, found.pixels[:, 0]))
        spots = first[:, :3, 3] - rays * (first[:, 2, 3] / rays[:, 2])[:, None]
        seen = np.einsum("nji,nj->ni", second[:, :3, :3], spots - second[:, :3, 3])
        return np.asarray(optics.project(lens, seen) - found.pixels[:, 1])

    def errors(self, corrections: Floats, found: _Matches, scale: float) -> Floats:
        """Their squares sum to Cauchy's loss on the matches, plus the prior's."""
        misses = self.misses(corrections, found) / (_PIXEL_SD * scale)
        squared = (misses**2).sum(axis=1, keepdims=True) + 1e-12
        return np.concatenate(
            [(misses * np.sqrt(np.log1p(squared) / squared)).ravel(), corrections]
        )
