"""Latent class model: outcomes are independent, given the hidden component k of a case.

P(k | o_1, ..., o_n) ∝ P(k) Π_i P(o_i | k)
"""

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.interface import Branches


class LatentClassModel:
    """A belief is a row of probabilities, one for each component."""

    def __init__(self, weights: Floats, likelihood: Floats, outcomes: Ints, loss: Floats) -> None:
        """`likelihood` is by (component, outcome), and `loss` is by (component, decision)."""
        self.outcomes, self.likelihood = outcomes, likelihood
        self._weights, self._loss = weights / weights.sum(), loss
        # One product then gives each outcome's probability, lower bound on the risk, and risks.
        factors = np.column_stack([np.ones(len(loss)), loss.min(axis=1), loss])
        self._joint = factors.T[:, :, None] * likelihood

    def start(self) -> tuple[Floats, Floats]:
        return self._weights[None], self._weights @ self._loss

    def branch(self, beliefs: Floats) -> Branches:
        joint = beliefs @ self._joint
        probability, given = joint[0], joint[1:]
        given /= np.maximum(probability, 1e-300)
        effort = self._joint.size / 16 + 2 * joint[:, 0].size
        return Branches(probability, given[1:], given[0], np.broadcast_to(effort, given[0].shape))

    def follow(self, beliefs: Floats, parents: Ints, outcomes: Ints) -> Floats:
        joint = beliefs[parents] * self.likelihood.T[outcomes]
        posterior: Floats = joint / joint.sum(axis=1, keepdims=True)
        return posterior
