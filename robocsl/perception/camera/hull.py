"""An object's visual hull (Laurentini 1994): the space that lies inside all its silhouettes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from scipy import ndimage

from robocsl.arrays import Floats
from robocsl.config.cameras import WRIST
from robocsl.perception.camera.floor import foot_pixels
from robocsl.perception.camera.silhouettes import SegmentedFrame

SECONDS = 0.05
"""Measured."""
VOXEL = 0.004

_HALF_WIDTH, _HEIGHT = 0.16, 0.22
_GHOST_HEIGHT = 0.035
_LEAST, _OCCUPIED = 0.01, 0.5  # No one view is trusted below the first probability.
_FRONT_SLACK = np.ones((13, 51), np.uint8)  # Pixels, since that camera is less well calibrated.
_WALL_FACE, _AGREEMENT = 16, 0.012  # Pixels above a foot; and metres.
_MIN_VOXELS, _MAX_OFFSET, _BRIDGED = 12, 0.09, 2


@dataclass(frozen=True, eq=False)
class Hull:
    """Columns that stand on the floor, as rows of x, y and height in the base's frame."""

    columns: Floats
    neighbours: Floats
    """The columns of other things nearby, which the hand must keep clear of."""
    walls: Floats
    """Likewise, the feet of whatever is fixed, and may be tall."""

    @property
    def centre(self) -> Floats:
        """The x and y of its centroid."""
        return np.asarray(np.average(self.columns[:, :2], axis=0, weights=self.columns[:, 2]))

    @property
    def height(self) -> float:
        return float(self.columns[:, 2].max())

    @property
    def length(self) -> float:
        return max(float(np.hypot(*np.ptp(self.columns[:, :2], axis=0))), self.height)


def carve(views: Sequence[SegmentedFrame], near: Floats) -> Hull | None:
    """The hull of the object nearest to this x and y, from frames taken with the base at rest."""
    across = np.arange(-_HALF_WIDTH, _HALF_WIDTH, VOXEL)
    axes = near[0] + across, near[1] + across, np.arange(VOXEL / 2, _HEIGHT, VOXEL)
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    is_solid = _inside(views, grid)
    tops = (is_solid * (grid[..., 2] + VOXEL / 2)).max(axis=2)
    regions, _ = ndimage.label(ndimage.binary_dilation(tops > 0, iterations=_BRIDGED))
    offsets = np.linalg.norm(grid[:, :, 0, :2] - near[:2], axis=-1)
    volumes = np.bincount(regions.ravel(), (is_solid.sum(axis=2) * (offsets < _MAX_OFFSET)).ravel())
    nearness = np.bincount(regions.ravel(), ((tops > 0) * np.exp(-offsets / 0.015)).ravel())
    if volumes[chosen := int(nearness.argmax())] < _MIN_VOXELS:
        return None
    is_object = (regions == chosen) & (tops > 0)
    columns = np.dstack([grid[:, :, 0, :2], tops]).astype(float)
    return Hull(columns[is_object & (tops > 0)], columns[~is_object & (tops > 0)], _walls(views))


def _walls(views: Sequence[SegmentedFrame]) -> Floats:
    """The feet of fixed things, where two views agree on them."""
    found = []
    for view in (view for view in views if view.frame.camera == WRIST):
        pixels = foot_pixels(view)
        x, y = pixels.astype(int).T
        above = np.maximum(y - _WALL_FACE, 0), x
        is_fixed = (view.not_floor[above] - view.loose[above] > 0.6) & view.frame.contains(
            pixels, 12
        )
        found.append(view.frame.floor_points(pixels[is_fixed]))
    agreed = [
        one[(np.linalg.norm(one[:, None] - other, axis=-1) < _AGREEMENT).any(axis=1)]
        for one, other in combinations(found, 2)
    ]
    return np.vstack([np.zeros((0, 3)), *agreed])


def _inside(views: Sequence[SegmentedFrame], grid: Floats) -> np.ndarray:
    """Whether the geometric mean of each voxel's probabilities is high, where it is seen."""
    points = grid.reshape(-1, 3)
    alive = np.arange(len(points))
    evidence, seen = np.zeros(len(points)), np.zeros(len(points), int)
    for view in sorted(views, key=lambda view: view.frame.camera != WRIST):
        image = view.loose
        if view.frame.camera != WRIST:  # it rules out the roof that views from above leave
            image = np.asarray(cv2.dilate(view.not_floor * (image > 0.1), _FRONT_SLACK), np.float32)
        chance, is_seen = _sampled(view, image, points[alive])
        evidence[alive] += is_seen * np.log(np.maximum(chance, _LEAST) / _OCCUPIED)
        seen[alive] += is_seen
        alive = alive[evidence[alive] > np.log(_OCCUPIED) * (len(views) - 1)]
    # High up, the cameras' own cones cross, and two views alone would leave a ghost there.
    needed = np.minimum(np.where(points[:, 2] < _GHOST_HEIGHT, 2, 4), len(views))
    return np.asarray((evidence > 0) & (seen >= needed)).reshape(grid.shape[:3])


def _sampled(view: SegmentedFrame, image: np.ndarray, points: Floats) -> tuple[Floats, np.ndarray]:
    pixels = view.frame.pixels_of(points)
    is_seen = view.frame.contains(pixels)
    x, y = np.moveaxis(np.rint(pixels).astype(int) * is_seen[..., None], -1, 0)
    return image[y, x], is_seen & ~view.is_hidden[y, x]
