"""Paints what a pinhole camera sees: convex objects on a mottled grey floor, before a grey wall.

Each pixel's ray is cut by the planes that bound an object, and the plane by which it enters gives
its shade (Lambert's law). There are no shadows or reflections, and the arm is not shown.
"""

import math
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from PIL.ImageColor import getrgb

from robocsl.arrays import Floats
from robocsl.config.scene import ObjectSpec
from robocsl.robot.kinematics.camera import CameraPose
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.scene.shapes import build_shape
from robocsl.sim.scene.things import Thing

WIDTH, HEIGHT = 320, 240

_GREY, _MOTTLE = 128.0, 14.0  # The background's mean and standard deviation, out of 255.
_FLOOR_PATCH, _WALL_PATCH = 0.03, 0.15  # Metres across one patch of the mottling.
_WALL_DISTANCE = 3.0  # Metres.
_AMBIENT = 0.65  # The share of the light that falls equally on all faces.
_TO_LAMP = np.array([-0.6, 0.48, 0.64])  # Behind the robot's left shoulder.


def paint(camera: CameraPose, base: Pose, bodies: Iterable[Thing]) -> Floats:
    """Return red, green and blue from 0 to 255. `camera` is in the frame of `base`."""
    origin, rays = np.array(camera.position), _rays(camera)
    frame = np.repeat(_background(origin, rays, base)[:, :, None], 3, axis=2)
    nearest = np.full((HEIGHT, WIDTH), np.inf)
    for body in bodies:
        spec, size, seen = body.spec, body.size, body.pose.seen_from(base)
        turn, centre = _about_z(seen.heading), np.array([seen.x, seen.y, 0.0])
        window = _window(camera, size * build_shape(spec).points[::7] @ turn.T + centre)
        normals, offsets = _planes(spec)
        normals = normals @ turn.T
        gaps = size * offsets - normals @ (origin - centre)
        depth, face = _entry(gaps, rays[window] @ normals.T)
        is_seen = depth < nearest[window]
        shade = _AMBIENT + (1 - _AMBIENT) * np.maximum(normals @ _TO_LAMP, 0)
        frame[window][is_seen] = shade[face[is_seen], None] * getrgb(spec.colour)
        nearest[window][is_seen] = depth[is_seen]
    return frame


@lru_cache(maxsize=8)
def _rays(camera: CameraPose) -> Floats:
    """Return each pixel's direction. It shares no code with the projection that reads a frame."""
    pixel = 2 * math.tan(camera.field_of_view / 2) / WIDTH
    left = pixel * ((WIDTH - 1) / 2 - np.arange(WIDTH))
    up = pixel * ((HEIGHT - 1) / 2 - np.arange(HEIGHT))[:, None]
    cos, sin = math.cos(camera.pitch), math.sin(camera.pitch)
    rays = np.stack(np.broadcast_arrays(cos - up * sin, left, sin + up * cos), axis=2)
    return np.asarray(rays @ _about_z(camera.yaw).T)


def _window(camera: CameraPose, points: Floats) -> tuple[slice, slice]:
    """Return the rows and columns that an object can cover, which saves cutting every ray."""
    columns, rows, depths = camera.project(points, WIDTH, HEIGHT)
    if depths.min() <= 0:  # some or all of it is behind the camera
        return (slice(None), slice(None)) if depths.max() > 0 else (slice(0), slice(0))
    margin = 3 + 0.1 * max(np.ptp(columns), np.ptp(rows))
    down, across = (
        slice(max(int(v.min() - margin), 0), max(int(v.max() + margin), 0)) for v in (rows, columns)
    )
    return down, across


@lru_cache(maxsize=64)
def _planes(spec: ObjectSpec) -> tuple[Floats, Floats]:
    """Return the outward normals n and offsets d of the planes n . x <= d that bound an object."""
    shape = build_shape(spec)
    normals = np.unique(shape.normals.reshape(-1, 3).round(4), axis=0)
    return normals, (shape.points @ normals.T).max(axis=0)


def _entry(gaps: Floats, slopes: Floats) -> tuple[Floats, np.ndarray]:
    """Return how far along each ray it enters the solid, or infinity, and by which plane."""
    crossings = gaps / np.where(slopes == 0, 1e-12, slopes)
    entering = np.where(slopes < 0, crossings, -np.inf)
    near, far = entering.max(axis=2), np.where(slopes < 0, np.inf, crossings).min(axis=2)
    return np.where((near > 0) & (near < far), near, np.inf), entering.argmax(axis=2)


def _background(origin: Floats, rays: Floats, base: Pose) -> Floats:
    to_floor = origin[2] / np.maximum(-rays[:, :, 2], 1e-9)
    is_floor = to_floor < _WALL_DISTANCE
    points = origin + np.minimum(to_floor, _WALL_DISTANCE)[:, :, None] * rays
    x, y, _ = np.moveaxis(points @ _about_z(base.heading).T, 2, 0)
    on_wall = np.moveaxis(points[:, :, 1:], 2, 0) / _WALL_PATCH
    patches = np.where(is_floor, np.array([x + base.x, y + base.y]) / _FLOOR_PATCH, on_wall)
    pattern = _pattern()
    rows, columns = np.floor(patches * len(pattern) / 32).astype(int) % len(pattern)
    return np.asarray(_GREY + _MOTTLE * pattern[rows, columns])


@cache
def _pattern() -> Floats:
    """Return a tile of smooth noise, 32 patches across, with a standard deviation of 1."""
    frequencies = np.fft.fftfreq(256, 1 / 256)
    keep = np.exp(-((np.hypot(frequencies, frequencies[:, None]) / 16) ** 2))
    noise = np.random.default_rng(0).standard_normal((256, 256))
    smooth = np.fft.ifft2(np.fft.fft2(noise) * keep).real
    return np.asarray(smooth / smooth.std())


def _about_z(angle: float) -> Floats:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
