"""The `robocsl decide` command."""

import sys
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from robocsl.errors import InputError, require_non_negative
from robocsl.ui.cli.data.cases import (
    EncodingOption,
    StrictOption,
    read_checked_cases,
    report_unfamiliar,
    run_rows,
    unfamiliar_key,
)
from robocsl.ui.cli.interrupts import exit_if_partial
from robocsl.ui.cli.options import JsonOption, PolicyArgument
from robocsl.ui.cli.output import print_figures, print_json
from robocsl.ui.cli.streams import ask

if TYPE_CHECKING:
    from robocsl.decide.case import Value
    from robocsl.decide.planning.policy import AnyPolicy
    from robocsl.decide.task import Task
    from robocsl.io.tables.familiar import Unfamiliar
    from robocsl.io.tables.layout import TableSchema
    from robocsl.tables.cases import Cases

_MAX_CHOICES_SHOWN = 8


def command(
    policy: PolicyArgument,
    table: Annotated[
        Path | None, Argument(metavar="[CSV]", help="Label these rows, instead of asking.")
    ] = None,
    waited: Annotated[
        float, Option(metavar="SECONDS", help="How long each case has waited already.")
    ] = 0.0,
    strict: StrictOption = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply a policy to one case whose values you type, or to each row of a table."""
    from robocsl.storage.policies import read_policy

    require_non_negative("--waited", waited)
    saved, schema = read_policy(policy)
    if table is None:
        _decide_typed_case(saved, schema, waited, strict, as_json)
    else:
        cases = read_checked_cases(
            table, saved.task, schema, encoding=encoding, strict=strict, need_labels=False
        )
        _decide_rows(saved, cases, waited, as_json)


def _decide_typed_case(
    policy: "AnyPolicy", schema: "TableSchema", waited: float, strict: bool, as_json: bool
) -> None:
    """Each measurement is charged its expected time, however long the typing takes."""
    from robocsl.decide.background import SimulatedBackground
    from robocsl.decide.case import Case, Reading
    from robocsl.decide.loop import decide
    from robocsl.decide.task import Measurement

    reports: list[Unfamiliar] = []

    def measure(measurement: Measurement) -> Reading:
        values = {}
        for feature in measurement.features:
            values[feature], report = _ask_value(feature, policy.task, schema)
            if report:
                report_unfamiliar([report], strict)
                reports.append(report)
        return Reading(measurement.name, values, measurement.duration.expected)

    class TypedBackground(SimulatedBackground):
        """Asks for a result only when it is due, so never for one that is abandoned."""

        def start(self, measurement: Measurement) -> float:
            print(f"Start {measurement.name} now.", file=sys.stderr)
            due = self._now + measurement.duration.expected
            self._due.append((due, lambda: measure(measurement)))
            return 0.0

    print("Type each value when asked. If it is not available, just press Enter.", file=sys.stderr)
    case = Case(policy.task, elapsed=waited)
    case, label = decide(policy, measure, case, background=TypedBackground(measure))
    result = {
        "decision": label,
        "measurements": [measurement.name for measurement in case.tried],
        **({"abandoned": list(case.running)} if policy.task.has_background else {}),
        "price": case.price,
        "seconds": case.elapsed,
    }
    print_figures(result | unfamiliar_key(reports, as_json), as_json)


def _ask_value(
    feature: str, task: "Task", schema: "TableSchema"
) -> "tuple[Value, Unfamiliar | None]":
    from robocsl.tables.pictures import reading_pictures

    known = schema.categories.get(feature) or schema.levels.get(feature, ())
    choices = f" ({', '.join(known)})" if 0 < len(known) <= _MAX_CHOICES_SHOWN else ""
    if is_picture := feature in task.picture_features:
        choices = " (a picture's path)"
    while True:
        if (answer := ask(f"{feature}{choices}: ")) is None:
            raise InputError(f"the input ended before {feature} was given")
        try:
            if is_picture:
                return reading_pictures(task, schema.read)(feature, answer), None
            return schema.checked(feature, answer)
        except InputError as error:
            print(error, file=sys.stderr)


def _decide_rows(policy: "AnyPolicy", cases: "Cases", waited: float, as_json: bool) -> None:
    from robocsl.decide.planning.evaluation import expected_seconds
    from robocsl.io.tables.writer import to_csv

    costs = run_rows("Deciding", policy, cases, expected_seconds(policy.task, len(cases)), waited)
    done = len(costs.decisions)
    names = list(policy.task.by_name)
    taken = [list(compress(names, row)) for row in costs.taken.tolist()]
    header = ("row", "decision", "measurements", "price", "seconds")
    columns = (
        range(1, done + 1),
        costs.decisions.tolist(),
        taken if as_json else map("; ".join, taken),
        costs.price.round(6).tolist(),
        costs.elapsed.round(3).tolist(),
    )
    rows = zip(*columns, strict=True)
    if as_json:
        entries = [dict(zip(header, row, strict=True)) for row in rows]
        print_json({"rows": entries, **unfamiliar_key(cases.unfamiliar, as_json)})
    else:
        print(to_csv(header, rows), end="")
    exit_if_partial(done, len(cases), "rows")
