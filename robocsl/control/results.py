"""A run's records as JSON entries and as lines for an 80-column terminal."""

from collections.abc import Sequence
from statistics import fmean

from robocsl.control.controller import Record
from robocsl.files.scene import ASK, Scene


def describe(record: Record) -> dict[str, object]:
    example = record.example
    return {
        "kind": record.kind,
        "label": example.label,
        "decision": example.decision or ASK,
        "measurements": [reading.measurement for reading in example.readings],
        "sensing_seconds": record.sensing_seconds,
        "cost": round(record.bill.total, 6),
        "late": record.is_late,
        "grasp": record.grasp,
        "grasp_seconds": record.grasp_seconds,
    }


def summarise(records: Sequence[Record], examples_seen: int) -> dict[str, float]:
    return {
        "objects": len(records),
        "errors": sum(record.is_wrong for record in records),
        "asks": sum(record.asked for record in records),
        "mean_sensing_seconds": fmean(record.sensing_seconds for record in records),
        "mean_cost": fmean(record.bill.total for record in records),
        "examples_seen": examples_seen,
        "late": sum(record.is_late for record in records),
        "grasps_tried": sum(record.grasp in ("held", "missed") for record in records),
        "grasps_held": sum(record.grasp == "held" for record in records),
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
        example = record.example
        sensed = [
            ("+" if i >= record.decided_after else " ") + reading.measurement
            for i, reading in enumerate(example.readings)
        ] or [" nothing"]
        if len(sensed) > self._MOST_READINGS:
            sensed = [sensed[0], f" and {len(sensed) - 1} more"]
        verdict = f"no: {example.label}" if record.is_wrong else "right"
        verdict = f"is {example.label}" if record.asked else verdict
        time = f"{record.sensing_seconds:.0f} s{'!' if record.is_late else ' '}"
        chose = example.decision or ASK
        first = self._line(
            number, record.kind or "?", sensed[0], time, chose, verdict, record.grasp
        )
        return "\n".join([first, *(self._line("", "", more, *[""] * 4) for more in sensed[1:])])

    def summary(self, records: Sequence[Record], examples_seen: int) -> str:
        figures = summarise(records, examples_seen)
        right = figures["objects"] - figures["errors"] - figures["asks"]
        lines = [
            "objects   {objects}: {right} right, {errors} wrong, {asks} asked",
            "sensing   {mean_sensing_seconds:.1f} s an object, travel included (+: only to learn)",
            *["late (!)  {late} decided after the deadline"] * bool(figures["late"]),
            "cost      {mean_cost:.1f} an object",
            "grasps    {grasps_held} of {grasps_tried} held (the taught grasp is the one tried)",
            "examples  {examples_seen} seen in all",
        ]
        return "\n".join(lines).format(right=right, **figures)

    def _line(self, *cells: object) -> str:
        return self._row.format(*cells).rstrip()
