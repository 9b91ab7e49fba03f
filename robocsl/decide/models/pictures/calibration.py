"""Turns the scores of a case's views into a log likelihood ratio of each kind to a new kind.

With s_vk kind k's score in view v, the ratio is

    z_k = scale * W / (1 + r W) * log(Σ_v w_v exp(β (s_vk - t_v)) / W) / β,  where W = Σ_v w_v

As β nears 0, the last factor is the mean margin, and z is exact for Gaussian scores whose noise is
partly shared by all views of an object: w_v is a view's precision, t_v the score at which known and
new are equally likely, and r the shared variance, which is why each further view adds less.

Where a case may be of a new kind, β is larger, so that the best views count most. A known object
scores low from any side that no lesson showed, and that must not drown a view that matches.

The other parameters maximise the posterior of a softmax regression on held-out scores (as in Platt
1999). Their prior serves the first lessons.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Bools, Floats, Ints

_NEARLY_MEAN = 1e-3


class Prior(NamedTuple):
    """What is expected of a scorer before any lesson has tested it."""

    scale: float
    threshold: float
    gap: float
    sharpness: float


OPEN_PRIOR, CLOSED_PRIOR = Prior(50.0, 0.765, 0.12, 15.0), Prior(30.0, 0.35, 0.35, _NEARLY_MEAN)
"""For tasks where a case may be of a new kind, and where it may not."""
_PRIOR_SHARED, _PRIOR_LESSONS = 0.7, 2
_DEVIATIONS = 0.7, 0.7, 0.06
"""The prior's standard deviations of the log scale, log r and the threshold."""
_VIEW_DEVIATIONS = 0.6, 0.04
"""How far one view's log precision, and its threshold, may be expected to lie from the others'."""


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Lessons, each scored by a scorer that was fitted without it."""

    scores: Floats
    """Axes: lesson, view, kind."""
    seen: Bools
    """Axes: lesson, view."""
    log_priors: Floats
    """Axes: lesson, then the kinds and a new kind. It is -inf for one that the scorer lacked."""
    truth: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    scale: float
    shared: float
    precisions: Floats
    thresholds: Floats
    gap: float = 0.0
    """By how much the true kind's score exceeds its nearest rival's, on average."""
    sharpness: float = _NEARLY_MEAN
    """β."""

    def evidence(self, scores: Floats, seen: Bools) -> Floats:
        """z. `scores` has the axes (..., view, kind), and `seen` (..., subset, view)."""
        return self.factor(seen)[..., None] * self.pooled(scores, seen)

    def pooled(self, scores: Floats, seen: Bools) -> Floats:
        """The last factor of z."""
        precisions = seen * self.precisions + 1e-30
        shares = precisions / precisions.sum(axis=-1, keepdims=True)
        return np.asarray(np.log(shares @ self.odds(scores)) / self.sharpness)

    def odds(self, scores: Floats) -> Floats:
        return np.exp(self.sharpness * (scores - self.thresholds[:, None]))

    def factor(self, seen: Bools) -> Floats:
        """The rest of z."""
        total = seen @ self.precisions
        return np.asarray(self.scale * total / (1 + self.shared * total))

    def information(self, seen: Bools) -> Floats:
        """The expected lead in z of the true kind after these views, which is also z's variance."""
        return self.gap * self.factor(seen)


def calibrate(held: HeldOutScores, prior: Prior) -> Calibration:
    from scipy.optimize import minimize  # slow to import

    views = held.seen.shape[1]
    means = np.pad([np.log(prior.scale), np.log(_PRIOR_SHARED), prior.threshold], (0, 2 * views))
    deviations = np.append(_DEVIATIONS, np.repeat(_VIEW_DEVIATIONS, views))
    subsets = _subsets(held.seen)

    def objective(standard: Floats) -> tuple[float, Floats]:
        loss, gradient = _log_loss(_unpacked(means + deviations * standard, prior), held, subsets)
        return loss + float(standard @ standard) / 2, gradient * deviations + standard

    bounds = [(-12, 12)] * len(means)  # so that a line search cannot overflow
    best = minimize(objective, 0 * means, jac=True, bounds=bounds, tol=1e-5).x
    fitted = _unpacked(means + deviations * best, prior)
    return replace(fitted, gap=_mean_gap(fitted, held, prior.gap))


def _unpacked(parameters: Floats, prior: Prior) -> Calibration:
    log_scale, log_shared, threshold = parameters[:3].tolist()
    log_precisions, offsets = parameters[3:].reshape(2, -1)
    scale, shared = np.exp([log_scale, log_shared]).tolist()
    return Calibration(
        scale, shared, np.exp(log_precisions), threshold + offsets, 0.0, prior.sharpness
    )


def _subsets(seen: Bools) -> Bools:
    """Each lesson's views taken 1, 2 and all at a time. Axes: lesson, subset, view."""
    draws = np.random.default_rng(0).random((len(seen), 6, seen.shape[1])) + ~seen[:, None]
    sizes = np.array([1, 1, 1, 2, 2, seen.shape[1]])[:, None]
    return np.asarray((draws.argsort().argsort() < sizes) & seen[:, None])


def _log_loss(model: Calibration, held: HeldOutScores, subsets: Bools) -> tuple[float, Floats]:
    """The weighted loss, and its gradient in the parameters of `_unpacked`."""
    evidence = model.evidence(held.scores, subsets)
    logits = np.pad(evidence, ((0, 0), (0, 0), (0, 1))) + held.log_priors[:, None]
    logits -= logits.max(axis=2, keepdims=True)
    odds = np.exp(logits)
    totals, lessons = odds.sum(axis=2), np.arange(len(odds))
    weights = held.weights[:, None] / subsets.shape[1]
    loss = (weights * (np.log(totals) - logits[lessons, :, held.truth])).sum()

    errors = odds / totals[:, :, None]
    errors[lessons, :, held.truth] -= 1
    errors = errors[:, :, :-1] * weights[:, :, None]
    precisions, factors = subsets * model.precisions, model.factor(subsets)[..., None]
    total, odds = precisions.sum(axis=2, keepdims=True), model.odds(held.scores)
    by_log_factor = (errors * evidence).sum(axis=2, keepdims=True)
    damping = model.shared * total / (1 + model.shared * total)
    by_margin = (errors * factors / (precisions @ odds)) @ odds.swapaxes(1, 2) * precisions
    by_all = by_margin.sum(axis=2, keepdims=True)
    by_precision = (by_margin - by_all * precisions / total) / model.sharpness
    by_precision += by_log_factor * (1 - damping) * precisions / total
    by_threshold = -by_margin.sum(axis=(0, 1))
    common = [by_log_factor.sum(), -(by_log_factor * damping).sum(), by_threshold.sum()]
    return float(loss), np.concatenate([common, by_precision.sum(axis=(0, 1)), by_threshold])


def _mean_gap(model: Calibration, held: HeldOutScores, expected: float) -> float:
    margins = np.pad(model.pooled(held.scores, held.seen[:, None])[:, 0], ((0, 0), (0, 1)))
    is_true = np.arange(margins.shape[1]) == held.truth[:, None]
    rivals = np.where(is_true | np.isinf(held.log_priors), -np.inf, margins).max(axis=1)
    gaps = np.abs(margins[is_true] - rivals)
    total = held.weights @ gaps + _PRIOR_LESSONS * expected
    return float(total / (held.weights.sum() + _PRIOR_LESSONS))
