"""Predicts what another picture will say, by simulating it as a Gaussian channel.

A picture that brings information I adds to each taught kind's log likelihood a normal number of
variance I, whose mean is I / 2 for the true kind and -I / 2 for the others. Its outcome is the
label that then leads, and how clearly.
"""

from functools import cache

import numpy as np

from robocsl.arrays import Floats

MAX_HYPOTHESES = 8
"""Only this many of the likeliest labels are simulated. Any other reads like the last of them."""
_CLARITIES = np.array([0.7, 0.97])
"""The probabilities of the leading label at which one outcome ends and the next begins."""
_DRAWS = 256


def outcome_likelihood(probabilities: Floats, information: Floats) -> Floats:
    """P(outcome | label), given each picture's `information`. Axes: label, picture, outcome."""
    order = np.argsort(-probabilities, kind="stable")
    likely = order[:MAX_HYPOTHESES]
    count, levels = len(likely), len(_CLARITIES) + 1
    amount = information[:, None, None, None]
    logs = amount * np.eye(count)[:, None] + np.sqrt(amount) * _noise()[:, :count]
    logs += np.log(probabilities[likely] + 1e-30)
    lead = 1 / np.exp(logs - logs.max(axis=3, keepdims=True)).sum(axis=3)
    outcomes = logs.argmax(axis=3) * levels + np.searchsorted(_CLARITIES, lead)
    shares = (outcomes[..., None] == np.arange(count * levels)).mean(axis=2).swapaxes(0, 1)
    return np.asarray(shares[np.minimum(order.argsort(), count - 1)])


@cache
def _noise() -> Floats:
    half = np.random.default_rng(0).standard_normal((_DRAWS // 2, MAX_HYPOTHESES))
    return np.concatenate([half, -half])
