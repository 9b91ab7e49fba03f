"""A distance between two objects' readings. It needs no labels, so it works from the start."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from robocsl.arrays import unit
from robocsl.decide.case import Reading, Value, scalars, vectors
from robocsl.storage.records import Record

_LOOK_ALIKE, _LOOK_ALIKE_IN_FEW, _FEW_FEATURES = 0.1, 0.04, 2
"""Two objects within the first distance are nearly always of the same kind. If they share only a
few features, such as a height and a width, other kinds come that near too, and the second applies.
"""
SAME_KIND = 0.2
"""Nearly all objects of one kind are within this distance, though so are some of other kinds."""
_PICTURES_ALIKE = 0.91
"""Two objects whose pictures have this cosine are nearly always of the same kind."""


def distance(one: Mapping[str, Value], other: Mapping[str, Value]) -> float:
    """|a - b| / |max(a, b)| over the numbers that both have: 0 if they read the same.

    It is infinite if they share no number, or if they differ in a category or a missing echo.
    """
    gaps, sizes = [], []
    for name in scalars(one).keys() & scalars(other).keys():
        a, b = one[name], other[name]
        if isinstance(a, float) and isinstance(b, float):
            gaps.append(a - b)
            sizes.append(max(abs(a), abs(b)))
        elif a != b:
            return math.inf
    return math.hypot(*gaps) / (math.hypot(*sizes) or 1.0) if gaps else math.inf


def picture_cosine(one: Mapping[str, Value], other: Mapping[str, Value]) -> float | None:
    """The cosine between the two objects' mean vectors, over the views that both have, if any."""
    ours, theirs = vectors(one), vectors(other)
    views = [view for view in ours if len(ours[view]) == len(theirs.get(view, ()))]
    if not views:
        return None
    a, b = (unit(np.mean([each[view] for view in views], axis=0)) for each in (ours, theirs))
    return float(a @ b)


def are_alike(one: Sequence[Reading], other: Sequence[Reading]) -> bool:
    """Whether two objects are almost surely of one kind. Any view that they share settles it."""
    a, b = ({f: v for r in readings for f, v in r.values.items()} for readings in (one, other))
    if (cosine := picture_cosine(a, b)) is not None:
        return cosine >= _PICTURES_ALIKE
    is_few = len(a.keys() & b.keys()) <= _FEW_FEATURES
    return distance(a, b) <= (_LOOK_ALIKE_IN_FEW if is_few else _LOOK_ALIKE)


def look_alike(one: Record, other: Record) -> bool:
    return are_alike(one.readings, other.readings)


def nearest_label(record: Record, examples: Iterable[Record]) -> str | None:
    """The label of the nearest example, if that is near enough to be of the same kind."""
    gap, label = min(
        ((distance(record.values, each.values), each.taught) for each in examples),
        default=(1, None),
    )
    return label if gap <= SAME_KIND else None
