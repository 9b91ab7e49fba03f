"""Prints a run as it goes, and its summary, as JSON or for an 80-column terminal."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from robocsl.config.scene import ASK, DEFAULT_BIN, Scene
from robocsl.mission.results import describe, summarise, summarise_queue
from robocsl.runtime.base_session import BaseSession
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.session import Session
from robocsl.storage.records import Record
from robocsl.ui.cli.output import print_json, print_table, progress
from robocsl.ui.cli.robot.run_roles import may_prompt
from robocsl.ui.report.blocks import printable

_MAX_READINGS_SHOWN = 8
_TRUTHS = {
    "room": (
        "room",
        "{in_place} of {objects} in place, {knocked_over} knocked over, {collisions} collisions; "
        "{seconds:.0f} s",
    ),
    "world": (
        "truly",
        "{binned} of {to_bin} in their bins, {misbinned} in a wrong one, {disturbed} of "
        "{to_leave} disturbed; {collisions} collisions, {false_claims} false claims; "
        "{seconds:.0f} s",
    ),
    "physics": ("MuJoCo", "{lifted} lifted, {in_bin} in a bin, {knocked_over} knocked over"),
}
_END_OF_TEACHING = {
    "none": "--- the teacher leaves, and the robot works alone ---",
    "doubts": "--- from here on, the robot asks only when in doubt ---",
}


def run_and_print(
    session: BaseSession, objects: int | None, options: RunOptions, *, as_json: bool
) -> None:
    """Run the session, printing each object. The summary is printed however the run ends."""
    formatter: _RecordFormatter | _SightFormatter = _SightFormatter()
    if isinstance(session, Session):
        formatter = _RecordFormatter(session.manipulator.scene, list(session.manipulator.sensing))
    records: list[Record] = []
    has_bar = as_json and not may_prompt(options)  # a bar would draw over a prompt
    try:
        with progress("Sorting", objects) if has_bar else nullcontext(lambda _: None) as step:
            for record in session.run(objects, options):
                lines = [] if records else [formatter.heading()]
                if len(records) == options.teach > 0 and options.supervise != "all":
                    lines.append(_END_OF_TEACHING[options.supervise])
                # An object that the robot goes back for is reported again, but counted once.
                records = [*(old for old in records if old.number != record.number), record]
                step(record.kind or "")
                if not has_bar:
                    text = "\n".join([*lines, formatter.lines(record)])
                    print(text, file=sys.stderr if as_json else sys.stdout, flush=True)
    except BaseException as error:
        _print_summary(session, records, as_json, str(error) or "interrupted")
        raise
    _print_summary(session, records, as_json, None)


def _print_summary(
    session: BaseSession, records: list[Record], as_json: bool, stopped: str | None
) -> None:
    examples = sum(record.taught is not None for record in session.journal.records)
    summary = summarise(
        records,
        examples,
        session.journal.destinations if session.journal.labels_are_kinds else None,
    )
    if session.queue is not None:
        summary |= summarise_queue(session.queue)
    summary["questions"] = sum(record.is_open_question for record in session.journal.records)
    truths = session.truths()
    if as_json:
        print_json(
            {
                "objects": [describe(record) for record in records if not record.skipped],
                "skipped": [describe(record) for record in records if record.skipped],
                "summary": summary,
                "stopped": stopped,
                **truths,
            }
        )
    else:
        right = summary["objects"] - summary["errors"] - summary["asks"] - summary["unchecked"]
        rows = [
            (name, text.format(right=right, **summary))
            for name, text in _summary_templates(summary)
        ]
        shown = (key for key in truths if key != "world" or "room" not in truths)
        rows += [(_TRUTHS[key][0], _TRUTHS[key][1].format(**truths[key])) for key in shown]
        print()
        print_table(rows)
    sys.stdout.flush()


class _SightFormatter:
    """Formats a record of a robot that works by sight: what it took the object for, and did."""

    _ROW = "{:>3} {:<18} {:>5} {:<18} {}"

    def heading(self) -> str:
        return self._ROW.format("#", "object", "views", "took it for", "and then")

    def lines(self, record: Record) -> str:
        if record.skipped:
            return f"{record.number:>3} skipped: {record.skipped}"
        taught = f"taught {record.taught}; " * (record.taught not in (None, record.decision))
        tries = f" after {len(record.tries)} tries" * (len(record.tries) > 1)
        done = f"into {record.bin}{tries}" if record.bin else "left it"
        done = f"question: {record.question}" if record.question else done
        kind, chose = ((name or "?")[:18] for name in (record.kind, record.decision))
        row = self._ROW.format(record.number, kind, record.decided_after, chose, taught + done)
        return printable(row)


class _RecordFormatter:
    """Formats a record as one line, and one more for each further reading or note.

    `+` marks a reading taken after the decision, only to learn from.
    """

    def __init__(self, scene: Scene, measurements: Sequence[str]) -> None:
        kind = max(map(len, ["object", *scene.objects]))
        sensed = max(map(len, measurements)) + 1
        label = max(map(len, scene.labels))
        self._row = (
            f"{{:>3}} {{:<{kind}}} {{:<{sensed}}} {{:>7}} {{:<{label}}} {{:<{label + 5}}} {{}}"
        )

    def heading(self) -> str:
        return self._line("#", "object", " sensed", "time", "chose", "verdict", "grasp")

    def lines(self, record: Record) -> str:
        number = record.number
        if record.skipped:
            return f"{number:>3} skipped after {record.sensing_seconds:.0f} s: {record.skipped}"
        sensed = [
            ("+" if i >= record.decided_after else " ") + reading.measurement
            for i, reading in enumerate(record.readings)
        ] or [" nothing"]
        if len(sensed) > _MAX_READINGS_SHOWN:
            sensed = [sensed[0], f" and {len(sensed) - 1} more"]
        time = f"{record.sensing_seconds:.0f} s{'!' if record.is_late else ' '}"
        chose, kind = record.decision or ASK, record.kind or "?"
        first = self._line(number, kind, sensed[0], time, chose, _verdict(record), record.grasp)
        more = [*sensed[1:], *(f" ({note})" for note in _notes(record))]
        return "\n".join([first, *(self._line("", "", text, *[""] * 4) for text in more)])

    def _line(self, *cells: object) -> str:
        return self._row.format(*cells).rstrip()


def _summary_templates(figures: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the name and the format string of each line of the summary that applies."""
    unchecked = ", {unchecked} unchecked" if figures["unchecked"] else ""
    yield "objects", "{objects}: {right} right, {errors} wrong, {asks} asked" + unchecked
    if figures["skipped"]:
        yield "skipped", "{skipped} more"
    if figures["objects"]:
        yield (
            "sensing",
            "{mean_sensing_seconds:.1f} s an object, with travel (+: taken only to learn)",
        )
        if "busy_share" in figures:
            waits = "{mean_wait_seconds:.1f} s an object, {longest_wait_seconds:.0f} s at most"
            yield "waits", waits + "; busy {busy_share:.0%} of the time"
        if figures.get("overloaded"):
            yield (
                "overload",
                "objects come faster than they are sorted; {still_waiting} or more wait",
            )
        if figures["late"]:
            yield "late (!)", "{late} decided after the deadline"
        yield "cost", "{mean_cost:.1f} an object"
        if figures["mean_trial_seconds"]:
            trials = "{mean_tries:.1f} tries and {mean_trial_seconds:.0f} s an object"
            yield "trials", trials + ", not in the cost"
        if figures["mistaught"]:
            yield (
                "mistaught",
                "{mistaught}: trial grasps and true labels disagree on what to ignore",
            )
        yield "grasps", "{grasps_held} of {grasps_tried} held; {mean_cycle_seconds:.0f} s a cycle"
        if figures["alone_labelled"]:
            yield "alone", "{alone_as_labelled} of {alone_labelled} handled as their labels say"
        elif figures["alone"]:
            yield "alone", "{alone} handled with no teacher"
        if figures["spot_checks"]:
            yield "checked", "{spot_checks} of its decisions, each at the cost of asking"
    if figures["unconfirmed"]:
        yield (
            "unconfirmed",
            "{unconfirmed} let go where their bin should be, but could not be sensed",
        )
    if figures["questions"]:
        yield "questions", "{questions} open; with a state folder, `robocsl questions` lists them"
    yield "examples", "{examples_seen} seen in all"


def _verdict(record: Record) -> str:
    if record.label is None:
        return "no" if record.is_wrong else "unknown" if record.asked else "unchecked"
    if record.asked:
        return f"is {record.label}"
    return f"no: {record.label}" if record.is_wrong else "right"


def _notes(record: Record) -> Iterator[str]:
    tries = "1 try" if len(record.tries) == 1 else f"{len(record.tries)} tries"
    if record.wait_seconds >= 0.5:
        yield f"waited {record.wait_seconds:.0f} s"
    if record.spot_check:
        yield "spot check"
    if record.question:
        yield (f"question: {record.question}")
    elif record.disturbed:
        yield (f"knocked over or away, so no example after {tries}")
    elif record.consulted is None:
        if record.tries:
            yield f"{record.action} after {tries}"
    elif record.taught is None:
        yield (f"no example after {tries}" if record.tries else "no example")
    elif len(record.tries) > 1 or record.taught != record.label:
        yield (f"taught {record.taught} after {tries}")
    if record.unconfirmed:
        yield "the bin was not sensed"
    if record.bin not in (None, DEFAULT_BIN):
        yield f"into {record.bin}"
