"""The `robocsl plan` command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from robocsl.errors import InputError
from robocsl.ui.cli.interrupts import interruptible
from robocsl.ui.cli.options import DataOption, JsonOption, PolicyOutOption, ProblemArgument
from robocsl.ui.cli.output import print_figures, print_table, progress

if TYPE_CHECKING:
    from robocsl.decide.planning.aostar.anytime import SearchLimits

_DEFAULT_MEGABYTES = 1024


def command(
    problem: ProblemArgument,
    data: DataOption = None,
    out: PolicyOutOption = None,
    time_limit: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Stop after this long, with the best policy so far."),
    ] = None,
    memory_limit: Annotated[
        int, Option(min=16, metavar="MB", help="Stop before the search uses more memory than this.")
    ] = _DEFAULT_MEGABYTES,
    heuristic: Annotated[
        Literal["tight", "paper"],
        Option(help="The search's lower bound. `paper` is Arnt and Zilberstein's equation 2."),
    ] = "tight",
    curve: Annotated[
        Path | None,
        Option(
            metavar="PICTURE", help="Also give error against spending; draw it as .svg or .png."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compute a policy from a table: what to measure, in what order, and when to decide."""
    from robocsl.decide.planning.planner import make_plan
    from robocsl.decide.planning.validation import error_curve
    from robocsl.io.text import require_writable
    from robocsl.storage.policies import save_policy
    from robocsl.tables.problem import load_problem

    with progress("Reading", lines=True):
        loaded = load_problem(problem, data)
    if curve is not None and curve.suffix.lower() not in (".svg", ".png"):
        raise InputError(f"--curve must end in .svg or .png, and {curve} does not")
    for path in filter(None, (out, curve)):
        require_writable(path, problem, loaded.data)
    with interruptible_limits(time_limit, memory_limit) as limits:
        plan = make_plan(loaded, limits, heuristic)
        figures: dict[str, object] = dict(plan.figures(loaded.table, limits))
        points = error_curve(plan.folds, plan.policy.task, limits) if curve else []
    if out is not None:
        save_policy(out, plan.policy, loaded.layout)
    if curve is not None:
        _draw_curve(points, curve)
    print_figures(figures | {"curve": points} if curve and as_json else figures, as_json)
    if points and not as_json:
        print()
        header = [key.replace("_", " ") for key in points[0]]
        print_table([header, *([f"{value:.4g}" for value in point.values()] for point in points)])


def _draw_curve(points: list[dict[str, float]], path: Path) -> None:
    from robocsl.ui.report.plots.error_curve import draw_error_curve
    from robocsl.ui.report.plots.figures import figure_style, save

    if not points:
        raise InputError("--curve needs rows to hold out, and time to run them; give more of both")
    with figure_style():
        save(draw_error_curve(points), path, "Error against spending")


@contextmanager
def interruptible_limits(
    seconds: float | None = None, megabytes: int = _DEFAULT_MEGABYTES
) -> "Iterator[SearchLimits]":
    """Yield search limits that show progress and heed Ctrl-C.

    The first Ctrl-C ends the search with its best policy so far. A second ends the program.
    """
    from robocsl.decide.planning.aostar.anytime import SearchLimits, seconds_allowed

    seconds = seconds_allowed("--time-limit", seconds)
    with interruptible() as interrupted, progress("Planning", lines=True) as step:
        yield SearchLimits(
            seconds,
            megabytes << 20,
            interrupted=interrupted.is_set,
            report=lambda low, best: step(f"best {best:.6g}, bound {low:.6g}; Ctrl-C keeps it"),
        )
