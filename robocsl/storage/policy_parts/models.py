"""The stored form of a policy's probability model."""

import base64
import math
import zlib
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from robocsl.decide.models.counts import CountedRows
from robocsl.decide.models.discretisation import Discretiser
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.encoding import Encoder
from robocsl.decide.models.ensemble.histograms import Histograms
from robocsl.decide.models.ensemble.model import Blend, Ensemble
from robocsl.decide.models.ensemble.student import Students
from robocsl.decide.task import Task
from robocsl.io.documents import Schema
from robocsl.storage.policy_parts.graphs import StoredBins

_MAX_ENTRIES = 1 << 27
"""A limit on an array's size, since a small compressed file could claim any."""


class StoredArray(Schema):
    """Little-endian numbers in row-major order, compressed with zlib and written in base 64."""

    type: Literal["i4", "f4", "f8"]
    shape: tuple[NonNegativeInt, ...]
    data: str

    @classmethod
    def of(cls, array: NDArray[Any], kind: Literal["i4", "f4", "f8"]) -> Self:
        packed = zlib.compress(array.astype(f"<{kind}").tobytes(), 1)
        return cls(type=kind, shape=array.shape, data=base64.b64encode(packed).decode())

    def build(self, kind: str, *shape: int | None) -> NDArray[Any]:
        """Raises ValueError unless the array has this type and shape. None allows any length."""
        _require(self.type == kind and math.prod(self.shape) <= _MAX_ENTRIES)
        _require(all(want in (None, has) for want, has in zip(shape, self.shape, strict=True)))
        try:
            limit = 8 * math.prod(self.shape) + 1
            raw = zlib.decompressobj().decompress(base64.b64decode(self.data), limit)
        except zlib.error:
            raise ValueError from None
        array = np.frombuffer(raw, f"<{kind}").reshape(self.shape)
        _require(np.isfinite(array).all())
        return array.astype(int if kind == "i4" else kind)


class _StoredEncoder(Schema):
    bins: StoredBins
    knots: list[float]
    scores: list[float]


class _StoredComponents(Schema):
    label: list[NonNegativeInt]
    prior: list[PositiveFloat]
    mixture: list[NonNegativeInt]
    expert: list[NonNegativeInt]

    @classmethod
    def of(cls, components: Components) -> Self:
        return cls(**{name: getattr(components, name).tolist() for name in cls.model_fields})

    def build(self, labels: int, experts: int) -> Components:
        _require(len({len(values) for values in vars(self).values()}) == 1)
        _require(max(self.label, default=0) < labels and max(self.expert, default=0) < experts)
        label, mixture, expert = np.array([self.label, self.mixture, self.expert], int)
        return Components(label, np.array(self.prior), mixture, expert)


class StoredEnsemble(Schema):
    encoders: list[_StoredEncoder]
    weights: list[NonNegativeFloat]
    student_exponent: NonNegativeFloat
    histogram_exponent: NonNegativeFloat
    students: _StoredComponents
    means: StoredArray
    covariances: StoredArray
    covariance_of: list[NonNegativeInt]
    histograms: _StoredComponents
    probabilities: StoredArray

    @classmethod
    def of(cls, model: Ensemble) -> Self:
        return cls(
            encoders=[
                _StoredEncoder(
                    bins=StoredBins.of(e.bins), knots=e.knots.tolist(), scores=e.scores.tolist()
                )
                for e in model.encoders
            ],
            weights=model.blend.weights.tolist(),
            student_exponent=model.blend.student_exponent,
            histogram_exponent=model.blend.histogram_exponent,
            students=_StoredComponents.of(model.students.components),
            means=StoredArray.of(model.students.means, "f8"),
            covariances=StoredArray.of(model.students.covariances, "f4"),
            covariance_of=model.students.covariance_of.tolist(),
            histograms=_StoredComponents.of(model.histograms.components),
            probabilities=StoredArray.of(model.histograms.probabilities, "f4"),
        )

    def build(self, task: Task) -> Ensemble:
        """Raises ValueError if the parts do not fit together."""
        encoders = tuple(
            Encoder(e.bins.build(), np.array(e.knots), np.array(e.scores)) for e in self.encoders
        )
        features = [encoder.bins.feature for encoder in encoders]
        _require(features and features == [f for f in task.by_feature if f in set(features)])
        _require(all(len(e.knots) == len(e.scores) > 0 for e in encoders))
        width, bins = len(encoders), max(1, *(encoder.bins.count for encoder in encoders))
        smooth, counted = (
            kind.build(len(task.labels), len(self.weights))
            for kind in (self.students, self.histograms)
        )
        covariances = self.covariances.build("f4", None, width, width)
        _require(len(self.covariance_of) == len(smooth) > 0)
        _require(max(self.covariance_of) < len(covariances))
        _require(all(self.weights[expert] for expert in (*smooth.expert, *counted.expert)))
        np.linalg.cholesky(covariances.astype(float))  # its error is a ValueError
        means = self.means.build("f8", len(smooth), width)
        probabilities = self.probabilities.build("f4", len(counted), width, bins)
        _require((probabilities >= 0).all())
        return Ensemble(
            len(task.labels),
            encoders,
            task.measurement_indices(features),
            Students(smooth, means, covariances, np.array(self.covariance_of)),
            Histograms(counted, probabilities),
            Blend(np.array(self.weights), self.student_exponent, self.histogram_exponent),
        )


class StoredCounts(Schema):
    smoothing: NonNegativeFloat
    outcomes: StoredArray
    labels: StoredArray

    @classmethod
    def of(cls, rows: CountedRows) -> Self:
        outcomes, labels = StoredArray.of(rows.codes, "i4"), StoredArray.of(rows.labels, "i4")
        return cls(smoothing=rows.smoothing, outcomes=outcomes, labels=labels)

    def build(self, task: Task, discretisers: tuple[Discretiser, ...]) -> CountedRows:
        """Raises ValueError if the parts do not fit together."""
        codes = self.outcomes.build("i4", None, len(discretisers))
        labels = self.labels.build("i4", len(codes))
        _require(labels.min() >= 0 and labels.max() < len(task.labels))
        return CountedRows(discretisers, codes, labels, len(task.labels), self.smoothing)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
