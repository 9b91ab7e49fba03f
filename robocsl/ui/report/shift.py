"""The report's opening, for operators: dates, throughput, destinations, questions and stops."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from robocsl.mission.supervision.questions import open_questions
from robocsl.storage.history import History
from robocsl.storage.records import LEFT, UNFINISHED, Record, RunEvent
from robocsl.ui.report.blocks import Block, Cell, Grid, count
from robocsl.ui.report.wording import likeliest_text, reading_text, time_text

_MAX_ROWS = 100
_NO_BIN_TEXTS = {
    LEFT: "left",
    "held": "lifted and put back",
    "missed": "left after a miss",
    "dropped": "dropped on the way to its bin",
    "blocked": "left, out of reach",
    "gone": "gone before the grasp",
    UNFINISHED: "unknown: not finished",
}
"""What became of an object that reached no bin, by the outcome of its grasp."""


def overview(history: History) -> Iterator[Block]:
    times = sorted([e.time for e in history.events] + [r.time for r in history.records if r.time])
    if times:
        yield f"From {time_text(times[0])} to {time_text(times[-1])}."
    if any(record.time is None for record in history.records):
        yield "Objects from release 1 have no dates."
    handled = history.handled
    timed = [record for record in handled if record.cycle_seconds]
    if hours := sum(record.cycle_seconds for record in timed) / 3600:
        alone = sum(record.consulted is None for record in handled)
        yield (
            f"{count(len(handled), 'object')}, {alone} of them with no teacher. That is "
            f"{len(timed) / hours:.0f} objects an hour, over {hours:.2f} hours of the "
            f"{'simulated ' if history.simulated else ''}robot's time, without pauses."
        )
    if unfinished := _unfinished(history):
        yield f"Not counted: {count(len(unfinished), 'object')} whose grasp was not finished."
    causes = Counter(event.cause for event in history.events)
    yield (
        f"{count(len(open_questions(history)), 'open question')}, and "
        f"{count(causes['fault'] + causes['error'], 'stop')} for a fault or an error."
    )


def destinations(history: History) -> Block:
    records = history.handled + _unfinished(history)
    tally = Counter((_destination(record), _acted_on(record)) for record in records)
    rows: list[list[Cell]] = [[*key, objects] for key, objects in sorted(tally.items())]
    return Grid("Objects by destination", ["where", "as", "objects"], rows) if rows else "Nothing."


def questions(history: History) -> Block:
    records = open_questions(history)
    rows: list[list[Cell]] = [
        [
            *(r.number, time_text(r.time), r.question, likeliest_text(r)),
            "; ".join(map(reading_text, r.readings)),
        ]
        for r in records[-_MAX_ROWS:]
    ]
    columns = ["#", "when", "why", "likeliest", "readings"]
    return _latest_rows("Answer with robocsl correct NUMBER LABEL", columns, rows, len(records))


def stops(history: History) -> Block:
    rows: list[list[Cell]] = []
    for before, event in pairwise([None, *history.events]):
        assert event is not None
        if event.event == "start" and before is not None and before.event != "stop":
            rows.append([f"after {time_text(before.time)}", "stop", "killed, or the power failed"])
        if event.event != "start":
            rows.append([time_text(event.time), _event_name(event), event.reason or ""])
    columns = ["when", "what", "why"]
    return _latest_rows("Stops, pauses and warnings", columns, rows[-_MAX_ROWS:], len(rows))


def _unfinished(history: History) -> list[Record]:
    return [record for record in history.records if record.grasp == UNFINISHED]


def _destination(record: Record) -> str:
    if record.bin is not None:
        return record.bin
    if record.question is not None:
        return "left as a question"
    if record.grasp == "held" and record.time is None:
        return "lifted"  # release 1 did not record the bin
    return _NO_BIN_TEXTS.get(record.grasp, record.grasp)


def _acted_on(record: Record) -> str:
    """Return the label that the robot acted on, or a dash."""
    if record.action != LEFT:
        return record.action
    if record.question:
        return "-"
    return (record.decision if record.consulted is None else record.label) or "-"


def _event_name(event: RunEvent) -> str:
    return event.cause if event.cause in ("fault", "error") else event.event


def _latest_rows(title: str, columns: list[str], rows: list[list[Cell]], total: int) -> Block:
    note = f" (the last {len(rows)} of {total})" if len(rows) < total else ""
    return Grid(title + note, columns, rows) if rows else "None."
