"""Finds a round bin from a few pings at its near rim, without knowing how wide the beam is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.hand import SonarSpec
from robocsl.config.scene import Bin
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Range

_OFFSETS = np.sinh(np.linspace(-2, 2, 21)) / np.sinh(2)  # Closest together near the guess.
_SPAN = 2.2  # In the bin's radii, to each side.
_RIM = np.linspace(-0.65, 0.65, 32) * np.pi  # The far side is never the nearest.
_BEAMS = np.array([0.85, 1.05, 1.25])  # Of the nominal half angle.
_FLANK = 0.25  # On the rim's flank, an error in the beam's width costs this share of the rise.
_OUTLIER = 0.02  # The likelihood of a ping that fits nothing.
_MOST_OUTLIERS = 0.3  # As a share of the pings.


class Centres(NamedTuple):
    """Where the bin's centre may be, in the base's frame, and the chance of each."""

    points: Floats
    chances: Floats

    @property
    def mean(self) -> Pose:
        return Pose(*(self.chances @ self.points).tolist())

    def chance_within(self, place: Pose, distance: float) -> float:
        return float(self.chances[np.hypot(*(self.points - place[:2]).T) < distance].sum())


def locate_bin(sonar: SonarSpec, bin: Bin, guess: Pose, pings: Sequence[Range]) -> Centres | None:
    """None if no bin near the guess would have given these ranges."""
    steps = _SPAN * bin.radius * _OFFSETS
    centres = np.stack(np.meshgrid(steps + guess.x, steps + guess.y), axis=-1).reshape(-1, 2)
    areas = np.outer(*[np.gradient(steps)] * 2).ravel()
    toward = _RIM + math.atan2(-guess.y, -guess.x)
    rim = bin.radius * np.column_stack([np.cos(toward), np.sin(toward)])
    edges = np.vstack([np.insert(rim, 2, height, axis=1) for height in (bin.height, 0.0)])
    points = (np.pad(centres, ((0, 0), (0, 1)))[:, None] + edges).astype(np.float32)
    fits = np.array([_fit(sonar, ping, points) for ping in pings])
    likelihoods = np.prod(fits + _OUTLIER, axis=0)
    best = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    is_heard = [
        ping.range is not None and ping.range < 2 * math.hypot(*guess[:2]) for ping in pings
    ]
    is_fit = fits[:, *best] > _OUTLIER
    if 1 - is_fit.mean() > _MOST_OUTLIERS or (is_fit & is_heard).sum() < 2:
        return None
    chances = likelihoods.sum(axis=0) * areas
    return Centres(centres, chances / chances.sum())


def _fit(sonar: SonarSpec, ping: Range, points: Floats) -> Floats:
    """From 0 to 1, for each width of beam and each place of the bin."""
    level = math.cos(ping.pitch)
    axis = [level * math.cos(ping.yaw), level * math.sin(ping.yaw), math.sin(ping.pitch)]
    rays = points - np.array([ping.x, ping.y, ping.height], points.dtype)
    ranges = np.sqrt((rays**2).sum(axis=-1))
    cosines = rays @ np.array(axis, points.dtype) / ranges
    is_in_beam = cosines > np.cos(_BEAMS * sonar.half_angle)[:, None, None]
    # Past the foot of the beam, an echo is from the floor or beyond, and says as much as none.
    farthest = ping.height / math.sin(max(-ping.pitch - 2 * sonar.half_angle, 0.3))
    expected = np.minimum(np.where(is_in_beam, ranges, np.inf).min(axis=-1), farthest)
    rise = np.where(expected < farthest, expected - ranges.min(axis=-1), 0)
    sd = sonar.tolerance + _FLANK * rise
    return np.asarray(np.exp(-0.5 * ((min(ping.range or farthest, farthest) - expected) / sd) ** 2))
