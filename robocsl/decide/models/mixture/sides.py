"""Identifies a measurement by its angle from the side of the object that was measured first.

Most objects read the same from every side, so what is learned at one side then serves for all.
An object that does not gets one cluster for each distinct view. A measurement that has no `side`
is identified by its name.
"""

from collections.abc import Sequence

from robocsl.decide.case import Case, Reading
from robocsl.decide.task import START, Side

MeasurementKey = str | Side


def key_of(name: str, side: Side | None, first: float | None) -> MeasurementKey:
    """`first` is the side, in degrees, that was measured first.

    >>> key_of("sweep-front", Side("sweep", 0), first=270), key_of("oven,220deg", None, first=270)
    (Side(series='sweep', degrees=90), 'oven,220deg')
    """
    if side is None:
        return name
    return Side(side.series, round((side.degrees - (first or 0)) % 360, 3))


def first_side(readings: Sequence[Reading]) -> float | None:
    return next((r.side.degrees for r in readings if r.values and r.side), None)


def reference_side(case: Case) -> float | None:
    """The side that was measured first or, before any was, the nearest one."""
    if (side := first_side(case.readings)) is not None:
        return side
    sided = [m for m in case.task.measurements if m.side and m.name not in case.failed]
    nearest = min(sided, key=lambda m: case.task.travel_seconds(START, m), default=None)
    return nearest.side.degrees if nearest and nearest.side else None


def barred_as_first(case: Case) -> set[str]:
    """The measurements that may not come first, because the keys assume the nearest side does."""
    if first_side(case.readings) is not None:
        return set()
    nearest = reference_side(case)
    return {m.name for m in case.task.measurements if m.side and m.side.degrees != nearest}
