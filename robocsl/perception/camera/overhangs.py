"""Finds what hangs over the floor, lower than the arm, by motion parallax.

The lower edge of a bench hides floor far behind it, so it seems to be the foot of something there.
But it does not stay put. An edge at height h and distance d, seen from height H, seems to stand at
k d, where k = H / (H - h). After a step b toward it, it seems k b nearer, where a real foot would
be b nearer. Two frames therefore give k, and with it d.
"""

import numpy as np

from robocsl.arrays import Floats
from robocsl.perception.camera.floor import foot_pixels
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.robot.kinematics.transforms import apply, from_pose, inverse

_HEIGHTS = np.arange(0.1, 0.425, 0.0125)
_LEAST_STEP, _LEAST_APPROACH = 0.1, 0.55  # Metres; and the cosine between the step and the ray.
_FARTHEST = 1.0
_RUN = 9  # Neighbouring edge pixels that must agree, which is about a tenth of the frame's width.
_AGREEMENT, _LEAST_PARALLAX = 0.06, 14.0  # Metres; and pixels, by which a real foot is ruled out.
_DEPTHS = np.array([0.0, 0.05, 0.1])  # Behind its edge, it is taken to go on at least so far.
_FOUND, _NOT_FOUND = 1.0, -0.25  # Twice found is needed, since a walker's legs show parallax too.
_WATCHED = np.mgrid[0.25:1.0:0.035, -0.25:0.25:0.035].reshape(2, -1).T  # Along and across the step.
_FACE = np.arange(6, 36, 6)  # Pixels above an edge, which must all be fixed and solid.


def overhangs(before: SegmentedFrame, after: SegmentedFrame) -> Floats:
    """Rows of x, y and trust, in the later frame's base."""
    step = from_pose(after.frame.odometry.seen_from(before.frame.odometry))
    camera = after.frame.base_from_camera[:3, 3]
    moved = (camera - apply(inverse(step), before.frame.base_from_camera[:3, 3]))[:2]
    pixels = foot_pixels(after)
    x, y = pixels.astype(int).T
    face = np.maximum(y[:, None] - _FACE, 0), x[:, None]
    pixels = pixels[((after.not_floor[face] > 0.7) & (after.loose[face] < 0.3)).all(axis=1)]
    if np.hypot(*moved) < _LEAST_STEP or len(pixels) < _RUN:
        return np.zeros((0, 3))
    # Each edge pixel is tried at every height, from the floor up, in the other frame.
    points = np.stack([after.frame.floor_points(pixels, h) for h in (0.0, *_HEIGHTS)], axis=1)
    seen = before.frame.pixels_of(np.nan_to_num(apply(step, points), nan=-9))
    is_seen = before.frame.contains(seen)
    x, y = np.moveaxis(seen.astype(int) * is_seen[..., None], -1, 0)
    is_open = is_seen & before.is_floor()[y, x]
    is_solid = is_seen & ~is_open & ~before.is_hidden[y, x]
    # It was floor where a foot should have been, and it stays floor up to the edge's own height.
    first = (~is_open).argmax(axis=1)
    rows = np.arange(len(pixels))
    found, rays = points[rows, first], points[:, 1, :2] - camera[:2]
    approach = rays @ moved / (np.hypot(*rays.T) * np.hypot(*moved))
    parallax = np.hypot(*(seen[rows, first] - seen[:, 0]).T)
    is_edge = (first > 1) & is_solid[rows, first] & (parallax > _LEAST_PARALLAX)
    is_edge &= (approach > _LEAST_APPROACH) & (np.hypot(*(found - camera)[:, :2].T) < _FARTHEST)
    edges = found[is_edge]
    near = np.linalg.norm(edges[:, None] - edges, axis=-1) < _AGREEMENT
    level = np.abs(edges[:, None, 2] - edges[:, 2]) < _AGREEMENT / 3
    edges = edges[(near & level).sum(axis=1) >= _RUN]
    away = (edges - camera) * [1, 1, 0]
    away /= np.linalg.norm(away, axis=1, keepdims=True)
    spots = (edges[:, None] + away[:, None] * _DEPTHS[:, None]).reshape(-1, 3)
    spots[:, 2] = _FOUND
    ahead = camera[:2] + _WATCHED @ np.array([moved, moved[::-1] * [-1, 1]]) / np.hypot(*moved)
    is_watched = after.frame.contains(after.frame.pixels_of(np.pad(ahead, ((0, 0), (0, 1)))))
    return np.vstack(
        [spots, np.pad(ahead[is_watched], ((0, 0), (0, 1)), constant_values=_NOT_FOUND)]
    )
