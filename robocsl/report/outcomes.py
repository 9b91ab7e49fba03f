"""Describes a measurement's outcomes: its ranges of numbers, or its categories."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from robocsl.core.task import Measurement
from robocsl.models.discretisation import Bins, Discretiser
from robocsl.report.wording import threshold_text, with_feature

_MAX_NAMED_OUTCOMES = 2
"""How many combinations of values a branch's condition spells out."""


def outcomes_text(
    discretiser: Discretiser, outcomes: Sequence[int], measurement: Measurement
) -> str:
    def describe(bins: Bins, *numbers: int) -> str:
        return with_feature(bins.feature, measurement, _bins_text(bins, numbers))

    if len(outcomes) == discretiser.count:
        return "whatever it reads"
    if not discretiser.combinations:
        return describe(discretiser.bins[0], *outcomes)
    named = [
        " and ".join(map(describe, discretiser.bins, discretiser.combinations[outcome]))
        for outcome in outcomes[:_MAX_NAMED_OUTCOMES]
    ]
    if more := len(outcomes) - len(named):
        named.append(f"{more} more")
    return "; or ".join(named)


def _bins_text(bins: Bins, numbers: Iterable[int]) -> str:
    """Describe the union of these bins.

    >>> _bins_text(Bins("x", (1, 2, 3), has_gaps=True), [0, 1, 3, 4])
    '<= 2 or > 3 or no value'
    """
    chosen, value_bins = set(numbers), bins.count - bins.has_gaps
    if bins.cuts is None:
        parts = [name for number, name in enumerate(bins.categories) if number in chosen]
    else:
        edges = (-math.inf, *bins.cuts, math.inf)
        runs = (
            list(run) for taken, run in groupby(range(value_bins), chosen.__contains__) if taken
        )
        parts = [_range_text(edges[run[0]], edges[run[-1] + 1], bins.cuts) for run in runs]
    return " or ".join([*parts, "no value"] if value_bins in chosen else parts)


def _range_text(low: float, high: float, cuts: Sequence[float]) -> str:
    signed = ((">", low), ("<=", high))
    ends = [f"{sign} {threshold_text(end, cuts)}" for sign, end in signed if math.isfinite(end)]
    return ", ".join(ends) or "any number"
