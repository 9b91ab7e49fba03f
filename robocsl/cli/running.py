"""Works through the objects of `robocsl run`, and prints what was done."""

import sys
from contextlib import nullcontext
from pathlib import Path

from robocsl.cli.run_screen import Rows, summary_lines
from robocsl.cli.shared import print_json, progress
from robocsl.control.queueing import Shift
from robocsl.control.results import describe, summarise, summarise_queue
from robocsl.files.records import Record
from robocsl.files.settings import Settings


def state_folder(settings: Settings) -> Path:
    print(f"Lessons are kept in {settings.state_folder}", file=sys.stderr)
    return settings.state_folder


def work(shift: Shift, objects: int | None, *, as_json: bool, may_prompt: bool) -> None:
    """However the run ends, what was done is printed."""
    controller = shift.controller
    rows = Rows(controller.robot.scene, list(controller.task.by_name))
    records: list[Record] = []
    has_bar = as_json and not may_prompt  # a bar would draw over a prompt
    try:
        with progress("Sorting", objects) if has_bar else nullcontext(lambda _: None) as step:
            while len(records) != objects and (record := shift.handle_next()):
                records.append(record)
                step(record.kind or "")
                if not has_bar:
                    heading = f"{rows.heading()}\n" * (len(records) == 1)
                    lines = heading + rows.lines(controller.objects_met, record)
                    print(lines, file=sys.stderr if as_json else sys.stdout, flush=True)
    except BrokenPipeError:
        raise
    except BaseException as error:
        _report(shift, records, as_json, str(error) or "interrupted")
        raise
    _report(shift, records, as_json, None)


def _report(shift: Shift, records: list[Record], as_json: bool, stopped: str | None) -> None:
    summary = summarise(records, shift.controller.examples_seen) | summarise_queue(shift)
    if as_json:
        print_json(
            {
                "objects": [describe(record) for record in records if not record.skipped],
                "skipped": [describe(record) for record in records if record.skipped],
                "summary": summary,
                "stopped": stopped,
            }
        )
    else:
        print(f"\n{summary_lines(summary)}")
    sys.stdout.flush()
