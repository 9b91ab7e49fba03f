"""How much a reading is expected to tell about the label, alone or with one other."""

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.interface import Forecast

_PAIR_OUTCOMES = 3
_MAX_PAIR_LABELS = 4


def stakes(loss: Floats) -> Floats:
    """The mean cost of mistaking each label. `loss` is by (label, decision)."""
    regret = loss - loss.min(axis=1, keepdims=True)
    return np.asarray(regret.sum(axis=1) / max(loss.shape[1] - 1, 1))


def joint_of(forecast: Forecast) -> Floats:
    """P(label, outcome). Axes: label, measurement, outcome."""
    likelihood = forecast.likelihood
    weighted = (forecast.labels * forecast.weights[:, None]).astype(np.float32)
    joint = weighted.T @ likelihood.reshape(len(likelihood), -1)
    return np.asarray(joint.reshape(-1, *likelihood.shape[1:]), float)


def risk_left(joint: Floats, loss: Floats) -> Floats:
    """The expected loss of the best decision after each measurement."""
    risks = (loss.T @ joint.reshape(len(joint), -1)).reshape(-1, *joint.shape[1:])
    return np.asarray(risks.min(axis=0).sum(axis=1))


def entropy_removed(joint: Floats) -> Floats:
    """The share of the label's entropy that each measurement removes: the uncertainty coefficient.

    Unlike the fall in risk, it is positive even when one reading could not change the decision.
    """
    before = _entropy(joint.sum(axis=2))
    removed = before - _entropy(joint).sum(axis=1)
    return np.asarray(np.maximum(removed / (before + 1e-12) - 1e-5, 0))


def best_pair(forecast: Forecast, joint: Floats, costs: Floats) -> tuple[Ints, float]:
    """The two measurements that together remove most entropy for their cost, and that share."""
    coarse = merged(forecast.likelihood, joint, _PAIR_OUTCOMES, by_mass=True)
    count, flat = coarse.shape[1], coarse.reshape(len(coarse), -1)
    totals = joint[:, 0].sum(axis=1)
    tables = []
    for label in np.argsort(-totals, kind="stable")[:_MAX_PAIR_LABELS]:
        weights = forecast.weights * forecast.labels[:, label]
        own = np.flatnonzero(weights)
        weights = weights[own] * totals[label] / (weights.sum() + 1e-300)
        tables.append((flat[own].T * weights.astype(np.float32)) @ flat[own])
    shape = len(tables), count, _PAIR_OUTCOMES, count, _PAIR_OUTCOMES
    pairs = np.reshape(tables, shape).swapaxes(2, 3).reshape(len(tables), count * count, -1)
    removed = entropy_removed(pairs).reshape(count, count) * (1 - np.eye(count))
    ratio = removed / (costs[:, None] + costs + 1e-9 * costs.max() + 1e-300)
    best = np.unravel_index(ratio.argmax(), ratio.shape)
    return np.array(best), float(removed[best])


def merged(likelihood: Floats, joint: Floats, count: int, by_mass: bool = False) -> Floats:
    """Merge adjacent outcomes into `count`, cutting at equal mass and where the label changes."""
    if likelihood.shape[2] <= count:
        return np.pad(likelihood, ((0, 0), (0, 0), (0, count - likelihood.shape[2])))
    mass = joint.sum(axis=0)
    mass /= mass.sum(axis=1, keepdims=True) + 1e-300
    length = mass / 2
    length[:, 1:] += mass[:, :-1] / 2
    if not by_mass:
        posterior = np.sqrt(joint / (joint.sum(axis=0) + 1e-300))
        change = np.abs(np.diff(posterior)).sum(axis=0) * (
            np.minimum(mass[:, 1:], mass[:, :-1]) > 0
        )
        length[:, 1:] += change
    position = length.cumsum(axis=1)
    total = position[:, -1:] + mass[:, -1:] / 2 + 1e-9
    group = (position / total * count).astype(int)
    members = (group[:, :, None] == np.arange(count)).astype(np.float32)
    return np.asarray((likelihood.swapaxes(0, 1) @ members).swapaxes(0, 1))


def _entropy(joint: Floats) -> Floats:
    """The entropy over the first axis, times the total there."""
    total = joint.sum(axis=0)
    return np.asarray(total * np.log(total + 1e-30) - (joint * np.log(joint + 1e-30)).sum(axis=0))
