"""What the report shows of the sensors besides the sonar: their features, and the latest frames."""

import re
from collections import defaultdict
from statistics import fmean, mode, pstdev

from robocsl.decide.case import Value
from robocsl.storage.history import History
from robocsl.ui.report.blocks import Cell, Grid, show

_FRAME = re.compile(r"data:image/jpeg;base64,[A-Za-z0-9+/=]+")
_MAX_KINDS = 24


def sensor_tables(history: History) -> list[Grid]:
    """Return a table for each procedure that read such a sensor, with a row for each kind."""
    found: dict[str, dict[str, list[dict[str, Value]]]] = defaultdict(lambda: defaultdict(list))
    names = {
        reading.measurement
        for record, context in zip(history.records, history.details, strict=True)
        for reading, sensed in zip(record.readings, context.trace.sensed, strict=False)
        if sensed
    }
    for record in history.records:
        for reading in (r for r in record.readings if r.measurement in names):
            prefix = f"{reading.measurement}."
            values = {name.removeprefix(prefix): value for name, value in reading.values.items()}
            kind = record.kind or record.label or "unknown"
            found[reading.measurement.rpartition("@")[0]][kind].append(values)
    return [_table(procedure, by_kind) for procedure, by_kind in found.items()]


def latest_frames(history: History) -> dict[str, str]:
    """Return the last frame of each kind as a `data:` URL, by its caption."""
    frames = {}
    for record, context in zip(history.records, history.details, strict=True):
        for sensor, value in (pair for sensed in context.trace.sensed for pair in sensed):
            if isinstance(value, str) and _FRAME.fullmatch(value):
                frames[f"{record.kind or record.label or 'unknown'}, by {sensor}"] = value
    return dict(sorted(frames.items())[:_MAX_KINDS])


def _table(procedure: str, by_kind: dict[str, list[dict[str, Value]]]) -> Grid:
    features = list(dict.fromkeys(f for own in by_kind.values() for values in own for f in values))
    rows: list[list[Cell]] = [
        [
            kind,
            len(own),
            own.count({}),
            *(_typical([v[f] for v in own if f in v]) for f in features),
        ]
        for kind, own in sorted(by_kind.items())[:_MAX_KINDS]
    ]
    return Grid(procedure, ["kind", "readings", "failed", *features], rows)


def _typical(values: list[Value]) -> str:
    numbers = [value for value in values if isinstance(value, int | float)]
    if 2 * len(numbers) > len(values):
        return f"{show(fmean(numbers))} ± {pstdev(numbers):.2g}"
    usual = mode(values or [None])
    return "a picture" if isinstance(usual, tuple) else show(usual)
