"""A user's own function as the source of readings."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from inspect import isawaitable, iscoroutine
from typing import Any

import numpy as np

from robocsl.decide.case import Reading, Value
from robocsl.decide.labels import fold
from robocsl.decide.task import Measurement
from robocsl.decide.values import is_missing, plain_value
from robocsl.errors import InputError, MeasurementError

ValueReader = Callable[[str, object], Value]
"""Converts what a user gave for a feature into that feature's value."""


class FunctionSource:
    """Calls `measure(name)` for each measurement that is wanted, and for no other.

    It returns a number, a text or None; for several features, a mapping by feature or a sequence
    in their order; or a future of any of these. `clock` times it. If it raises MeasurementError,
    its time is charged and the decider goes on without it; any other exception is passed on.

    >>> FunctionSource(lambda name: 7)(Measurement("weight")).values
    {'weight': 7.0}
    """

    def __init__(
        self,
        measure: Callable[[str], object],
        clock: Callable[[], float] = time.monotonic,
        read: ValueReader = plain_value,
    ) -> None:
        self._measure, self._clock, self._read = measure, clock, read
        self._running: dict[str, tuple[Measurement, Any, float]] = {}
        """Each measurement with its future, and the clock's time when it began."""

    def __call__(self, measurement: Measurement) -> Reading:
        self._begin(measurement)
        _wait_for_any([self._running[measurement.name][1]])
        return self._reading(measurement.name)

    def start(self, measurement: Measurement) -> float:
        return self._since(self._begin(measurement))

    def wait(self) -> float:
        began = self._clock()
        _wait_for_any(self._futures)
        return self._since(began)

    def results(self, now: float) -> list[Reading]:
        ended = [name for name, (_, future, _) in self._running.items() if future.done()]
        return list(map(self._reading, ended))

    def cancel(self) -> None:
        """Abandon the results that are still to come."""
        for future in self._futures:
            future.cancel()
        self._running.clear()

    @property
    def _futures(self) -> list[Any]:
        return [future for _, future, _ in self._running.values()]

    def _begin(self, measurement: Measurement) -> float:
        began = self._clock()
        try:
            future = self._as_future(self._measure(measurement.name))
        except MeasurementError as error:
            future = Future()
            future.set_exception(error)
        self._running[measurement.name] = measurement, future, began
        return began

    def _as_future(self, result: object) -> Any:
        if isinstance(result, Future):
            return result
        if isawaitable(result):
            if iscoroutine(result):
                result.close()
            raise InputError("the measuring function is async; use `await policy.decide_async`")
        done = Future[object]()
        done.set_result(result)
        return done

    def _reading(self, name: str) -> Reading:
        measurement, future, began = self._running.pop(name)
        if future.cancelled():
            return Reading(name, {}, self._since(began), failure="cancelled")
        try:
            result, seconds = future.result(), self._since(began)
        except MeasurementError as error:
            return Reading(name, {}, self._since(began), failure=str(error) or "failed")
        return Reading(name, values_of(measurement, result, self._read), seconds)

    def _since(self, began: float) -> float:
        return max(0.0, self._clock() - began)


def _wait_for_any(futures: list[Future[object]]) -> None:
    """Unlike `concurrent.futures.wait`, this also returns when someone cancels a future."""
    if not any(future.done() for future in futures):
        ended = threading.Event()
        for future in futures:
            future.add_done_callback(lambda _: ended.set())
        ended.wait()


def values_of(measurement: Measurement, result: Any, read: ValueReader) -> dict[str, Value]:
    """Split a measuring function's result into one value for each feature."""
    features = measurement.features
    if hasattr(result, "iloc") and result.ndim == 2 and len(result) == 1:
        result = result.iloc[0]
    if (named := _by_name(result, features)) is not None:
        given = named
    elif measurement.is_picture and len(features) == 1:
        given = [result]  # pixels are no sequence of values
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
