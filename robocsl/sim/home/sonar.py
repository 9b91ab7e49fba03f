"""A wrist sonar in a simulated home. A face echoes if it is met squarely, and an edge always."""

import math

import numpy as np

from robocsl.config.hand import SonarSpec
from robocsl.sim.home.stage import Stage
from robocsl.sim.noise import Noise
from robocsl.sim.physics.simulation import cast
from robocsl.sim.scene.sonar import draw_beam, reported

_ACROSS = np.mgrid[-1:1:15j, -1:1:15j]
_EDGE = 0.4  # The change in the normal from one ray to the next.


def ping(stage: Stage, sonar: SonarSpec, noise: Noise) -> float | None:
    body = stage.data.body("sonar")
    beam = draw_beam(sonar, tuple(body.xpos), tuple(body.xmat[::3]), noise)
    rays = np.dstack([np.ones(_ACROSS.shape[1:]), *_ACROSS * math.tan(max(beam.half_angles))])
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    turned = rays.reshape(-1, 3) @ body.xmat.reshape(3, 3).T
    geoms, ranges, normals = cast(stage.model, stage.data, body.xpos, turned, sonar.max_range)
    is_square = -(normals * turned).sum(axis=1) > math.cos(sonar.glancing_limit)
    faces = normals.reshape(rays.shape)
    is_edge = np.zeros(rays.shape[:2], bool)
    for axis in (0, 1):
        is_edge |= np.linalg.norm(np.gradient(faces, axis=axis), axis=-1) > _EDGE
    is_in_beam = np.arccos(rays[..., 0].ravel()) < [beam.half_angle(each) for each in ranges]
    echoes = (geoms >= 0) & is_in_beam & (is_square | is_edge.ravel())
    return reported(sonar, float(ranges[echoes].min(initial=np.inf)), noise)
