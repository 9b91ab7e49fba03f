"""Encodes each value twice: as a bin for the histograms, and a score for the Student-t."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Value
from robocsl.decide.models.binning import mixed_cuts
from robocsl.decide.models.discretisation import Bins
from robocsl.decide.table import Column, numbered

UNKNOWN = -1
"""The bin of a value that was not measured, or that is like none in training."""

_MIN_BINS, _MAX_BINS = 6, 20
_MAX_CATEGORIES = 40
"""Only this many of the commonest categories get a bin."""
_KNOTS = 48
_RANK_SHARE = 0.5
"""A score blends the normal score of a value's rank, which tames skew and outliers, with the
standardised value, which keeps linear relations between columns."""
_MAX_DEVIATIONS = 4.0
_MIN_MAGNITUDE = 1e-250  # between smaller numbers, the slope of the scores would overflow
_FAR = 1e3  # a score beyond all others


@dataclass(frozen=True, eq=False)
class Encoder:
    """One feature's bins, and a piecewise linear map to scores. A category counts as its bin."""

    bins: Bins
    knots: Floats
    scores: Floats

    def of(self, value: Value) -> tuple[int, float]:
        """The bin and the score. A gap has no score, and an unknown value has neither."""
        code = self.bins.of(value)
        if code == UNKNOWN or value is None or isinstance(value, tuple) or value != value:
            return code, np.nan
        number = code if self.bins.cuts is None else float(value)
        return code, float(np.interp(number, self.knots, self.scores))

    def of_column(self, column: Column) -> tuple[Ints, Floats]:
        codes = self.bins.of_column(column)
        numbers = codes if self.bins.cuts is None else _numbers(column)
        has_score = (codes != UNKNOWN) & (codes < self.bins.count - self.bins.has_gaps)
        return codes, np.where(has_score, np.interp(numbers, self.knots, self.scores), np.nan)

    @cached_property
    def edges(self) -> Floats:
        """The scores between neighbouring bins."""
        cuts = self.bins.cuts
        between = np.arange(1, len(self.bins.categories)) - 0.5 if cuts is None else cuts
        return np.asarray(np.interp(between, self.knots, self.scores))


def padded_edges(encoders: Sequence[Encoder]) -> Floats:
    """The scores that bound each bin. Axes: column, edge. Bins that a column lacks are empty."""
    edges = np.full((len(encoders), max(1, *(e.bins.count for e in encoders)) + 1), _FAR)
    edges[:, 0] = -_FAR
    for row, encoder in zip(edges, encoders, strict=True):
        row[1 : 1 + len(encoder.edges)] = encoder.edges
    return edges


def encode(encoders: Sequence[Encoder], columns: Mapping[str, Column]) -> tuple[Ints, Floats]:
    """The bins and the scores of many rows. Axes: row, column."""
    codes, scores = zip(*(e.of_column(columns[e.bins.feature]) for e in encoders), strict=True)
    return np.column_stack(codes), np.column_stack(scores)


def fit_encoder(feature: str, column: Column, labels: Ints, supervised: bool) -> Encoder:
    """`column` holds the values that were measured, gaps included."""
    if column.dtype == object:
        bins = Bins(feature, None, _ordered_categories(column, labels), None in column.tolist())
        codes = bins.of_column(column)
        numbers = codes[(codes != UNKNOWN) & (codes < len(bins.categories))].astype(float)
    else:
        present = np.isfinite(column)
        numbers = column[present]
        count = int(np.clip(np.sqrt(len(numbers)) / 1.5, _MIN_BINS, _MAX_BINS))
        cuts = mixed_cuts(numbers, labels[present], count, supervised) if len(numbers) else numbers
        bins = Bins(feature, tuple(cuts.tolist()), has_gaps=not present.all())
    return Encoder(bins, *_score_map(numbers))


def _numbers(column: Column) -> Floats:
    """A text where training had numbers is unknown."""
    if column.dtype != object:
        return column
    return np.array([None if isinstance(v, str) else v for v in column.tolist()], float)


def _ordered_categories(column: Column, labels: Ints) -> tuple[str, ...]:
    """Sort by the first principal component of P(label | category), so that alike ones adjoin."""
    present = np.array([value is not None for value in column.tolist()], bool)
    if not present.any():
        return ()
    names, codes = numbered(column[present])
    counts = np.zeros((len(names), labels.max() + 1))
    np.add.at(counts, (codes, labels[present]), 1)
    kept = np.argsort(-counts.sum(axis=1), kind="stable")[:_MAX_CATEGORIES]
    overall, rows = counts.sum(axis=0) / counts.sum(), counts[kept].sum(axis=1, keepdims=True)
    deviations = (counts[kept] + overall) / (rows + 1) - overall
    axis = np.linalg.svd(deviations * np.sqrt(rows), full_matrices=False)[2][0]
    position = (deviations @ axis).round(9)
    position *= np.sign(position[0]) or 1  # the sign of a singular vector is arbitrary
    return tuple(names[index] for index in kept[np.argsort(position, kind="stable")])


def _score_map(numbers: Floats) -> tuple[Floats, Floats]:
    levels, counts = np.unique(numbers, return_counts=True)
    if len(levels) < 2 or np.abs(levels).max() < _MIN_MAGNITUDE:
        return np.zeros(1), np.zeros(1)
    shares = counts / counts.sum()
    ranks = ndtri(shares.cumsum() - shares / 2)
    scaled = levels / np.abs(levels).max()  # squares of the largest floats would overflow
    for _ in range(3):  # clipping again and again keeps a wild value from setting the scale
        scaled = _standardised(scaled, shares).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    scores = _RANK_SHARE * _standardised(ranks, shares) + (1 - _RANK_SHARE) * scaled
    kept = np.arange(len(levels))
    if len(levels) > _KNOTS:
        kept = np.unique(np.searchsorted(ranks, np.linspace(ranks[0], ranks[-1], _KNOTS)))
    return levels[kept], scores[kept]


def _standardised(values: Floats, shares: Floats) -> Floats:
    centred = values - shares @ values
    return np.asarray(centred / (np.sqrt(shares @ centred**2) + 1e-300))
