"""Short texts for actions, readings and records, which several explanations share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from robocsl.decide.background import Start, Wait
from robocsl.decide.case import Case, Queue, Reading, Value
from robocsl.decide.loop import Action
from robocsl.decide.models.discretisation import Bins, Discretiser
from robocsl.decide.task import Measurement, Task
from robocsl.storage.records import Record
from robocsl.ui.report.blocks import show

_MAX_VALUES = 6
"""How many of a reading's values are listed."""
_MAX_NAMED_OUTCOMES = 2
"""How many combinations of values a branch's condition spells out."""


def after_waiting(task: Task, waited: float, waiting: int) -> Case:
    """Make a case with `waiting` others behind it, which on average have waited half as long."""
    return Case(task, elapsed=waited, queue=Queue(waiting, waited / 2 if waiting else 0.0))


def step_lines(case: Case, measurement: Measurement) -> list[str]:
    """Describe the steps to a measurement: each move's time, each procedure's time and price."""
    lines = []
    for step in case.steps_to(measurement):
        if travel := case.task.travel_seconds(case.place, step):
            lines.append(f"move to {step.place} ({travel:.0f} s)")
        price = step.price_after(case.tried)
        costs = [f"{show(round(step.duration.expected, 1))} s"] if step.duration.expected else []
        if price:
            costs.append(f"price {show(price)}")
        lines.append(f"{procedure_text(step)} ({', '.join(costs) or 'free'})")
        case = case.after_expected(step)
    return lines


def procedure_text(measurement: Measurement) -> str:
    return measurement.name.removesuffix(f"@{measurement.place}")


def action_text(action: Action) -> str:
    if isinstance(action, Start):
        return f"start {action.measurement.name}"
    if isinstance(action, Wait):
        return "wait"
    if isinstance(action, Measurement):
        return f"measure {action.name}"
    return "ask" if action.label is None else f"decide {action.label}"


def feature_text(feature: str, measurement: Measurement) -> str:
    return feature.removeprefix(f"{measurement.name}.")


def with_feature(feature: str, measurement: Measurement, text: str) -> str:
    """Put the feature's name before the text, unless it only repeats the measurement's."""
    return text if feature == measurement.name else f"{feature_text(feature, measurement)} {text}"


def value_text(value: Value, measurement: Measurement) -> str:
    if value is None:
        return "no echo" if measurement.repeatable else "no value"
    return "a picture" if isinstance(value, tuple) else show(value)


def threshold_text(value: float, others: Iterable[float] = ()) -> str:
    """A short decimal in full. Any other with enough digits to tell it from the `others`.

    >>> threshold_text(1700000010.0), threshold_text(1 / 3), threshold_text(1 / 3, [0.3333334])
    ('1700000010', '0.333333', '0.33333333')
    """
    gap = min((abs(value - other) for other in others if other != value), default=math.inf)
    is_short = f"{value:.12g}" == f"{value:.15g}"
    tolerance = min(gap / 10, 0.05, abs(value) * (1e-14 if is_short else 1e-5))
    texts = (f"{value:.{digits}g}" for digits in range(6, 18))
    near = float(next(text for text in texts if abs(float(text) - value) <= tolerance))
    return repr(near).removesuffix(".0")


def result_text(reading: Reading, measurement: Measurement) -> str:
    if reading.bounds:
        return "between {:.2f} and {:.2f}".format(*reading.bounds)
    return reading.failure or values_text(reading.values, measurement)


def values_text(values: Mapping[str, Value], measurement: Measurement) -> str:
    pairs = [
        with_feature(name, measurement, value_text(value, measurement))
        for name, value in values.items()
    ]
    if len(pairs) > _MAX_VALUES:
        pairs[_MAX_VALUES - 1 :] = [f"and {len(pairs) - _MAX_VALUES + 1} more"]
    return ", ".join(pairs)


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


def reading_text(reading: Reading) -> str:
    sonar = Measurement(reading.measurement, place="anywhere")  # so that None is "no echo"
    return f"{reading.measurement}: {result_text(reading, sonar)}"


def verdict(record: Record) -> str:
    """Say in one word how the decision on an object turned out, or why there was none."""
    if record.skipped:
        return "skipped"
    if record.consulted == "teleop":
        return "teleop"
    if record.asked:
        return "asked"
    if record.is_wrong:
        return "wrong"
    return "unchecked" if record.label is None else "right"


def likeliest_text(record: Record) -> str:
    if len(record.likeliest) > 1 and len({chance for _, chance in record.likeliest}) == 1:
        return "no label more than another"
    return ", ".join(f"{label} {chance:.0%}" for label, chance in record.likeliest)


def time_text(time: str | None) -> str:
    """Shorten an ISO 8601 time to the minute.

    >>> time_text("2026-03-01T09:30:05+01:00")
    '2026-03-01 09:30'
    """
    return "at an unknown time" if time is None else time[:16].replace("T", " ")


def by_measurement(values: Mapping[str, Value], task: Task) -> list[tuple[str, str]]:
    """Group feature values by measurement, and return each one's name with its values as text."""
    grouped: dict[str, dict[str, Value]] = {}
    for feature, value in values.items():
        grouped.setdefault(task.by_feature[feature].name, {})[feature] = value
    return [(name, values_text(own, task.by_name[name])) for name, own in grouped.items()]
