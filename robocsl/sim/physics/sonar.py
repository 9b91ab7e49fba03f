"""The wrist sonar in MuJoCo. A face echoes if it is met squarely, and an edge always."""

import math
from collections.abc import Sequence

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.hand import SonarSpec
from robocsl.sim.noise import Noise
from robocsl.sim.physics import so101
from robocsl.sim.physics.engine import Engine
from robocsl.sim.physics.rays import cast
from robocsl.sim.scene.sonar import draw_beam, reported
from robocsl.sim.scene.surroundings import Surroundings
from robocsl.sim.scene.things import Thing

_ACROSS = np.mgrid[-1:1:15j, -1:1:15j]
_EDGE = 0.4  # The change in the normal from one ray to the next.
_OWN_ECHO_RANGE = 0.3  # Metres within which the beam may meet the robot itself.
_RIM_RAYS = 16


def beam_of(engine: Engine) -> tuple[Floats, Floats]:
    """The sonar's position and direction."""
    sonar = engine.data.body("sonar")
    return sonar.xpos, sonar.xmat[::3]


def ping_meshes(engine: Engine, sonar: SonarSpec, noise: Noise) -> float | None:
    """By a bundle of rays, since a home's things have no simple shapes."""
    body = engine.data.body("sonar")
    beam = draw_beam(sonar, tuple(body.xpos), tuple(body.xmat[::3]), noise)
    rays = np.dstack([np.ones(_ACROSS.shape[1:]), *_ACROSS * math.tan(max(beam.half_angles))])
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    turned = rays.reshape(-1, 3) @ body.xmat.reshape(3, 3).T
    geoms, ranges, normals = cast(engine.model, engine.data, body.xpos, turned, sonar.max_range)
    is_square = -(normals * turned).sum(axis=1) > math.cos(sonar.glancing_limit)
    faces = normals.reshape(rays.shape)
    is_edge = np.zeros(rays.shape[:2], bool)
    for axis in (0, 1):
        is_edge |= np.linalg.norm(np.gradient(faces, axis=axis), axis=-1) > _EDGE
    is_in_beam = np.arccos(rays[..., 0].ravel()) < [beam.half_angle(each) for each in ranges]
    echoes = (geoms >= 0) & is_in_beam & (is_square | is_edge.ravel())
    return reported(sonar, float(ranges[echoes].min(initial=np.inf)), noise)


def ping_scene(
    engine: Engine, world: Surroundings, sonar: SonarSpec, things: Sequence[Thing]
) -> float | None:
    """By the scene's finer model, from MuJoCo's poses. `things` are in the engine's order."""
    origin, axis = beam_of(engine)
    beam = world.beam(tuple(origin), tuple(axis))
    ranges = [world.fixed_echo(beam), _own_echo(engine, beam.half_angle(0))]
    for body, thing in zip(engine.objects, things, strict=False):
        rotation = body.xmat.reshape(3, 3)
        own_origin, own_axis = tuple((origin - body.xpos) @ rotation), tuple(axis @ rotation)
        ranges.append(thing.own_echo(sonar, beam._replace(origin=own_origin, axis=own_axis)))
    return world.reported(float(min(ranges)))


def _own_echo(engine: Engine, half_angle: float) -> float:
    """The range of the nearest part of the hand in the beam, or infinity."""
    model, sonar = engine.model, engine.data.body("sonar")
    rim = np.exp(2j * np.pi * np.arange(_RIM_RAYS) / _RIM_RAYS) * np.tan(half_angle)
    across = np.concatenate([[0], rim / 2, rim])
    rays = np.column_stack([np.ones(len(across)), across.real, across.imag])
    rays = rays / np.linalg.norm(rays, axis=1, keepdims=True) @ sonar.xmat.reshape(3, 3).T
    geoms, ranges, _ = cast(model, engine.data, sonar.xpos, rays, _OWN_ECHO_RANGE)
    hand = [model.body(name).id for name in ("wrist", *so101.FINGER_BODIES)]
    is_hand = (geoms >= 0) & np.isin(model.geom_bodyid[geoms], hand)
    return float(ranges[is_hand].min(initial=np.inf))
