"""A user's own function as the source of readings."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from robocsl.core.case import Reading, Value
from robocsl.core.errors import InputError, MeasurementError
from robocsl.core.labels import fold
from robocsl.core.loop import Source
from robocsl.core.task import Measurement
from robocsl.core.values import is_missing, plain_value

ValueReader = Callable[[str, object], Value]
"""Converts what a user gave for a feature into that feature's value."""


def function_source(
    measure: Callable[[str], object],
    clock: Callable[[], float] = time.monotonic,
    read: ValueReader = plain_value,
) -> Source:
    """Call `measure(name)` for each measurement that is wanted, and for no other.

    It returns a number, a text or None; for several features, a mapping by feature or a sequence
    in their order. `clock` times it. If it raises MeasurementError, its time is charged and the
    decider goes on without it; any other exception is passed on.

    >>> function_source(lambda name: 7)(Measurement("weight")).values
    {'weight': 7.0}
    """

    def source(measurement: Measurement) -> Reading:
        began = clock()
        try:
            result = measure(measurement.name)
        except MeasurementError as error:
            reason = str(error) or "failed"
            return Reading(measurement.name, {}, max(0.0, clock() - began), failure=reason)
        seconds = max(0.0, clock() - began)
        return Reading(measurement.name, values_of(measurement, result, read), seconds)

    return source


def values_of(measurement: Measurement, result: Any, read: ValueReader) -> dict[str, Value]:
    """Split a measuring function's result into one value for each feature."""
    features = measurement.features
    if hasattr(result, "iloc") and result.ndim == 2 and len(result) == 1:
        result = result.iloc[0]
    if (named := _by_name(result, features)) is not None:
        given = named
    elif isinstance(result, Iterable) and not isinstance(result, str | bytes):
        given = list(result) if getattr(result, "ndim", 1) else [result]
    else:
        given = [result] * (len(features) if is_missing(result) else 1)
    if len(given) != len(features):
        raise InputError(
            f"measuring {measurement.name} gave {result!r:.60}; "
            f"return a value for each of: {', '.join(features)}"
        )
    return {name: read(name, value) for name, value in zip(features, given, strict=True)}


def _by_name(result: Any, features: tuple[str, ...]) -> list[object] | None:
    """The features' values that a mapping, a Series or a record holds. None for a sequence."""
    fields = result.dtype.names if isinstance(result, np.void) else getattr(result, "_fields", None)
    if fields:
        entries = dict(zip(fields, result, strict=True))
    elif hasattr(result, "keys"):
        entries = dict(result)
    else:
        return None
    folded = {fold(str(key)): key for key in entries}
    # `pitch` may stand for `tap.pitch`, since a record's field can hold no dot.
    keys = [
        name if name in entries else folded.get(fold(name), folded.get(fold(name.split(".")[-1])))
        for name in features
    ]
    found = [entries[key] for key in keys if key is not None]
    has_names = not fields and len(entries) > 1 and any(isinstance(key, str) for key in entries)
    return found if found or has_names or isinstance(result, Mapping) else None
