"""Finds what hangs over the floor, lower than the arm, by plane-sweep stereo (Collins 1996).

The front camera looks up at a shelf's edge, which climbs the picture as the robot drives at it,
faster than the wall behind. The earlier of two frames is warped as if all lay at one distance. The
distance at which an edge then matches the later frame is that edge's own.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from robocsl.arrays import Bools, Floats
from robocsl.perception.camera.segmentation import Map
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, from_pose

SECONDS = 0.015
"""Measured, for one pair."""

_SLOPE = 0.006  # From one pixel to the next, in a view that is level and free of distortion.
_UP, _LEFT = np.mgrid[0.08:0.85:_SLOPE, -0.72:0.72:_SLOPE]
_RAYS = np.dstack([np.ones_like(_UP), _LEFT, _UP])
_RAY_FROM_PIXEL = np.array([[0, 0, 1], [_SLOPE, 0, _LEFT[0, 0]], [0, _SLOPE, _UP[0, 0]]])
_DISTANCES = 1 / np.linspace(1 / 0.25, 1 / 6, 40)
_WINDOW, _EDGE = (25, 11), 1.4  # Pixels; and grey levels a pixel.
_LEVEL = 1.5
_MATCH, _LEAD, _RIVALS_APART = 5.0, 2.0, 5  # Grey levels; a ratio of costs; and distances tried.
_LEAST_STEP, _MOST_TURN = 0.12, 0.5
_HEIGHTS, _FARTHEST = (0.18, 0.52), 1.1
_CLUSTER, _FEWEST, _MANY = 0.05, 12, 40  # Metres; and pixels in it.
_BEYOND = np.array([0.0, 0.06, 0.12])  # Floor must show so far behind an edge, or it is a wall's.
_WATCHED = np.mgrid[0.75:1.1:0.035, -0.25:0.25:0.035].reshape(2, -1).T
_NOT_FOUND = -0.2


@dataclass(frozen=True, eq=False)
class LevelView:
    """A frame in grey, resampled on `_RAYS`."""

    grey: Map
    is_seen: Bools
    origin: Floats
    odometry: Pose

    @classmethod
    def of(cls, frame: Frame) -> "LevelView":
        origin = frame.base_from_camera[:3, 3]
        pixels = frame.pixels_of(origin + _RAYS).astype(np.float32)
        grey = cv2.blur(cv2.cvtColor(frame.picture, cv2.COLOR_RGB2GRAY).astype(np.float32), (4, 4))
        level = np.asarray(cv2.remap(grey, pixels[..., 0], pixels[..., 1], cv2.INTER_LINEAR))
        return cls(level, frame.contains(pixels.astype(float), 3), origin, frame.odometry)


def edges_above(before: LevelView, after: LevelView, step: Pose) -> Floats | None:
    """Points on edges at the arm's height, in the later base's frame. `step` leads to that."""
    if step.x < _LEAST_STEP or abs(step.heading) > _MOST_TURN:
        return None
    moved = from_pose(step)
    shift = apply(moved, after.origin) - before.origin
    source, size = np.where(before.is_seen, before.grey, 1e3), after.grey.shape[::-1]
    target, costs = np.where(after.is_seen, after.grey, -1e3), []
    upward, sideways = np.abs(np.gradient(after.grey))
    is_edge = upward > np.maximum(_EDGE, _LEVEL * sideways)  # a slight turn shifts the others
    for distance in _DISTANCES:
        rays = moved[:3, :3] + np.outer(shift / distance, [1, 0, 0])
        homography = np.linalg.solve(_RAY_FROM_PIXEL, rays @ _RAY_FROM_PIXEL)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = cv2.warpPerspective(source, homography, size, flags=flags, borderValue=[1e3])
        costs.append(cv2.blur(cv2.absdiff(warped, target), _WINDOW)[is_edge])
    best, least = np.argmin(costs, axis=0), np.min(costs, axis=0)
    is_rival = np.abs(np.arange(len(costs))[:, None] - best) >= _RIVALS_APART
    is_sure = (least < _MATCH) & (np.where(is_rival, costs, np.inf).min(axis=0) > _LEAD * least)
    points = (after.origin + _RAYS[is_edge] * _DISTANCES[best, None])[is_sure]
    is_low = (points[:, 2] > _HEIGHTS[0]) & (points[:, 2] < _HEIGHTS[1])
    return np.asarray(points[is_low & (points[:, 0] < _FARTHEST)])


def overhangs(edges: Floats, wrist: SegmentedFrame) -> Floats:
    """Rows of x, y and trust: for the edges that have floor beneath, and against where none is."""
    places, counts = np.unique(np.round(edges[:, :2] / _CLUSTER), axis=0, return_counts=True)
    places = places * _CLUSTER
    away = places / np.linalg.norm(places, axis=1, keepdims=True)
    spots = np.pad(places[:, None] + away[:, None] * _BEYOND[:, None], ((0, 0), (0, 0), (0, 1)))
    pixels = wrist.frame.pixels_of(spots)
    is_seen = wrist.frame.contains(pixels)
    x, y = np.moveaxis(pixels.astype(int) * is_seen[..., None], -1, 0)
    is_hanging = (is_seen & wrist.is_floor()[y, x]).all(axis=1) & (counts >= _FEWEST)
    spots[..., 2] = np.interp(counts, [_FEWEST, _MANY], [0.55, 1.2])[:, None]
    watched = np.pad(_WATCHED, ((0, 0), (0, 1)), constant_values=_NOT_FOUND)
    return np.vstack([*spots[is_hanging], watched])
