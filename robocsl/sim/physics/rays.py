"""Casts rays into a MuJoCo model."""

import mujoco
import numpy as np

from robocsl.arrays import Floats


def cast(
    model: mujoco.MjModel, data: mujoco.MjData, origin: Floats, rays: Floats, cutoff: float
) -> tuple[np.ndarray, Floats, Floats]:
    """Return the visible geom that each unit ray meets, or -1, with its range and its normal."""
    geoms, ranges, normals = np.zeros(len(rays), np.int32), np.zeros(len(rays)), np.zeros(rays.size)
    visible = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    mujoco.mj_multiRay(
        model,
        data,
        origin,
        rays.ravel(),
        visible,
        True,
        -1,
        geoms,
        ranges,
        normals,
        len(rays),
        cutoff,
    )
    return geoms, ranges, normals.reshape(-1, 3)
