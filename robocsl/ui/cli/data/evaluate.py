"""The `robocsl evaluate` command."""

from robocsl.ui.cli.data.cases import (
    EncodingOption,
    StrictOption,
    read_checked_cases,
    run_rows,
    unfamiliar_key,
)
from robocsl.ui.cli.interrupts import exit_if_partial
from robocsl.ui.cli.options import JsonOption, PolicyArgument, SeedOption, TableArgument
from robocsl.ui.cli.output import print_figures


def command(
    policy: PolicyArgument,
    table: TableArgument,
    seed: SeedOption = 0,
    strict: StrictOption = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure what a saved policy costs on the rows of a table."""
    import numpy as np

    from robocsl.decide.planning.evaluation import draw_seconds
    from robocsl.storage.policies import read_policy

    saved, schema = read_policy(policy)
    cases = read_checked_cases(table, saved.task, schema, encoding=encoding, strict=strict)
    seconds = draw_seconds(saved.task, len(cases), np.random.default_rng(seed))
    costs = run_rows("Evaluating", saved, cases, seconds)
    done = len(costs.decisions)
    figures = costs.figures(cases.labels[:done])
    print_figures({**figures, **unfamiliar_key(cases.unfamiliar, as_json)}, as_json)
    exit_if_partial(done, len(cases), "rows")
