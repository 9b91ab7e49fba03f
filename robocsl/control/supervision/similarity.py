"""A distance between two objects' readings. It needs no labels, so it works from the start."""

import math
from collections.abc import Iterable

from robocsl.storage.records import Record

_LOOK_ALIKE, _LOOK_ALIKE_IN_FEW, _FEW_FEATURES = 0.1, 0.04, 2
"""Two objects within the first distance are nearly always of the same kind. If they share only a
few features, such as a height and a width, other kinds come that near too, and the second applies.
"""
SAME_KIND = 0.2
"""Nearly all objects of one kind are within this distance, though so are some of other kinds."""


def distance(one: Record, other: Record) -> float:
    """|a - b| / |max(a, b)| over the features that both have: 0 if they read the same.

    It is infinite if they share no number, or if they differ in a category or a missing echo.
    """
    gaps, sizes = [], []
    for name in one.values.keys() & other.values.keys():
        a, b = one.values[name], other.values[name]
        if isinstance(a, float) and isinstance(b, float):
            gaps.append(a - b)
            sizes.append(max(abs(a), abs(b)))
        elif a != b:
            return math.inf
    return math.hypot(*gaps) / (math.hypot(*sizes) or 1.0) if gaps else math.inf


def look_alike(one: Record, other: Record) -> bool:
    is_few = len(one.values.keys() & other.values.keys()) <= _FEW_FEATURES
    return distance(one, other) <= (_LOOK_ALIKE_IN_FEW if is_few else _LOOK_ALIKE)


def nearest_label(record: Record, examples: Iterable[Record]) -> str | None:
    """The label of the nearest example, if that is near enough to be of the same kind."""
    gap, label = min(
        ((distance(record, each), each.taught) for each in examples), default=(1, None)
    )
    return label if gap <= SAME_KIND else None
