"""What `evaluate`, `decide` and `stream` share: reading further cases, and running a policy."""

import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from robocsl.errors import InputError, error_context
from robocsl.ui.cli.interrupts import interruptible
from robocsl.ui.cli.output import progress

if TYPE_CHECKING:
    from robocsl.arrays import Floats
    from robocsl.decide.planning.evaluation import CaseCosts
    from robocsl.decide.planning.policy import AnyPolicy
    from robocsl.decide.table import Table
    from robocsl.decide.task import Task
    from robocsl.io.tables.familiar import Unfamiliar
    from robocsl.io.tables.layout import TableSchema
    from robocsl.tables.cases import Cases

StrictOption = Annotated[
    bool, Option("--strict", help="Refuse a value that is unlike any in the training table.")
]
EncodingOption = Annotated[
    str | None, Option(metavar="NAME", help="The table's encoding, such as utf-8 or cp1250.")
]

_BATCH_SECONDS = 0.2
_MAX_WARNINGS = 20


def read_checked_cases(
    path: Path,
    task: "Task",
    schema: "TableSchema",
    *,
    encoding: str | None,
    strict: bool,
    need_labels: bool = True,
) -> "Cases":
    from robocsl.io.tables.layout import require_encoding
    from robocsl.tables.cases import read_cases

    with error_context("--encoding"):
        schema = schema.model_copy(
            update={"encoding": require_encoding(encoding or schema.encoding)}
        )
    with progress("Reading", lines=True):
        cases = read_cases(path, task, schema, need_labels)
    report_unfamiliar(cases.unfamiliar, strict)
    return cases


def report_unfamiliar(reports: "Sequence[Unfamiliar]", strict: bool) -> None:
    for report in reports[:_MAX_WARNINGS]:
        print(f"Warning: {report.message}", file=sys.stderr)
    if len(reports) > _MAX_WARNINGS:
        more = len(reports) - _MAX_WARNINGS
        print(f"Warning: and so in {more} more columns; --json lists them all", file=sys.stderr)
    if reports and strict:
        raise InputError(
            f"--strict refuses the unfamiliar values of {reports[0].column}; "
            "correct them, or plan again from a table that has such values"
        )


def unfamiliar_key(reports: "Sequence[Unfamiliar]", as_json: bool) -> dict[str, object]:
    return {"unfamiliar": list(map(asdict, reports))} if as_json else {}


def run_rows(
    description: str, policy: "AnyPolicy", table: "Table", seconds: "Floats", waited: float = 0.0
) -> "CaseCosts":
    """The results for all rows or, after Ctrl-C, for the first. A batch takes about 0.2 s."""
    import numpy as np

    from robocsl.decide.planning.evaluation import CaseCosts, evaluate

    parts, done, size = list[CaseCosts](), 0, 1
    with interruptible() as interrupted, progress(description, lines=True) as step:
        while done < len(table) and not (parts and interrupted.is_set()):
            began, rows = time.monotonic(), np.arange(done, min(done + size, len(table)))
            parts.append(evaluate(policy, table.take(rows), waited=waited, seconds=seconds[rows]))
            done += len(rows)
            size *= 2 if time.monotonic() - began < _BATCH_SECONDS else 1
            step(f"{done:,} of {len(table):,} rows")
    return CaseCosts.joined(parts)
