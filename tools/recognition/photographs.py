"""What `plan` and `evaluate` make of real photographs (ETH-80), beside simple rivals.

    python -m tools.recognition.photographs [--photos FOLDER] [--splits 30] [--seed 0]

Each split teaches three objects of every category, and tests the others. A row has three random
views of one object. A view costs 1, and an error 50. The rivals use the policy's own scorer.

The first three objects of each category, by name, were used to design the model. The others are
reported apart: nothing was fitted or chosen on them.
"""

import argparse
import csv
import math
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from robocsl.decide.loop import Example
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from robocsl.perception.camera.features import load_encoder
from robocsl.storage.policies import policy_from_json, policy_to_json
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem
from tools.common import print_table, shared_folder, with_interval
from tools.recognition.staged import StagedRule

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


def errors_of_fixed_views(policy, table):
    """Whether the mean score errs after 1, 2 and 3 views. Axes: views, row."""
    recogniser = policy.model.recogniser
    scores = np.cumsum([recogniser.scorer(np.stack(table.columns[view])) for view in VIEWS], axis=0)
    return np.array(recogniser.kinds)[scores.argmax(axis=2)] != table.labels


def staged_rule(problem):
    rule, table, rng = StagedRule(VIEWS, problem.task), problem.table, np.random.default_rng(0)
    for row, label in enumerate(table.labels):
        readings = map(table.source(row, rng), problem.task.measurements)
        rule.learn(Example(tuple(readings), None, label), table.groups[row])
    return rule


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
    deciders = {
        "plan": policy,
        "depth 1": replace(policy, search_ratio=math.inf),
        "staged rule": staged_rule(problem),
    }
    results = {}
    for name, decider in deciders.items():
        costs = evaluate(decider, cases)
        results[name] = costs.decisions != cases.labels, costs.taken.sum(axis=1)
    for count, errors in enumerate(errors_of_fixed_views(policy, cases), 1):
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
        planned = np.array(figures[names[0], "plan"]) @ [ERROR_COST, 1]
        columns += (columns[-1] - planned,)
        rows.append([*names, *(with_interval(column, 2) for column in columns)])
    print_table(["objects tested", "method", "wrong, %", "views", "cost", "over plan"], rows)


if __name__ == "__main__":
    main()
