"""The lines along which the jaw could close on an object, and the chance that each would hold.

The hand comes down from above. The chance is a logistic regression on the shape of the hull where
the fingers would meet it. `python -m tools.household.grips` fits the weights, by trying
grasps in MuJoCo.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.cameras import WRIST
from robocsl.config.robot import RobotSpec
from robocsl.perception.camera.hull import VOXEL, Hull

SIDE_ROOM = 0.012
"""Half the width of the room that a finger needs."""
WEIGHTS = {
    "constant": 3.94,
    "fixed_slant": 0.03,
    "moving_slant": -1.57,
    "taper": -1.13,
    "bulge": -1.11,
    "ends_here": 0.08,
    "off_centre": -0.45,
    "off_middle": -2.09,
    "width": -0.31,
    "too_wide": -0.93,
    "gaps": 0.15,
    "shallow": -1.09,
    "tip_height": -0.85,
    "raised": -0.49,
    "tilt": -0.94,
    "moving_finger_low": -0.30,
    "moving_finger_low_if_wide": -0.35,
}

_DIRECTIONS = np.arange(18) * np.pi / 18
_OFFSETS = np.arange(-9, 10) * 0.006
_PAD, _LEAST_GAP = 0.005, 0.002
_PALM_ROOM, _CAMERA_ROOM, _PALM_GAP = 0.028, 0.022, 0.005
_LOWEST_TIP, _RAISES = 0.0, (0.0, 0.012)
_ROWS = np.arange(-3, 4) * VOXEL  # Beside a line, where the outline's slope is measured.


@dataclass(frozen=True, eq=False)
class Line:
    """A line across the object, in the base's frame."""

    middle: tuple[float, float]
    from_centroid: tuple[float, float]
    direction: float
    """From the fixed finger to the moving one."""
    width: float
    tip_height: float
    top: float
    """Of whatever lies under the hand."""
    shape: dict[str, float]
    """The features that do not depend on the hand's tilt. Lengths are in units of 20 mm."""


def features(line: Line, tilt: float) -> dict[str, float]:
    low = -math.cos(line.direction) * tilt  # a tilt lowers the finger that is nearer the robot
    wide = low * line.width / 0.06
    return line.shape | {"tilt": tilt, "moving_finger_low": low, "moving_finger_low_if_wide": wide}


def log_odds(line: Line, tilt: float) -> float:
    return sum(WEIGHTS[name] * value for name, value in features(line, tilt).items())


def narrowest(hull: Hull) -> float:
    return min(float(np.ptp(turned(hull.columns, a)[:, 0])) for a in _DIRECTIONS) + VOXEL


def turned(columns: Floats, direction: float) -> Floats:
    """Each column's place along a line in this direction, its place across it, and its height."""
    cos, sin = math.cos(direction), math.sin(direction)
    return np.asarray(columns @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]))


def grip_lines(spec: RobotSpec, hull: Hull) -> Iterator[Line]:
    gripper, camera, centre = spec.gripper, spec.cameras[WRIST].mount, hull.centre
    for direction in [*_DIRECTIONS, *(_DIRECTIONS - np.pi)]:
        along, across, heights = turned(hull.columns - np.append(centre, 0), direction).T
        for offset in _OFFSETS[(across.min() < _OFFSETS) & (across.max() > _OFFSETS)].tolist():
            aside = across - offset
            top = heights[np.abs(aside) < _PALM_ROOM].max(initial=0)
            under_camera = heights[np.abs(aside + camera.up) < _CAMERA_ROOM].max(initial=0)
            lowest = max(
                top + _PALM_GAP - gripper.finger_length,
                under_camera - (gripper.tip - camera.ahead),
                _LOWEST_TIP,
            )
            for raised in _RAISES:
                is_near = (heights > lowest + raised) & (np.abs(aside) < _ROWS[-1] + VOXEL / 2)
                strip = np.column_stack([along, aside, heights - lowest - raised])[is_near]
                if (found := _shape(spec, strip)) is not None:
                    middle, width, shape = found
                    shape |= {
                        "off_centre": abs(offset) / 0.02,
                        "off_middle": abs(middle) / 0.02,
                        "tip_height": (lowest + raised) / 0.02,
                        "raised": raised / 0.02,
                    }
                    x, y, _ = turned(np.array([middle, offset, 0]), -direction).tolist()
                    place = centre[0] + x, centre[1] + y
                    yield Line(place, (x, y), direction, width, lowest + raised, top, shape)


def _shape(spec: RobotSpec, strip: Floats) -> tuple[float, float, dict[str, float]] | None:
    """The middle, the width and the features of the columns by a line, unless the jaw cannot fit.

    Each column is its place along the line, its place beside it, and its top above the tips.
    """
    pad = strip[np.abs(strip[:, 1]) < _PAD]
    if len(pad) < 3:
        return None
    room = strip[np.abs(strip[:, 1]) < SIDE_ROOM, 0]
    low, high = room.min() - VOXEL / 2, room.max() + VOXEL / 2
    if high - low > spec.gripper.opening - 2 * _LEAST_GAP:
        return None
    first, last = pad[:, 0].min(), pad[:, 0].max()
    is_in_row = np.abs(strip[:, 1] - _ROWS[:, None]) <= VOXEL * 0.75
    has_row = is_in_row.any(axis=1)
    near, far = (
        f(np.where(is_in_row, strip[:, 0], v), axis=1)[has_row]
        for f, v in ((np.min, 1), (np.max, -1))
    )
    rows = _ROWS[has_row] - _ROWS[has_row].mean()
    fixed, moving = (math.atan(rows @ edge / (rows @ rows + 1e-9)) for edge in (near, far))
    bite = min(pad[np.abs(pad[:, 0] - end) < 2 * VOXEL, 2].max() for end in (first, last))
    width = last - first + VOXEL
    shape = {
        "constant": 1.0,
        "fixed_slant": abs(fixed),
        "moving_slant": abs(moving),
        "taper": abs(fixed - moving),
        "bulge": (high - low - width) / 0.02,
        "ends_here": 1 - has_row.mean(),
        "width": width / 0.02,
        "too_wide": (max(high - low - 0.055, 0) / 0.02) ** 2,
        "gaps": max(1 - len(pad) * VOXEL**2 / (2 * _PAD * width), 0),
        "shallow": max(0.03 - bite, 0) / 0.02,
    }
    return (low + high) / 2, high - low, shape
