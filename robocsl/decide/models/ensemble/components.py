"""What the components of every kind have: a label, a prior, and the mixture that they are in."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from robocsl.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Components:
    """The components of several mixtures, one mixture after another."""

    label: Ints
    prior: Floats
    mixture: Ints
    expert: Ints
    """An expert is the mean of one or more mixtures, such as the trees of a forest."""

    def __len__(self) -> int:
        return len(self.label)

    @classmethod
    def of_mixture(cls, label: Ints, counts: Floats, expert: int) -> "Components":
        same = np.zeros(len(label), int)
        return cls(label, counts / counts.sum(), same, same + expert)

    @classmethod
    def joined(cls, parts: "list[Components]") -> "Components":
        """Join parts of one mixture each."""
        return cls(
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.prior for part in parts]),
            np.arange(len(parts)).repeat([len(part) for part in parts]),
            np.concatenate([part.expert for part in parts]),
        )

    def take(self, kept: Bools | Ints) -> "Components":
        return Components(*(getattr(self, field.name)[kept] for field in fields(self)))

    def posterior(self, evidence: Floats) -> Floats:
        """Each component's probability within its expert, from log likelihoods on the last axis."""
        if not len(self):
            return evidence
        starts, sizes, share = self._mixtures
        score = evidence + self._log_prior
        odds = np.exp(score - np.maximum.reduceat(score, starts, -1).repeat(sizes, -1))
        return np.asarray(odds * (share / np.add.reduceat(odds, starts, -1)).repeat(sizes, -1))

    @cached_property
    def _log_prior(self) -> Floats:
        return np.log(self.prior)

    @cached_property
    def _mixtures(self) -> tuple[Ints, Ints, Floats]:
        """Each mixture's first component, its size, and its share of its expert."""
        starts = np.flatnonzero(np.diff(self.mixture, prepend=-1))
        experts = self.expert[starts]
        return starts, np.diff(starts, append=len(self)), 1 / np.bincount(experts)[experts]
