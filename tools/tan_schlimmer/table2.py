"""Table 2: the four learners on the noise-free robot"""

from collections import defaultdict
from itertools import product

import numpy as np

from robocsl.decide.learners.registry import make_learner
from tools.common import print_table
from tools.tan_schlimmer.recording import record
from tools.tan_schlimmer.trials import COST_SENSITIVE, NAMES, converge, mean, with_progress

ORIENTATIONS = (0, 90, 180, 270)
ORDERS = range(5)
MAX_ROUNDS = 50
PAPER = {
    "id3": (2111.0, 5.5, 3118.5, 5.5),
    "cs-id3": (101.8, 9.3, 106.1, 9.7),
    "ibl": (2111.0, 6.0, 3118.5, 6.0),
    "cs-ibl": (100.5, 11.6, 109.1, 15.5),
}


def main() -> None:
    runs = defaultdict(list)
    for name, padded, degrees, order in with_progress(
        "Sorting", product(NAMES, (False, True), ORIENTATIONS, ORDERS)
    ):
        recording = record(degrees)
        if padded:
            recording = recording.with_irrelevant(np.random.default_rng([1, degrees, order]))
        rounds = recording.rounds(np.random.default_rng([0, degrees, order]), MAX_ROUNDS)
        runs[name, padded].append(converge(make_learner(name), recording.task, rounds))
    cost = {key: np.mean([run.cost for run in group]) for key, group in runs.items()}
    errors = {key: np.mean([run.errors for run in group]) for key, group in runs.items()}

    def row(name):
        ours = (cost[name, False], errors[name, False], cost[name, True], errors[name, True])
        return [NAMES[name], *(f"{a:.1f} ({b})" for a, b in zip(ours, PAPER[name], strict=True))]

    task = record(ORIENTATIONS[0]).task
    print(f"{len(task.measurements)} measurements give {len(task.by_feature)} features.")
    unfinished = sum(not run.converged for group in runs.values() for run in group)
    print(f"{unfinished} runs were cut off.")
    print("The paper's figures are in brackets.\n")
    header = ["Learner", "Seconds", "Errors", "Seconds, with irrelevant", "Errors, with irrelevant"]
    print_table(header, map(row, NAMES))
    print_table(
        ["Learner", "Times cheaper", "Irrelevant features add", "Procedures an object"],
        [
            [
                NAMES[name],
                f"{cost['id3', False] / cost[name, False]:.0f}",
                f"{cost[name, True] / cost[name, False] - 1:.0%}",
                f"{np.mean([mean(run.learning, 'measurements') for run in runs[name, False]]):.2f}",
            ]
            for name in COST_SENSITIVE
        ],
    )
