"""explain, on policies and models."""

import re

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Example
from robocsl.decide.planning.release_1_scoring import Input, Scorer, ScoringPolicy
from robocsl.decide.task import Measurement, Task
from robocsl.ui.report.blocks import to_text
from robocsl.ui.report.learners import explain_learner
from robocsl.ui.report.policies import explain_policy, reason
from tests.paths import SAMPLES

PROBLEM = """
data: t.csv
label: grade
model: counts
smoothing: 0
time_step: 1
error_cost: 100
time_cost: {deadline: {after: 10, penalty: 500}}
measurements: {size: {duration: 4, price: 1}}
"""


@pytest.fixture
def problem(tmp_path):
    (tmp_path / "t.csv").write_text("size,grade\n" + "1,small\n1,small\n3,\x1b[2Jbig\n" * 4)
    (tmp_path / "p.yaml").write_text(PROBLEM)
    return tmp_path / "p.yaml"


def test_a_policy_shows_how_it_changes_with_time(robocsl, problem, tmp_path):
    robocsl("plan", problem, "--out", tmp_path / "policy")
    _, tree, steps = robocsl("explain", tmp_path / "policy").out.split("\n\n")
    assert tree.splitlines() == [
        "size (4 s, price 1) | from 7 s: decide small",
        "+-- <= 2: small",
        r"`-- > 2: \x1b[2Jbig",
    ]
    rows = [line.split(maxsplit=1) for line in steps.splitlines()[2:]]
    assert rows == [["0", "measure size"], ["7", "decide small"], ["11", "measure size"]]
    assert robocsl("explain", tmp_path / "policy", "--waited", 8).out.split("\n\n")[1] == "small"


def test_readings_that_lead_to_the_same_steps_share_a_branch(robocsl, problem, tmp_path):
    (tmp_path / "t.csv").write_text("size,grade\n" + "S,small\nM,small\nL,big\n" * 4)
    robocsl("plan", problem, "--out", tmp_path / "policy")
    tree = robocsl("explain", tmp_path / "policy").out.split("\n\n")[1]
    assert {line[4:] for line in tree.splitlines()[1:]} == {"L: big", "S or M: small"}


def test_one_sentence_says_why_it_looks_again_or_does_not():
    size = Measurement("size", price=1, repeatable=True)
    task = Task((size,), ("small", "big"), ErrorCost(100), ask_cost=40)
    learner, rng = Tcsc(), np.random.default_rng(0)
    for mean, label in [(1.0, "small"), (3.0, "big")] * 40:
        readings = tuple(Reading("size", {"size": rng.normal(mean, 0.4)}) for _ in range(2))
        learner.learn(Example(readings, None, label))

    def after(value):
        case = Case(task).after(Reading("size", {"size": value}))
        return reason(learner.policy(case), case)

    assert re.match(r"It measures size again, because .* is expected to cost", after(2.0))
    assert re.match(r"It stops measuring, because .*decide small.* size, .* 1\.$", after(1.0))


def test_a_plan_leads_each_cluster_to_its_label():
    task = Task((Measurement("size", price=1),), ("small", "big"), ErrorCost(100), ask_cost=40)
    learner = Tcsc()
    for size, label in [(1.0, "small"), (3.0, "big")] * 10:
        learner.learn(Example((Reading("size", {"size": size}),), None, label))
    shown = to_text(explain_learner(learner, Case(task)))
    clusters = re.findall(r"^  (#\d+) +(\w+)", shown, re.M)
    assert len(clusters) == 2
    assert re.findall(r"like (#\d+): (\w+)", shown) == clusters


@pytest.mark.parametrize("learner", ["tcsc", "cs-id3", "ibl"])
def test_a_model_is_shown_without_control_codes(robocsl, problem, tmp_path, learner):
    robocsl("learn", problem, "--learner", learner, "--out", tmp_path / "model")
    shown = robocsl("explain", tmp_path / "model").out
    assert r"\x1b[2Jbig" in shown
    assert "\x1b" not in shown
    assert "needs a state folder" in robocsl("explain", tmp_path / "model", "--object", 1).err


def test_a_policy_that_plans_at_each_step_gives_its_reasons(robocsl):
    shown = robocsl("explain", SAMPLES / "version-2/online.json").out
    assert "first step is to measure weight" in " ".join(shown.split())
    assert re.findall(r"-- [\d or]+: (\w+)", shown) == ["good", "scrap"]


def test_a_scoring_policy_shows_its_first_step():
    task = Task((Measurement("tap", price=1),), ("a", "b"), ErrorCost(100))
    scorer = Scorer((Input("tap"),), np.eye(1), np.array([[0.0], [1.0]]))
    outlooks = np.array([[[0.9, 0.1], [0.1, 0.9]]])
    policy = ScoringPolicy(task, task.labels, np.array([0.5, 0.5]), (scorer,), 1.0, outlooks)
    assert "first step is to measure tap" in explain_policy(policy)[0]
