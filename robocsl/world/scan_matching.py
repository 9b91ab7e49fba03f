"""Closes loops between tags, by correlative scan matching (Olson 2009) on the feet of obstacles.

Without it, the robot comes back to a room some 0.2 m out, and maps every wall twice.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from robocsl.arrays import Floats
from robocsl.config.units import DEGREE
from robocsl.perception.percepts import Measured
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import Grid, placed

_TRUSTED = 0.75
_RECENT, _OLD, _EVERY = 8, 25, 3  # Nodes: in a scan; since a visit; and between tries.
_SAME_ROOM = 1.6  # Metres, with nothing between. A wall's other side must not be matched.
_STEP, _HALF_SIDE, _BLUR = 0.025, 3.5, 0.04  # Of the likelihood field.
_SHIFTS, _TURNS = np.arange(-12, 13), np.arange(-6, 7) * 1.25 * DEGREE
_FEWEST, _FIT = 20, 0.45  # Points, a cell apart; and their mean likelihood.
_INDEPENDENT = 25  # A scan says as much as so many independent points.
_VAGUE = 0.35  # A spread of this share of the window's variance says nothing.
_LEAST_SDS = np.array([0.035, 0.035, 1.5 * DEGREE])


class ScanMatcher:
    def __init__(self, pose_of: Callable[[int], Pose]) -> None:
        self._pose_of, self._feet, self._tried_at = pose_of, dict[int, Floats](), 0

    def note(self, node: int, occupied: Floats) -> None:
        if len(feet := occupied[occupied[:, 2] > _TRUSTED, :2]):
            self._feet[node] = _thinned(np.vstack([self._feet.get(node, feet), feet]))

    def forget(self, nodes: range) -> None:
        self._feet = {node: feet for node, feet in self._feet.items() if node not in nodes}

    def revisit(self, node: int, grid: Grid) -> tuple[int, Measured] | None:
        """An old node, and this one's pose as seen from it, if both saw the same things."""
        if node < self._tried_at + _EVERY:
            return None
        self._tried_at, here = node, self._pose_of(node)
        recent = [each for each in self._feet if each > node - _RECENT]
        old = [each for each in self._feet if each < node - _OLD and self._sees(here, each, grid)]
        if not (recent and old):
            return None
        scan, known = (self._seen_from(here, nodes) for nodes in (recent, old))
        if (found := match(scan, known)) is None:
            return None
        anchor = old[len(old) // 4]  # the first visits have drifted least
        start = self._pose_of(anchor)
        turn = np.eye(3)
        turn[:2, :2] = placed(Pose(0, 0, here.heading - start.heading), np.eye(2)).T
        pose = here.then(found.pose).seen_from(start)
        return anchor, Measured(pose, turn @ found.covariance @ turn.T)

    def _sees(self, here: Pose, node: int, grid: Grid) -> bool:
        there = self._pose_of(node)
        if here.distance_to(there) > _SAME_ROOM:
            return False
        return bool((grid.log_odds[grid.cells(np.linspace(here[:2], there[:2], 40))] <= 0).all())

    def _seen_from(self, here: Pose, nodes: list[int]) -> Floats:
        clouds = [placed(self._pose_of(node).seen_from(here), self._feet[node]) for node in nodes]
        points = _thinned(np.vstack(clouds))
        return np.asarray(points[np.hypot(*points.T) < _HALF_SIDE - 0.8])


def match(scan: Floats, known: Floats) -> Measured | None:
    """The small motion that lays the scan on the known points. Along a bare wall it is vague."""
    if min(len(scan), len(known)) < _FEWEST:
        return None
    is_empty = np.ones((round(2 * _HALF_SIDE / _STEP),) * 2, bool)
    is_empty[tuple(np.rint((known + _HALF_SIDE) / _STEP).astype(int).T)] = False
    field = np.exp(-0.5 * (ndimage.distance_transform_edt(is_empty) * _STEP / _BLUR) ** 2)
    fits = np.zeros((len(_SHIFTS), len(_SHIFTS), len(_TURNS)))
    for index, turn in enumerate(_TURNS.tolist()):
        x, y = np.rint((placed(Pose(0, 0, turn), scan) + _HALF_SIDE) / _STEP).astype(int).T
        fits[..., index] = field[x + _SHIFTS[:, None, None], y + _SHIFTS[:, None]].mean(axis=-1)
    if fits.max() < _FIT:
        return None
    moves = np.stack(np.meshgrid(_SHIFTS * _STEP, _SHIFTS * _STEP, _TURNS, indexing="ij"), axis=-1)
    moves, weights = moves.reshape(-1, 3), softmax(_INDEPENDENT * fits.ravel())
    window = moves.std(axis=0)
    spreads, axes = np.linalg.eigh(np.cov((moves / window).T, aweights=weights, ddof=0))
    spreads = np.where(spreads > _VAGUE, 100.0, spreads / (1 - spreads / (2 * _VAGUE)))
    covariance = (axes * spreads) @ axes.T * np.outer(window, window)
    return Measured(Pose(*(weights @ moves).tolist()), covariance + np.diag(_LEAST_SDS**2))


def _thinned(points: Floats) -> Floats:
    return np.asarray(points[np.unique(np.floor(points / _BLUR), axis=0, return_index=True)[1]])
