"""The `robocsl stream` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from robocsl.errors import InputError, require_non_negative
from robocsl.ui.cli.data.cases import (
    EncodingOption,
    StrictOption,
    read_checked_cases,
    unfamiliar_key,
)
from robocsl.ui.cli.data.plan import interruptible_limits
from robocsl.ui.cli.interrupts import exit_if_partial, interruptible
from robocsl.ui.cli.options import (
    DataOption,
    JsonOption,
    PolicyOutOption,
    ProblemArgument,
    SeedOption,
)
from robocsl.ui.cli.output import print_figures, progress

if TYPE_CHECKING:
    from robocsl.decide.arrivals import Arrivals

_DEFAULT_ARRIVALS = 3000
_SINGLE_CASE_EFFORT = 2e8
"""The limit on the search for one case's policy, in `SearchLimits.effort` units.

It proves a policy optimal on a table of the paper's size, and keeps larger ones from taking long.
"""


def command(
    problem: ProblemArgument,
    data: DataOption = None,
    test: Annotated[
        Path | None, Option(metavar="CSV", help="Simulate with these rows, not the training rows.")
    ] = None,
    arrival_rate: Annotated[
        float | None, Option(metavar="R", help="Cases arriving per second.", show_default=False)
    ] = None,
    poisson: Annotated[
        bool,
        Option(
            "--poisson",
            help="Cases arrive at any time, not just on whole seconds. Implied by a rate above 1.",
        ),
    ] = False,
    arrival_times: Annotated[
        Path | None, Option(metavar="CSV", help="Replay the arrival times in this file.")
    ] = None,
    arrivals: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help=f"How many cases to simulate. By default, {_DEFAULT_ARRIVALS} or all recorded.",
        ),
    ] = None,
    opportunity: Annotated[
        Literal["auto", "none", "a", "b", "c", "iterated"],
        Option(help="How to estimate the cost of delaying the cases that wait."),
    ] = "auto",
    length_resolution: Annotated[
        int | None,
        Option(min=1, metavar="N", help="The step between the queue lengths planned for."),
    ] = None,
    wait_resolution: Annotated[
        float | None, Option(metavar="SECONDS", help="The step between the mean waits planned for.")
    ] = None,
    out: PolicyOutOption = None,
    seed: SeedOption = 0,
    strict: StrictOption = False,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Plan for cases that queue, and simulate a stream of them."""
    from robocsl.decide.planning.planner import make_plan, plan_for_stream
    from robocsl.decide.planning.queueing.planner import QueueResolution
    from robocsl.decide.planning.queueing.simulation import simulate_stream
    from robocsl.io.text import require_writable
    from robocsl.storage.policies import save_policy
    from robocsl.tables.problem import load_problem

    times, rate, count, bernoulli = _arrivals(arrival_rate, arrival_times, poisson, arrivals, seed)
    resolution = QueueResolution(length_resolution, wait_resolution, bernoulli)
    with progress("Reading", lines=True):
        loaded = load_problem(problem, data)
    cases = test and read_checked_cases(
        test, loaded.task, loaded.layout, encoding=encoding, strict=strict
    )
    if out is not None:
        require_writable(out, problem, loaded.data, test, arrival_times)
    with interruptible_limits() as limits:
        limits.effort = _SINGLE_CASE_EFFORT
        plan = make_plan(loaded, limits)
        policy = plan_for_stream(loaded, plan, rate, opportunity, resolution, limits)
    if out is not None:
        save_policy(out, policy, loaded.layout)
    with interruptible() as interrupted, progress("Streaming", count, lines=True) as step:

        def is_stopped() -> bool:
            step("")
            return interrupted.is_set()

        rows = cases or loaded.table
        figures = simulate_stream(policy, policy.task, rows, times, count, seed, is_stopped)
    print_figures(
        {**figures, **unfamiliar_key(cases.unfamiliar if cases else (), as_json)}, as_json
    )
    exit_if_partial(int(figures["arrivals"]), count, "arrivals")


def _arrivals(
    rate: float | None, recording: Path | None, poisson: bool, count: int | None, seed: int
) -> "tuple[Arrivals, float, int, bool]":
    """Return the arrivals, their rate, how many to simulate, and whether they are Bernoulli."""
    from robocsl.decide.arrivals import random_arrivals
    from robocsl.tables.arrival_times import read_arrival_times

    if rate is not None:
        require_non_negative("--arrival-rate", rate)
    if recording is not None:
        times = read_arrival_times(recording)
        if rate is None and not times[-1]:
            raise InputError(f"{recording} spans no time, so give --arrival-rate as well")
        rate = (len(times) - 1) / times[-1] if rate is None else rate
        return lambda: iter(times), rate, min(count or len(times), len(times)), False
    if rate is None:
        raise InputError("give --arrival-rate, or --arrival-times with a recording")
    bernoulli = rate <= 1 and not poisson
    arrivals = random_arrivals(rate, seed, "bernoulli" if bernoulli else "poisson")
    return arrivals, rate, count or _DEFAULT_ARRIVALS, bernoulli
