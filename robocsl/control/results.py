"""A run's records as JSON entries and as lines for an 80-column terminal."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from robocsl.control.queueing import Shift
from robocsl.files.records import Record
from robocsl.files.scene import ASK, IGNORE, Scene


def describe(record: Record) -> dict[str, object]:
    sensed = {
        "measurements": [reading.measurement for reading in record.readings],
        "sensing_seconds": record.sensing_seconds,
        "wait_seconds": record.wait_seconds,
        "cost": round(record.bill.total, 6),
    }
    if record.skipped:
        return {"reason": record.skipped, **sensed}
    return {
        "kind": record.kind,
        "label": record.label,
        "decision": record.decision or ASK,
        **sensed,
        "late": record.is_late,
        "taught": record.taught,
        "tries": [{"grasp": grasp, "outcome": outcome} for grasp, outcome in record.tries],
        "trial_seconds": record.trial_seconds,
        "disturbed": record.disturbed,
        "grasp": record.grasp,
        "grasp_seconds": record.grasp_seconds,
    }


def summarise(met: Sequence[Record], examples_seen: int) -> dict[str, Any]:
    """Skipped objects are only counted. With no other, a mean is None."""
    records = [record for record in met if not record.skipped]
    return {
        "objects": len(records),
        "errors": sum(record.is_wrong for record in records),
        "asks": sum(record.asked for record in records),
        "mean_sensing_seconds": _mean(record.sensing_seconds for record in records),
        "mean_cost": _mean(record.bill.total for record in records),
        "examples_seen": examples_seen,
        "skipped": len(met) - len(records),
        "late": sum(record.is_late for record in records),
        "grasps_tried": sum(record.grasp in ("held", "missed") for record in records),
        "grasps_held": sum(record.grasp == "held" for record in records),
        "unchecked": sum(_verdict(record) == "unchecked" for record in records),
        "untaught": sum(record.taught is None for record in records),
        "mistaught": sum(map(_is_mistaught, records)),
        "mean_tries": _mean(len(record.tries) for record in records),
        "mean_trial_seconds": _mean(record.trial_seconds for record in records),
        "mean_wait_seconds": _mean(record.wait_seconds for record in records),
        "longest_wait_seconds": max((record.wait_seconds for record in records), default=0.0),
    }


def summarise_queue(shift: Shift) -> dict[str, Any]:
    if not shift.rate:
        return {}
    return {
        "busy_share": shift.busy_share,
        "longest_queue": shift.longest_queue,
        "still_waiting": shift.waiting.length,
        "overloaded": shift.is_overloaded,
    }


class Screen:
    """One line an object, and one more for each further reading. `+` marks one taken to learn."""

    _MOST_READINGS = 8

    def __init__(self, scene: Scene, measurements: Sequence[str]) -> None:
        kind = max(map(len, ["object", *scene.objects]))
        sensed = max(map(len, measurements)) + 1
        label = max(map(len, scene.labels))
        self._row = (
            f"{{:>3}} {{:<{kind}}} {{:<{sensed}}} {{:>7}} {{:<{label}}} {{:<{label + 5}}} {{}}"
        )

    def heading(self) -> str:
        return self._line("#", "object", " sensed", "time", "chose", "verdict", "grasp")

    def lines(self, number: int, record: Record) -> str:
        if record.skipped:
            return f"{number:>3} skipped after {record.sensing_seconds:.0f} s: {record.skipped}"
        sensed = [
            ("+" if i >= record.decided_after else " ") + reading.measurement
            for i, reading in enumerate(record.readings)
        ] or [" nothing"]
        if len(sensed) > self._MOST_READINGS:
            sensed = [sensed[0], f" and {len(sensed) - 1} more"]
        time = f"{record.sensing_seconds:.0f} s{'!' if record.is_late else ' '}"
        chose, kind = record.decision or ASK, record.kind or "?"
        first = self._line(number, kind, sensed[0], time, chose, _verdict(record), record.grasp)
        more = [*sensed[1:], *(f" ({note})" for note in _notes(record))]
        return "\n".join([first, *(self._line("", "", text, *[""] * 4) for text in more)])

    @staticmethod
    def summary(figures: Mapping[str, Any]) -> str:
        right = figures["objects"] - figures["errors"] - figures["asks"] - figures["unchecked"]
        lines = {
            "objects   {objects}: {right} right, {errors} wrong, {asks} asked"
            + ", {unchecked} unchecked" * bool(figures["unchecked"]): True,
            "skipped   {skipped} more": figures["skipped"],
            "sensing   {mean_sensing_seconds:.1f} s an object, travel included "
            "(+: only to learn)": figures["objects"],
            "waits     {mean_wait_seconds:.1f} s an object, {longest_wait_seconds:.0f} s at most; "
            "busy {busy_share:.0%} of the time": figures["objects"] and "busy_share" in figures,
            "overload  objects come faster than they are sorted; "
            "{still_waiting} or more still wait": figures.get("overloaded"),
            "late (!)  {late} decided after the deadline": figures["late"],
            "cost      {mean_cost:.1f} an object": figures["objects"],
            "trials    {mean_tries:.1f} tries and {mean_trial_seconds:.0f} s an object, not in the "
            "cost": figures["mean_tries"],
            "mistaught {mistaught}: what holds and what should be ignored differ": figures[
                "mistaught"
            ],
            "grasps    {grasps_held} of {grasps_tried} held "
            "(the taught grasp is the one tried)": figures["objects"],
            "examples  {examples_seen} seen in all": True,
        }
        shown = (line for line, applies in lines.items() if applies)
        return "\n".join(shown).format(right=right, **figures)

    def _line(self, *cells: object) -> str:
        return self._row.format(*cells).rstrip()


def _is_mistaught(record: Record) -> bool:
    """A grasp that held is a fair lesson on any object that should be grasped."""
    return record.taught is not None and (record.taught == IGNORE) != (record.label == IGNORE)


def _verdict(record: Record) -> str:
    if record.label is None:
        return "no" if record.is_wrong else "unknown" if record.asked else "unchecked"
    if record.asked:
        return f"is {record.label}"
    return f"no: {record.label}" if record.is_wrong else "right"


def _notes(record: Record) -> list[str]:
    notes = [f"waited {record.wait_seconds:.0f} s"] * (record.wait_seconds >= 0.5)
    if record.disturbed:
        notes.append(f"knocked over or away, so no lesson after {_tries(record)}")
    elif record.taught is None:
        notes.append(f"no lesson after {_tries(record)}" if record.tries else "no lesson")
    elif len(record.tries) > 1 or record.taught != record.label:
        notes.append(f"taught {record.taught} after {_tries(record)}")
    return notes


def _tries(record: Record) -> str:
    return "1 try" if len(record.tries) == 1 else f"{len(record.tries)} tries"


def _mean(numbers: Iterable[float]) -> float | None:
    listed = list(numbers)
    return fmean(listed) if listed else None
