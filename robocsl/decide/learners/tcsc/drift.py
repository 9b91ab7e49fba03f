"""Notices when a measurement's numbers have shifted, by a CUSUM of rank scores (Page 1954).

Each new number is ranked among earlier ones of the same label. Without drift, the normal score z
of that rank has mean 0, whatever the distribution. Each feature has a sum in each direction:

    S = max(0, S ± z - slack)

Whether a measurement is taken depends on the readings before it, which would bias its ranks. So
they are taken among the earlier cases that had the most similar such readings.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

import numpy as np
from scipy.special import ndtri

from robocsl.arrays import Floats
from robocsl.decide.case import Reading
from robocsl.decide.loop import Example
from robocsl.decide.models.mixture.fitted import ExampleOrMiss
from robocsl.decide.models.mixture.samples import keyed_values
from robocsl.decide.models.mixture.sides import MeasurementKey

_SLACK, _THRESHOLD = 0.7, 12.0
_NEIGHBOURS, _MIN_REFERENCE, _MAX_REFERENCE = 16, 5, 150
"""The reference is the earliest readings of each label, so that a slow drift adds up too."""
_LAG = 25
"""An example joins the reference this many examples later, or a drift would hide itself."""
_MAX_CONTEXT = 8
"""How many of a case's first numbers are compared, to find similar cases."""
_MIN_LABELS, _MIN_LABEL_SUM = 2, 1.5
"""The sum must have risen this much in each of this many labels. A shift in one alone is more
likely a new kind of case than a change in the measurement."""
_SECOND_THRESHOLD, _SECOND_WINDOW = 5.0, 40
"""A robot's measurements see the same objects, so once one has drifted, the others are suspect.
If another's sum passes this lower threshold within this many examples, all count as changed."""

_Feature = tuple[MeasurementKey, str]


@dataclass(frozen=True)
class Drift:
    feature: str
    """The name of the feature that showed it."""
    measurement: str
    """On a robot, the series, since a procedure is the same from every side."""
    rose: bool
    since: int
    """The index of the first example that had changed, as well as that can be told."""
    noticed: int
    affects_all: bool
    """Whether a robot's other measurements have changed too, as when its objects have."""

    def text(self) -> str:
        forgotten = "examples" if self.affects_all else f"readings of {self.measurement}"
        return (
            f"{self.feature} has read {'higher' if self.rose else 'lower'} than it used to for the "
            f"same labels, in the {self.noticed - self.since + 1} examples up to number "
            f"{self.noticed + 1}. The sensor, its settings or the cases have changed, so earlier "
            f"{forgotten} are no longer used."
        )


def still_valid(
    example: ExampleOrMiss, index: int, drifts: Sequence[Drift]
) -> ExampleOrMiss | None:
    """The example without the readings that have drifted since, or None if it has lost them all."""
    later = [drift for drift in drifts if index < drift.since]
    if any(drift.affects_all for drift in later):
        return None
    drifted = {drift.measurement for drift in later}
    readings = tuple(r for r in example.readings if _series(r) not in drifted)
    if len(readings) == len(example.readings):
        return example
    # On a table, the label alone still tells how common it is.
    is_empty = not readings and any(r.side for r in example.readings)
    return None if is_empty else replace(example, readings=readings)


def _series(reading: Reading) -> str:
    return reading.side.series if reading.side else reading.measurement


@dataclass
class _Sum:
    since: int
    total: float = 0.0
    by_label: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


class _Reference:
    """One label's first readings of one measurement, with the first numbers of their cases."""

    def __init__(self) -> None:
        self._count = 0
        self._columns: defaultdict[_Feature, Floats] = defaultdict(
            lambda: np.full(_MAX_REFERENCE, np.nan)
        )

    def add(self, numbers: dict[_Feature, float]) -> None:
        if self._count < _MAX_REFERENCE:
            for feature, value in numbers.items():
                self._columns[feature][self._count] = value
            self._count += 1

    def scores(self, own: dict[_Feature, float], context: dict[_Feature, float]) -> list[float]:
        """The normal score of each of `own` numbers, or NaN if there is too little to go by."""
        if self._count < _MIN_REFERENCE:
            return [np.nan] * len(own)
        is_matched = context and self._count > _NEIGHBOURS
        gaps = self._differences(own | context if is_matched else own)
        if is_matched:
            gaps, apart = gaps[: len(own)], np.abs(gaps[len(own) :])
            # Ranks put all columns on one scale. A number that was not read counts as far.
            ranks = apart.argsort().argsort()
            ranks[np.isnan(apart)] = self._count
            gaps = gaps[:, ranks.sum(axis=0).argsort(kind="stable")[:_NEIGHBOURS]]
        above, below = (gaps > 0).sum(axis=1).tolist(), (gaps < 0).sum(axis=1).tolist()
        return list(map(_normal_score, above, below, (gaps == gaps).sum(axis=1).tolist()))

    def _differences(self, numbers: dict[_Feature, float]) -> Floats:
        """Halved, so that the largest floats do not overflow. Axes: feature, earlier case."""
        earlier = np.array([self._columns[feature][: self._count] for feature in numbers])
        return np.asarray(np.array(list(numbers.values()))[:, None] / 2 - earlier / 2)


