"""How fast the planner is, beside other solvers in the same run."""

import json
import subprocess
import sys
import time
from statistics import median

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.costs import ErrorCost
from robocsl.decide.loop import Decision
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import PlanSettings, Problem, Table
from robocsl.decide.task import Measurement, Task
from tools.common import print_table, shared_folder
from tools.planner.baselines import Streed, greedy_cost, mean_cost
from tools.problems import public_problem

REPEATS = 3


def against_exhaustive_search(runs=7):
    """Each run is a new process, with `solve_seconds` counted in processor time."""
    in_processor_time = "import runpy, time; time.perf_counter = time.process_time; "
    rows = []
    for name in ("pima_fine", "breast_fine"):
        path = shared_folder() / f"problems/{name}.yaml"
        solver = (
            f"runpy.run_path({str(shared_folder() / 'reference/exact.py')!r}, None, '__main__')"
        )
        planner = "runpy.run_module('robocsl', None, '__main__')"
        commands = [solver, path], [planner, "plan", path, "--json"]
        pairs = [
            [_json_of(in_processor_time + c, *rest) for c, *rest in commands] for _ in range(runs)
        ]
        slow, quick = np.array([[run["solve_seconds"] for run in pair] for pair in pairs]).T
        (exact, plan), ratios = pairs[0], slow / quick
        difference = abs(plan["expected_cost"] - exact["expected_cost"])
        spread = f"{median(ratios):.1f} ({ratios.min():.1f} to {ratios.max():.1f})"
        seconds = (f"{median(each):.2f}" for each in (slow, quick))
        rows.append((name, plan["optimal"], f"{difference:.0e}", *seconds, spread))
    print_table(["problem", "proved", "difference", "exhaustive s", "AO* s", "ratio"], rows)


def _json_of(program, *arguments):
    command = [sys.executable, "-B", "-c", program, *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def against_streed():
    rows = []
    for name in ("pima", "heart", "breast"):
        problem = public_problem(f"{name}_prices", f"{name}_3bin", model="counts", smoothing=0)
        theirs, ours = [], []
        for _ in range(REPEATS):
            streed, began = Streed(problem, max_depth=6), time.perf_counter()
            streed.fit()
            theirs.append(time.perf_counter() - began)
            ours.append(make_plan(problem, SearchLimits()))
        cost = mean_cost(streed, problem.task, problem.table)
        seconds = median(plan.solve_seconds for plan in ours)
        figures = ours[0].expected_cost, seconds, cost, median(theirs)
        rows.append((name, ours[0].optimal, *(f"{figure:.2f}" for figure in figures)))
    print_table(["table", "proved", "optimum", "AO* s", "STreeD's cost", "STreeD s"], rows)


def wide_problem(model, rows=50_000, attributes=40):
    """A label that depends on many attributes a little, with noise."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, attributes))
    score = values @ (2 / (1 + np.arange(attributes))) + values[:, 3] * values[:, 5]
    labels = np.where(score + rng.normal(size=rows) > 0.5, "yes", "no").astype(object)
    names = [f"x{index}" for index in range(attributes)]
    measurements = tuple(Measurement(name, price=float(rng.integers(1, 20))) for name in names)
    task = Task(measurements, ("no", "yes"), ErrorCost(1000))
    return Problem(
        task, Table(dict(zip(names, values.T, strict=True)), labels), PlanSettings(model)
    )


def time_limit():
    rows = []
    for model in ("counts", "auto"):
        large = {
            "thyroid": public_problem("thyroid_prices", model=model),
            "40 by 50,000": wide_problem(model),
        }
        for name, problem in large.items():
            plan = make_plan(problem, SearchLimits(seconds=2))
            greedy = f"{greedy_cost(problem):.1f}" if model == "counts" else ""
            costs = f"{plan.expected_cost:.1f}", f"{plan.lower_bound:.1f}", greedy
            on_rows = mean_cost(plan.policy, problem.task, problem.table.take(np.arange(3000)))
            rows.append((name, model, f"{plan.solve_seconds:.2f}", *costs, f"{on_rows:.1f}"))
    print_table(["table", "model", "seconds", "expected", "bound", "greedy", "on its rows"], rows)


def one_step():
    rows, rng = [], np.random.default_rng(0)
    for name in ("pima_paper", "breast_fine", "heart_prices"):
        problem = public_problem(name)
        policy, cases = make_plan(problem, SearchLimits()).policy, []
        for row in range(len(problem.table)):
            cases.append(Case(problem.task))
            while not isinstance(action := policy.act(cases[-1]), Decision):
                cases.append(cases[-1].after(problem.table.source(row, rng)(action)))
        times = []
        for case in cases:
            began = time.perf_counter()
            policy.act(case)
            times.append(1e6 * (time.perf_counter() - began))
        rows.append((name, len(cases), f"{np.mean(times):.1f}", f"{np.quantile(times, 0.99):.1f}"))
    print_table(["problem", "steps", "mean µs", "99th percentile µs"], rows)
