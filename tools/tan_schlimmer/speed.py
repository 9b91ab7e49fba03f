"""Speed of `robocsl learn`"""

import subprocess
import sys
import time
from dataclasses import replace
from itertools import product

import numpy as np

from robocsl.decide.learners.online import learn_rows
from robocsl.decide.learners.registry import make_learner
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem
from tools.common import print_table, shared_folder
from tools.tan_schlimmer.trials import COST_SENSITIVE, NAMES, with_progress

PROBLEMS = ("thyroid_prices", "cy101")
SIZES = (400, 1000, 2000, 4000)
WINDOW = 200


def main() -> None:
    shared = shared_folder()
    rows = []
    for problem, name in with_progress("Whole command", product(PROBLEMS, COST_SENSITIVE)):
        path = shared / "problems" / f"{problem}.yaml"
        command = [sys.executable, "-c", "from robocsl.ui.cli.main import main; main()", "learn"]
        began = time.perf_counter()
        subprocess.run([*command, path, "--learner", name], check=True, capture_output=True)
        rows.append([problem, NAMES[name], f"{time.perf_counter() - began:.1f}"])
    print_table(["Problem", "Learner", "Seconds"], rows)
    print(f"Processor milliseconds an example, over the {WINDOW} up to each size.\n")
    problem = _thyroid(shared)
    print_table(
        ["Learner", *(f"{size:,}" for size in SIZES)],
        [
            [NAMES[name], *_growth(name, problem)]
            for name in with_progress("Growth", COST_SENSITIVE)
        ],
    )


def _thyroid(shared):
    """The training rows are too few, so the test rows make up the number."""
    problem = load_problem(shared / "problems" / "thyroid_prices.yaml")
    table = problem.table
    more = read_cases(shared / "data" / "thyroid_test.csv", problem.task, problem.layout)
    columns = {name: np.append(table.columns[name], more.columns[name]) for name in table.columns}
    joined = replace(table, columns=columns, labels=np.append(table.labels, more.labels))
    return replace(problem, table=joined.take(np.arange(SIZES[-1])))


def _growth(name, problem):
    times = [time.process_time() for _ in learn_rows(make_learner(name), problem)]
    return [f"{1000 * (times[n - 1] - times[n - 1 - WINDOW]) / WINDOW:.1f}" for n in SIZES]
