import json
from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.learners.online import learn_rows
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import Problem, Table
from robocsl.decide.task import Measurement
from robocsl.errors import InputError
from robocsl.io.tables.layout import TableSchema
from robocsl.storage.policies import policy_from_json, policy_to_json
from robocsl.ui.report.blocks import to_text
from robocsl.ui.report.policies import explain_policy
from tests.pictures import NOISE, view_task, views_of

LABELS, LAYOUT = ("full", "empty", "cup"), TableSchema(label="label", categories={})
TASK = view_task(LABELS, Measurement("weight", price=8), ask_cost=None)


def table(rows, seed):
    """Full and empty cans look the same, and a cup weighs anything."""
    rng, labels = np.random.default_rng(seed), np.resize(np.array(LABELS, object), rows)
    views = [views_of("cup" if label == "cup" else "can", rng) for label in labels]
    columns = {view: np.fromiter((each[view] for each in views), object) for view in NOISE}
    columns["far"][::10] = None
    is_heavy = np.where(labels == "cup", rng.random(rows) < 0.5, labels == "full")
    return Table(columns | {"weight": 70.0 * is_heavy + rng.normal(size=rows)}, labels)


@pytest.fixture(scope="module")
def plan():
    return make_plan(Problem(TASK, table(150, 0)), SearchLimits())


@pytest.mark.parametrize("background", [False, True])
def test_a_stored_policy_joins_pictures_and_numbers(plan, background):
    measurements = tuple(replace(m, background=background) for m in TASK.measurements)
    policy = replace(plan.policy, task=replace(TASK, measurements=measurements))
    loaded, _ = policy_from_json(policy_to_json(policy, LAYOUT), "it")
    test = table(15, 1)
    costs = evaluate(loaded, test)
    assert costs.decisions.tolist() == test.labels.tolist()
    assert "pictures kept" in to_text(explain_policy(loaded))


def test_the_plan_costs_less_than_measuring_everything(plan):
    figures = plan.figures(table(150, 0), SearchLimits())
    assert figures["held_out_cost"] < figures["cost_of_measuring_everything"] < 30


@pytest.mark.parametrize("damage", [{"precisions": [1.0]}, {"kinds": [0]}, {"lessons": {"cup": 1}}])
def test_a_damaged_policy_is_refused(plan, damage):
    content = json.loads(policy_to_json(plan.policy, LAYOUT))
    assert content["version"] == 3
    content["pictures"] |= damage
    with pytest.raises(InputError, match="damaged"):
        policy_from_json(json.dumps(content), "it")


def test_tcsc_learns_such_a_table_row_by_row():
    examples = [x for x, _ in learn_rows(make_learner("tcsc"), Problem(TASK, table(45, 0)))]
    assert [x.decision for x in examples[-20:]] == [x.label for x in examples[-20:]]
