"""Calibrates the front camera against the wrist camera, from tags that both see at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from robocsl.arrays import Floats
from robocsl.config.cameras import FRONT
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.robot.cameras import lens as optics
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_camera
from robocsl.robot.kinematics.transforms import apply, inverse
from robocsl.robot.robot import Calibration

_TURNS, _TURN_SD = ("pitch", "yaw", "roll"), 1.5 * DEGREE
_ZOOM_SDS = {True: 0.005, False: 0.15}  # By whether the lens has been calibrated.
_PLACE_SD, _SHAPE_SD = 5.0, 1.0  # Pixels. The wrist places a tag less well than it measures it.


def aligned(
    spec: RobotSpec, start: Calibration, pairs: Sequence[tuple[Floats, Floats]]
) -> Calibration:
    """Each pair is a tag's corners in the base's frame, and their pixels in the front camera."""
    corners, pixels = map(np.array, zip(*pairs, strict=True))
    sds = np.array([_TURN_SD] * 3 + [_ZOOM_SDS[spec.cameras[FRONT].lens is not None]])

    def corrected(corrections: Floats) -> Calibration:
        *turns, zoom = (corrections * sds).tolist()
        mount, lens = start.mounts[FRONT], start.lenses[FRONT]
        turned = {key: getattr(mount, key) + turn for key, turn in zip(_TURNS, turns, strict=True)}
        zoomed = {"focal_length": lens.focal_length * np.exp(zoom)}
        return replace(
            start,
            mounts={**start.mounts, FRONT: mount.model_copy(update=turned)},
            lenses={**start.lenses, FRONT: lens.model_copy(update=zoomed)},
        )

    def errors(corrections: Floats) -> Floats:
        trial = corrected(corrections)
        camera = base_from_camera(spec.arm, Joints(0, 0, 0, 0, 0), trial.mounts[FRONT])
        misses = optics.project(trial.lenses[FRONT], apply(inverse(camera), corners)) - pixels
        shift = misses.mean(axis=1, keepdims=True)
        parts = shift / _PLACE_SD, (misses - shift) / _SHAPE_SD, corrections
        return np.concatenate([part.ravel() for part in parts])

    return corrected(least_squares(errors, np.zeros(4), loss="soft_l1").x)
