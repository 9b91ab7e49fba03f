"""A scorer with its calibration: what the pictures of a case say about its kind."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Value, vectors
from robocsl.decide.models.pictures.calibration import Calibration
from robocsl.decide.models.pictures.scoring import Scorer

NEW_KIND_SHARE = 0.35
"""The least prior probability of a new kind. It is high, since a binned stranger costs most."""


@dataclass(frozen=True, eq=False)
class Recogniser:
    kinds: tuple[str, ...]
    views: tuple[str, ...]
    """The features that are pictures."""
    scorer: Scorer
    calibration: Calibration

    def evidence(self, values: Mapping[str, Value]) -> tuple[Floats, Bools]:
        """Each kind's log likelihood ratio to a new kind, and which views were seen.

        A vector of another length is from another encoder, and says nothing.
        """
        width, given = self.scorer.vectors.shape[1], vectors(values)
        seen = np.array([len(given.get(view, ())) == width for view in self.views])
        scores = np.zeros((len(seen), len(self.kinds)))
        if seen.any():
            names = np.compress(seen, self.views)
            scores[seen] = self.scorer(np.array([given[name] for name in names]))
        return self.calibration.evidence(scores, seen), seen


def prior(lessons: Ints, is_open: bool) -> Floats:
    """The probability of each kind, given its count of lessons, and last that of a new kind.

    Where a case may be new, the taught kinds count alike, so that none is ever decided unseen.
    """
    if not is_open:
        return np.append((lessons + 1) / (lessons + 1).sum(), 0)
    taught = lessons > 0
    new = max(NEW_KIND_SHARE, 1 / (1 + taught.sum()))
    return np.append(taught * (1 - new) / max(taught.sum(), 1), new)
