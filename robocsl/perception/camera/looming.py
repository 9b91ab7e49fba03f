"""Notices a low table's edge from close by, where the front camera can no longer see it.

The wrist camera looks down past such an edge, which therefore hides the far floor as a wall would.
But as the robot drives on, it sweeps over the floor many times faster than any wall's foot.
"""

import numpy as np

from robocsl.arrays import Floats
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.robot.kinematics.transforms import apply, from_pose

_BEARINGS = np.radians(np.linspace(-16, 16, 17))
_RANGES = np.geomspace(0.35, 2.2, 60)  # Along the floor, from under the camera.
_LEAST_STEP, _MOST_TURN, _TURN_ERROR = 0.05, 0.35, 0.05
_HIDDEN_SHARE, _RUN = 0.2, 8  # Of its range, over which floor has vanished; and adjacent bearings.
_RAGGED, _SLANT = 0.04, 0.3  # Shares of its range, by which an edge may waver, and may recede.
_LOWEST, _FINGERTIP = 0.28, 0.07  # The height of an edge that matters; and ahead of the camera.
_ASIDE, _TRUST = 0.18, 3.5  # How far an edge that passes out of view is taken to go on.


def looming_edge(before: SegmentedFrame, after: SegmentedFrame) -> Floats | None:
    """Rows of x, y and trust, for the spots over which the edge may hang."""
    step = after.frame.odometry.seen_from(before.frame.odometry)
    if step.x < _LEAST_STEP or abs(step.heading) > _MOST_TURN:
        return None
    *under, height = after.frame.base_from_camera[:3, 3]
    rays = np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS), 0 * _BEARINGS])
    spots = [*under, 0] + rays[:, None] * _RANGES[:, None]
    is_floor, is_solid = _classes(after, spots)
    # An error in the turn must not shift the foot of a wall at the side onto floor.
    turns = (from_pose(step.turned(error)) for error in (-_TURN_ERROR, _TURN_ERROR))
    was_floor = np.all([_classes(before, apply(turn, spots))[0] for turn in turns], axis=0)
    last = len(_RANGES) - 1 - is_floor[:, ::-1].argmax(axis=1)
    ends = _RANGES[last]
    is_just_beyond = (ends[:, None] < _RANGES) & (ends[:, None] * (1 + _HIDDEN_SHARE) >= _RANGES)
    has_vanished = ((is_solid & was_floor) | ~is_just_beyond).all(axis=1)
    has_vanished &= is_floor.any(axis=1) & (ends * (1 + _HIDDEN_SHARE) < _RANGES[-1])
    if not _has_straight_run(has_vanished, 1 / ends):
        return None
    farthest = np.maximum(np.median(ends[has_vanished]) * (1 - _LOWEST / height), 2 * _FINGERTIP)
    side = _ASIDE * np.array([-1.0 * has_vanished[0], 1.0 * has_vanished[-1]]) + [-0.03, 0.04]
    x, y = np.mgrid[max(_FINGERTIP, farthest / 3) : farthest : 0.03, side[0] : side[1] : 0.03]
    return np.column_stack([x.ravel() + under[0], y.ravel() + under[1], np.full(x.size, _TRUST)])


def _classes(seen: SegmentedFrame, spots: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Which spots show as floor, and which as something else. The rest are out of sight."""
    pixels = seen.frame.pixels_of(spots)
    is_inside = seen.frame.contains(pixels)
    x, y = np.moveaxis(pixels.astype(int) * is_inside[..., None], -1, 0)
    is_seen, is_floor = is_inside & ~seen.is_hidden[y, x], seen.not_floor[y, x] < 0.5
    return is_seen & is_floor, is_seen & ~is_floor


def _has_straight_run(is_chosen: np.ndarray, nearness: Floats) -> bool:
    """A person's legs hide floor too, but are narrow and round."""
    for start in range(len(is_chosen) - _RUN + 1):
        if is_chosen[run := slice(start, start + _RUN)].all():
            line = np.polyval(np.polyfit(_BEARINGS[run], nearness[run], 1), _BEARINGS[run])
            is_straight = np.abs(line - nearness[run]).max() < _RAGGED * line.mean()
            if is_straight and np.ptp(line) < _SLANT * line.mean():
                return True
    return False
