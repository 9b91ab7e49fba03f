"""Arnt and Zilberstein's experiment on streams of cases. Run `python -m tools.streams`."""

import argparse
import resource
import time
from dataclasses import replace
from itertools import product

import numpy as np
from rich.console import Console
from rich.progress import track
from scipy.stats import gmean

from robocsl.decide.arrivals import random_arrivals
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.planning.queueing.planner import QueuePlanner, QueueResolution
from robocsl.decide.planning.queueing.simulation import simulate_stream
from tools.common import FIGURES, half_interval, print_table, with_interval
from tools.problems import public_problem, split

TABLES = ("bupa", "pima", "breast")
RATES = (0.05, 0.1, 0.2, 0.4)
METHODS = {
    "paper": ("none", "a", "b", "c", "iterated"),
    "fine": ("none", "a", "b", "c", "iterated", "auto"),
}
ESTIMATES = ("a", "b", "c")
ARRIVALS = 3000
FIRST_SEED = 1000
"""The methods were developed on the splits from 0 up."""


def measure(splits):
    """Return the cost and time cost by (table, rate, grid, method), and the longest plan."""
    results, longest = {}, 0.0
    runs = list(product(TABLES, METHODS, range(FIRST_SEED, FIRST_SEED + splits)))
    for name, grid, seed in track(runs, "streams", console=Console(stderr=True), transient=True):
        train, test = split(public_problem(f"{name}_{grid}"), seed)
        plan = make_plan(train, SearchLimits())

        def record(policy, rate, key, test=test, seed=seed):
            figures = simulate_stream(
                policy, policy.task, test, random_arrivals(rate, seed), ARRIVALS, seed
            )
            results.setdefault(key, []).append((figures["mean_cost"], figures["mean_time_cost"]))

        record(plan.policy, 0, (name, 0, grid, "none"))
        for rate in RATES:
            single = replace(plan.policy, task=replace(train.task, arrival_rate=rate))
            planner = QueuePlanner(
                single, plan.model, train.table, QueueResolution(), SearchLimits()
            )
            shared = plan.solve_seconds
            for method in METHODS[grid]:
                began = time.perf_counter()
                policy = planner.policy(method)
                seconds = time.perf_counter() - began
                longest = max(longest, shared + seconds)
                if method == "a":  # it builds what the later ones reuse
                    shared += seconds
                record(policy, rate, (name, rate, grid, method))
    return {key: np.array(values) for key, values in results.items()}, longest


def report(results):
    cells = list(product(TABLES, RATES))

    def costs(cell, grid, method):
        return results[(*cell, grid, method)][:, 0]

    def best(cell, grid):
        return min((costs(cell, grid, method) for method in ESTIMATES), key=np.mean)

    for grid, methods in METHODS.items():
        print(f"On the {grid} grid:\n")
        rows = [(*cell, *(with_interval(costs(cell, grid, m)) for m in methods)) for cell in cells]
        means = [gmean([costs(cell, grid, m).mean() for cell in cells]) for m in methods]
        last = ("geometric mean", "", *(f"{mean:.0f}" for mean in means))
        print_table(["table", "rate", *methods], [*rows, last])

    rows, ratios = [], []
    for cell in cells:
        auto = costs(cell, "fine", "auto")
        others = best(cell, "paper"), best(cell, "fine"), costs((cell[0], 0), "fine", "none")
        ratios.append([auto.mean() / other.mean() for other in others])
        rows.append((*cell, *(with_interval(auto - other, 1) for other in others)))
    rows.append(("geometric mean", "", *(f"{100 * (r - 1):+.1f}%" for r in gmean(ratios))))
    print("auto, less each of these on the same split:\n")
    print_table(["table", "rate", "best of a, b, c: paper", "the same: fine", "no queue"], rows)

    def wins(grid, method, other):
        gaps = [costs(cell, grid, other) - costs(cell, grid, method) for cell in cells]
        clear = sum(gap.mean() > half_interval(gap) for gap in gaps)
        return f"{sum(gap.mean() > 0 for gap in gaps)} ({clear})"

    pairs = [
        *((m, "none") for m in ESTIMATES),
        ("b", "a"),
        ("c", "a"),
        ("c", "b"),
        ("iterated", "c"),
    ]
    print("Cells of 12 in which the first costs less (beyond the interval):\n")
    print_table(
        ["grid", *(f"{a} < {b}" for a, b in pairs)],
        [(grid, *(wins(grid, a, b) for a, b in pairs)) for grid in METHODS],
    )


def draw(results):
    """The paper's figures 3 to 5, with `auto` on the fine grid beside its four methods."""
    import matplotlib.pyplot as plt

    bars = [*(("paper", method) for method in ("none", *ESTIMATES)), ("fine", "auto")]
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    for number, (name, panel) in enumerate(zip(TABLES, panels, strict=True), 3):
        for place, (grid, method) in enumerate(bars):
            runs = np.array([results[name, rate, grid, method] for rate in RATES])
            total, time_cost = runs.mean(axis=1).T
            x, errors = np.arange(4) + (place - 2) / 6, [half_interval(r[:, 0]) for r in runs]
            label = method if grid == "paper" else "auto, fine grid"
            panel.bar(x, total, 1 / 6, yerr=errors, label=label, error_kw={"lw": 0.7})
            panel.bar(x, time_cost, 1 / 6, color="black", alpha=0.3)
        ceiling = 1.8 * max(results[name, rate, "paper", "a"][:, 0].mean() for rate in RATES)
        panel.set(title=f"Figure {number}: {name}", xlabel="arrivals a second", ylim=(0, ceiling))
        panel.set_xticks(range(4), RATES)
        for index, rate in enumerate(RATES):
            if (unaware := results[name, rate, "paper", "none"][:, 0].mean()) > ceiling:
                panel.text(index - 0.22, 0.94 * ceiling, f"{unaware:.0f}", fontsize=8)
    panels[0].set_ylabel("mean cost (darker: time cost)")
    panels[0].legend(ncols=3, fontsize=8, loc="upper left")
    figure.savefig(FIGURES / "streams.png", dpi=80)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=5)
    results, longest = measure(parser.parse_args().splits)
    report(results)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"The longest plan took {longest:.1f} s, and the peak memory was {peak:.0f} MB.")
    draw(results)
