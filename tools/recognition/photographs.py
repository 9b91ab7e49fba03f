"""What `plan` and `evaluate` make of real photographs (ETH-80), beside two simple rivals.

    python -m tools.recognition.photographs [--photos FOLDER] [--splits 30] [--seed 0]

Each split teaches three objects of every category, and tests the others. A row has three random
views of one object. A view costs 1, and an error 50. The rivals use the policy's own scores.

The first three objects of each category, by name, were used to design the model. The others are
reported apart: nothing was fitted or chosen on them.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from robocsl.perception.camera.features import load_encoder
from robocsl.storage.policies import policy_from_json, policy_to_json
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem
from tools.common import print_table, shared_folder, with_interval

VIEWS, TAUGHT, DESIGN_OBJECTS, ERROR_COST = ("first", "second", "third"), 3, 3, 50
PROBLEM = f"""
data: train.csv
label: category
split_by: object
images: [first, second, third]
error_cost: {ERROR_COST}
measurements: {{first: {{price: 1}}, second: {{price: 1}}, third: {{price: 1}}}}
"""


def write_table(path, objects, rng):
    """Each photograph is in one row. Returns each row's object."""
    rows = [
        [folder.parent.name, folder, *views]
        for folder in objects
        for views in rng.permutation(sorted(folder.glob("*.jpg"))).reshape(-1, len(VIEWS))
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["category", "object", *VIEWS], *rows])
    return [row[1] for row in rows]


def running_scores(policy, table):
    """After 1, 2 and 3 views: whether the mean score errs, and its margin. Axes: row, views."""
    recogniser = policy.model.recogniser
    scores = np.stack([recogniser.scorer(np.stack(table.columns[view])) for view in VIEWS], axis=1)
    means = scores.cumsum(axis=1) / np.arange(1, len(VIEWS) + 1)[:, None]
    is_wrong = np.array(recogniser.kinds)[means.argmax(axis=2)] != table.labels[:, None]
    return is_wrong, np.diff(np.sort(means)[..., -2:])[..., 0]


def stop_on_margin(is_wrong, margins, threshold):
    """Each row's error and number of views."""
    last = np.column_stack([margins[:, :-1] >= threshold, np.ones(len(margins))]).argmax(axis=1)
    return is_wrong[np.arange(len(last)), last], last + 1


def fitted_threshold(plan):
    """The margin at which stopping costs least, on the plan's own held-out folds."""
    folds = [running_scores(fold.policy_for(plan.policy.task), fold.test) for fold in plan.folds]
    is_wrong, margins = map(np.concatenate, zip(*folds, strict=True))

    def cost(threshold):
        errors, views = stop_on_margin(is_wrong, margins, threshold)
        return (ERROR_COST * errors + views).mean()

    return min(np.linspace(0, 1, 51), key=cost)


def run_split(categories, folder, rng):
    """Each test row's object, and each method's errors and numbers of views."""
    orders = [rng.permutation(objects) for objects in categories]
    write_table(folder / "train.csv", [x for order in orders for x in order[:TAUGHT]], rng)
    tested = write_table(folder / "test.csv", [x for order in orders for x in order[TAUGHT:]], rng)
    (folder / "problem.yaml").write_text(PROBLEM)
    problem = load_problem(folder / "problem.yaml")
    plan = make_plan(problem, SearchLimits())
    policy, layout = policy_from_json(policy_to_json(plan.policy, problem.layout), "the policy")
    cases = read_cases(folder / "test.csv", policy.task, layout)
    costs, (is_wrong, margins) = evaluate(policy, cases), running_scores(policy, cases)
    results = {
        "plan": (costs.decisions != cases.labels, costs.taken.sum(axis=1)),
        "stop on a fitted margin": stop_on_margin(is_wrong, margins, fitted_threshold(plan)),
    }
    for count, errors in enumerate(is_wrong.T, 1):
        results[f"always {count}"] = errors, np.full(len(errors), count)
    return tested, results


def remember_vectors():
    """Every split reads the same photographs."""
    encoder, known = load_encoder(), {}
    embed = encoder.embed

    def remembered(rgb):
        if (key := hash(rgb.tobytes())) not in known:
            known[key] = embed(rgb)
        return known[key]

    encoder.embed = remembered


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", type=Path, help="by default, household/photos in shared data")
    parser.add_argument("--splits", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    photos = (options.photos or shared_folder() / "household" / "photos").resolve()
    categories = [sorted(folder.iterdir()) for folder in sorted(photos.glob("*/"))]
    if not categories:
        print(f"skipped: no photographs at {photos}; give --photos")
        return
    remember_vectors()
    held_out = {folder for objects in categories for folder in objects[DESIGN_OBJECTS:]}
    rng, figures = np.random.default_rng(options.seed), defaultdict(list)
    for _ in range(options.splits):
        with tempfile.TemporaryDirectory() as folder:
            tested, results = run_split(categories, Path(folder), rng)
        is_held = np.array([each in held_out for each in tested])
        for part, rows in (("held out", is_held), ("all", slice(None))):
            for method, (errors, views) in results.items():
                figures[part, method].append((errors[rows].mean(), views[rows].mean()))
    rows = []
    for names, samples in figures.items():
        errors, views = np.transpose(samples)
        columns = 100 * errors, views, ERROR_COST * errors + views
        rows.append([*names, *(with_interval(column, 2) for column in columns)])
    print_table(["objects tested", "method", "wrong, %", "views", "cost"], rows)


if __name__ == "__main__":
    main()
