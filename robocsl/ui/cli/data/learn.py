"""The `robocsl learn` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from robocsl.ui.cli.interrupts import exit_if_partial, interruptible
from robocsl.ui.cli.options import (
    DataOption,
    JsonOption,
    LearnerOption,
    ProblemArgument,
    SeedOption,
)
from robocsl.ui.cli.output import print_figures, progress


def command(
    problem: ProblemArgument,
    data: DataOption = None,
    learner: LearnerOption = "tcsc",
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="Save what was learned, as JSON.")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Learn from a table's rows one by one, paying for each value that is read."""
    from robocsl.decide.learners.online import learn_rows
    from robocsl.decide.learners.registry import make_learner
    from robocsl.io.text import require_writable
    from robocsl.storage.models import TrainedModel, save_model
    from robocsl.tables.problem import load_problem

    with progress("Reading", lines=True):
        loaded = load_problem(problem, data)
    model = make_learner(learner)
    if out is not None:
        require_writable(out, problem, loaded.data)
    examples, costs, errors = [], [], 0
    with (
        interruptible() as interrupted,
        progress("Learning", len(loaded.table), lines=True) as step,
    ):
        for example, cost in learn_rows(model, loaded, seed):
            examples.append(example)
            costs.append(cost)
            errors += example.decision != example.label
            step(f"{errors} wrong of {len(examples)}")
            if interrupted.is_set():
                break
        if out is not None:
            save_model(out, TrainedModel(learner, model, loaded.task, examples, loaded.layout))
    rows = len(examples)
    figures = {
        "rows": rows,
        "errors": errors,
        "mean_cost": sum(cost.total / rows for cost in costs),
        "mean_error_cost": sum(cost.error / rows for cost in costs),
        "mean_price": sum(cost.price / rows for cost in costs),
        "mean_time_cost": sum(cost.time / rows for cost in costs),
        "mean_measurements": sum(len(example.readings) for example in examples) / rows,
    }
    print_figures(figures, as_json)
    exit_if_partial(rows, len(loaded.table), "rows")
