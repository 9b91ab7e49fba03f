"""Geometry on a floor's cells. A box is an x, a y, a greater x and a greater y."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from robocsl.arrays import Bools, Floats, Ints
from robocsl.robot.kinematics.frames import Pose

ROBOT_RADIUS = 0.18
_MAY_CUT_OFF = 0.3  # Square metres of floor that something new may put out of the robot's reach.


@dataclass(frozen=True)
class Grid:
    """Rows run along the y axis of `origin`, and columns along its x. Boxes are in that frame."""

    origin: Pose
    resolution: float
    shape: tuple[int, int]

    def local(self, points: ArrayLike) -> Floats:
        return np.asarray((np.asarray(points) - self.origin[:2]) @ rotation(self.origin.heading))

    def in_world(self, local: ArrayLike) -> Floats:
        return np.asarray(np.asarray(local) @ rotation(self.origin.heading).T + self.origin[:2])

    def centres(self, mask: Bools) -> Floats:
        return self.in_world((np.argwhere(mask)[:, ::-1] + 0.5) * self.resolution)

    def index(self, points: ArrayLike) -> tuple[Ints, Ints]:
        """The row and column of the cell nearest to each point."""
        cells = np.floor(self.local(points) / self.resolution).astype(int)
        rows, columns = self.shape
        return np.clip(cells[..., 1], 0, rows - 1), np.clip(cells[..., 0], 0, columns - 1)

    def cells(self, metres: float) -> int:
        return max(round(metres / self.resolution), 1)

    def covered(self, boxes: Floats) -> Bools:
        mask = np.zeros(self.shape, bool)
        for left, low, right, high in np.rint(boxes / self.resolution).astype(int).clip(0):
            mask[low:high, left:right] = True
        return mask

    def inside(self, corners: Floats) -> Bools:
        """The cells that a convex polygon in the world touches."""
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillConvexPoly(mask, np.column_stack(self.index(corners)[::-1]).astype(np.int32), [1])
        return mask > 0

    def distances(self, mask: Bools) -> Floats:
        """From each cell's centre to the edge of the nearest cell in `mask`."""
        cells = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return np.asarray(np.maximum(cells.astype(float) - 0.5, 0) * self.resolution)

    def reachable(self, blocked: Bools, start: Pose | None = None) -> Bools:
        """Where the robot's centre can go from `start`, or else in the largest region."""
        has_room = self.distances(blocked) >= ROBOT_RADIUS
        regions, count = ndimage.label(has_room)
        if not count:
            return has_room
        if start is None:
            return np.asarray(regions == np.bincount(regions[has_room]).argmax())
        nearest = np.hypot(*(self.centres(has_room) - start[:2]).T).argmin()
        return np.asarray(regions == regions[has_room][nearest])

    def cuts_off(self, added: Bools, reachable: Bools) -> bool:
        """Whether a new obstacle would close the way to some of the floor."""
        left = reachable & (self.distances(added) >= ROBOT_RADIUS)
        sizes = np.bincount(ndimage.label(left)[0][left], minlength=1)
        return not sizes.any() or (sizes.sum() - sizes.max()) * self.resolution**2 > _MAY_CUT_OFF

    def is_clear(self, blocked: Bools, start: ArrayLike, end: ArrayLike) -> bool:
        """Whether the straight line between two points meets no blocked cell."""
        ends = np.array([start, end], float)
        line = np.linspace(ends[0], ends[1], 2 * self.cells(math.dist(*ends)) + 1)
        return not blocked[self.index(line)].any()

    def boxes(self, mask: Bools) -> Floats:
        """Cover a mask with few boxes that do not overlap, each grown along x and then y."""
        left, found = np.pad(mask, (0, 1)), []
        for row in np.flatnonzero(mask.any(axis=1)):
            for start, end in np.flatnonzero(np.diff(left[row], prepend=False)).reshape(-1, 2):
                top = row + left[row:, start:end].all(axis=1).argmin()
                left[row:top, start:end] = False
                found.append((start, row, end, top))
        return np.asarray(np.reshape(found, (-1, 4)) * self.resolution)


def rotation(angle: float) -> Floats:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


def distances_to(boxes: Floats, points: Floats) -> Floats:
    """From each point to the nearest box, which is 0 inside one."""
    outside = np.maximum(boxes[:, :2] - points[:, None], points[:, None] - boxes[:, 2:]).clip(0)
    return np.asarray(np.sqrt((outside**2).sum(axis=2).min(axis=1, initial=np.inf)))


def corners_of(box: Floats) -> Floats:
    """Anticlockwise. Many boxes may be given at once."""
    return box.take([[0, 1], [2, 1], [2, 3], [0, 3]], axis=-1)
