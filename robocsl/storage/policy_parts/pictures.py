"""The stored form of a recogniser: the taught pictures' vectors, and the calibration."""

from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from robocsl.decide.models.pictures.calibration import Calibration
from robocsl.decide.models.pictures.recogniser import Recogniser
from robocsl.decide.models.pictures.scoring import Scorer
from robocsl.decide.task import Task
from robocsl.io.documents import Schema
from robocsl.storage.policy_parts.models import StoredArray

_MAX_PICTURES, _MAX_WIDTH = 10_000, 4096
"""Limits on a file's claims, since the scorer's memory is quadratic in each."""
_FITTED = "scale", "shared", "precisions", "thresholds", "gap"


class StoredRecogniser(Schema):
    lessons: dict[str, PositiveInt]
    vectors: StoredArray
    kinds: list[NonNegativeInt]
    """Each vector's label, as an index into `lessons`."""
    scale: PositiveFloat
    shared: NonNegativeFloat
    precisions: list[PositiveFloat]
    thresholds: list[float]
    gap: NonNegativeFloat

    @classmethod
    def of(cls, recogniser: Recogniser) -> Self:
        scorer = recogniser.scorer
        return cls(
            lessons=dict(zip(recogniser.kinds, scorer.lessons.tolist(), strict=True)),
            vectors=StoredArray.of(scorer.vectors, "f4"),
            kinds=scorer.kinds.tolist(),
            **{key: np.array(getattr(recogniser.calibration, key)).tolist() for key in _FITTED},
        )

    def build(self, task: Task) -> Recogniser:
        """Raises ValueError if the parts do not fit together."""
        views, vectors = task.picture_features, self.vectors.build("f4", len(self.kinds), None)
        fits = max(self.kinds) < len(self.lessons) and set(self.lessons) <= set(task.labels)
        if not fits or len(vectors) > _MAX_PICTURES or not 0 < vectors.shape[1] <= _MAX_WIDTH:
            raise ValueError
        precisions, thresholds = np.reshape([self.precisions, self.thresholds], (2, len(views)))
        lessons = np.array(list(self.lessons.values()))
        return Recogniser(
            tuple(self.lessons),
            views,
            Scorer(vectors, np.array(self.kinds), lessons, is_open=False),
            Calibration(self.scale, self.shared, precisions, thresholds, self.gap),
        )