@cache
def _normal_score(above: int, below: int, count: int) -> float:
    """For a number that is above and below so many of `count` others."""
    if count < _MIN_REFERENCE:
        return np.nan
    return float(np.clip(ndtri((count + above - below + 1) / (2 * count + 2)), -2, 2))


class DriftDetector:
    def __init__(self) -> None:
        self._references: defaultdict[tuple[MeasurementKey, str], _Reference] = defaultdict(
            _Reference
        )
        self._recent: deque[Example] = deque()
        self._sums: dict[tuple[_Feature, int], _Sum] = {}
        self._latest: Drift | None = None

    def observe(self, example: Example, index: int) -> Drift | None:
        """Test and remember the example. After a drift is returned, call `restart`."""
        context: dict[_Feature, float] = {}
        for key, (reading, own) in _numbers(example).items():
            scores = self._references[key, example.label].scores(own, context)
            first = self._drift_of_another(reading, index)
            for feature, score in zip(own, scores, strict=True):
                for sign in (1, -1) if score == score else ():
                    run = self._add((feature, sign), sign * score, example.label, index)
                    if run and run.total > (_SECOND_THRESHOLD if first else _THRESHOLD):
                        name = reading.measurement * bool(reading.side) + feature[1]
                        since = first.since if first else run.since
                        return Drift(name, _series(reading), sign > 0, since, index, bool(first))
            context |= dict(list(own.items())[: _MAX_CONTEXT - len(context)])
        self._remember(example)
        return None

    def restart(self, drift: Drift, examples: Iterable[Example]) -> None:
        """Go on from the examples that are left. Other measurements may be drifting too."""
        self._latest, sums, self._sums = drift, self._sums, {}
        for (feature, sign), run in () if drift.affects_all else sums.items():
            if getattr(feature[0], "series", feature[0]) != drift.measurement:
                self._sums[feature, sign] = run
        self._references.clear()
        self._recent.clear()
        for example in examples:
            self._remember(example)

    def _drift_of_another(self, reading: Reading, index: int) -> Drift | None:
        """A recent drift of one of the robot's other measurements."""
        latest = self._latest
        if latest is None or latest.affects_all or index > latest.noticed + _SECOND_WINDOW:
            return None
        return latest if reading.side and _series(reading) != latest.measurement else None

    def _remember(self, example: Example) -> None:
        self._recent.append(example)
        if len(self._recent) <= _LAG:
            return
        example = self._recent.popleft()
        read = _numbers(example)
        every = (pair for _, own in read.values() for pair in own.items())
        first = dict(islice(every, 2 * _MAX_CONTEXT))
        for key, (_, own) in read.items():
            self._references[key, example.label].add(first | own)

    def _add(self, key: tuple[_Feature, int], score: float, label: str, index: int) -> _Sum | None:
        """Returns the sum, if enough labels share in it."""
        if key not in self._sums and score <= _SLACK:
            return None
        run = self._sums.setdefault(key, _Sum(index))
        run.total += score - _SLACK
        run.by_label[label] += score - _SLACK
        if run.total <= 0:
            del self._sums[key]
        labels = sum(total >= _MIN_LABEL_SUM for total in run.by_label.values())
        return run if labels >= _MIN_LABELS else None


def _numbers(example: Example) -> dict[MeasurementKey, tuple[Reading, dict[_Feature, float]]]:
    """The first reading of each measurement that gave numbers, and those numbers."""
    read: dict[MeasurementKey, tuple[Reading, dict[_Feature, float]]] = {}
    readings = (reading for reading in example.readings if reading.values)
    for reading, (key, values) in zip(readings, keyed_values(example.readings), strict=True):
        if own := {(key, f): float(v) for f, v in values.items() if isinstance(v, float | int)}:
            read.setdefault(key, (reading, own))
    return read
