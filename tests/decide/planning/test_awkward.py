from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import Normal, fixed
from robocsl.decide.loop import Decision
from robocsl.decide.models.binning import equal_frequency_cuts, min_entropy_cuts
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from robocsl.errors import InputError, MeasurementError
from tests.decide.planning.problems import answer, noisy_problem, problem_of

both_models = pytest.mark.parametrize("model", ["counts", "auto"])


def policy_for(*arguments, model="counts", **options):
    return make_plan(
        problem_of(*arguments, settings=PlanSettings(model), **options), SearchLimits()
    ).policy


@both_models
def test_one_class_is_decided_without_measuring(model):
    assert answer(policy_for({"x": [1, 2, 3]}, "aaa", model=model)) == ("a", [])


@both_models
def test_constant_and_empty_columns_are_never_bought(model):
    columns = {"same": [7] * 40, "empty": [None] * 40, "x": [0, 1] * 20}
    assert answer(policy_for(columns, "ab" * 20, model=model), x=1) == ("b", ["x"])


@both_models
def test_a_gap_in_training_is_an_outcome_of_its_own(model):
    policy = policy_for({"x": [1, 2, None] * 15}, "aab" * 15, model=model)
    assert [answer(policy, x=x)[0] for x in (1, None)] == ["a", "b"]


@pytest.mark.parametrize("value", ["purple", None, 3.0, MeasurementError("jammed")])
def test_an_unknown_reading_takes_the_branch_that_tells_least(value):
    colours = ["red"] * 20 + ["blue"] * 20 + ["grey"] * 20
    sizes, labels = [0, 1] * 30, "a" * 20 + "b" * 20 + "ab" * 10
    measurements = [Measurement("colour", price=1), Measurement("size", price=10)]
    policy = policy_for({"colour": colours, "size": sizes}, labels, measurements)
    assert answer(policy, colour=value, size=1) == ("b", ["colour", "size"])


def test_what_requires_a_failed_measurement_is_not_asked_for():
    measurements = [Measurement("open"), Measurement("inspect", requires=("open",))]
    policy = policy_for(
        {"open": [0] * 21, "inspect": [0, 1] * 10 + [0]}, "ab" * 10 + "a", measurements
    )
    assert answer(policy, open=0, inspect=1) == ("b", ["open", "inspect"])
    assert answer(policy, open=MeasurementError()) == ("a", ["open"])


def test_a_state_that_no_row_matches_decides_as_its_parent_would():
    columns = {"x": [0] * 60 + [1] * 40, "y": [0, 1, 2] * 20 + [0] * 30 + [1] * 10}
    measurements = [Measurement("x", price=1), Measurement("y", price=5)]
    policy = policy_for(columns, "a" * 60 + "b" * 30 + "a" * 10, measurements)
    assert answer(policy, x=1, y=2) == ("b", ["x", "y"])


def test_a_reading_given_beforehand_is_used():
    policy = policy_for({"x": [0, 1] * 20, "y": [0] * 40}, "ab" * 20)
    case = Case(policy.task).after(Reading("y", {"y": 0.0})).after(Reading("x", {"x": 1.0}))
    assert policy.act(case) == Decision("b")


@both_models
def test_neither_the_coding_of_labels_nor_the_scale_of_costs_matters(model):
    problem = noisy_problem(60, 4, model=model)
    plain = evaluate(make_plan(problem, SearchLimits()).policy, problem.table)
    for scale, (false, true) in [(1e7, ("4", "2")), (1e-9, ("no", "maybe"))]:
        coding = {"False": false, "True": true}
        table = replace(
            problem.table, labels=np.array([coding[x] for x in problem.table.labels], object)
        )
        task = replace(
            problem.task,
            measurements=tuple(replace(m, price=scale) for m in problem.task.measurements),
            labels=tuple(coding[label] for label in problem.task.labels),
            error_cost=ErrorCost(100 * scale),
        )
        recoded = evaluate(
            make_plan(replace(problem, task=task, table=table), SearchLimits()).policy, table
        )
        assert (recoded.taken == plain.taken).all()
        assert list(recoded.decisions) == [coding[label] for label in plain.decisions]


@pytest.mark.parametrize(
    ("values", "cuts"), [([0] * 8 + [1, 2], [0.5, 1.5]), ([-1, 1] * 5, [0]), ([5] * 10, [])]
)
def test_bins_do_not_collapse(values, cuts):
    values = np.array(values, float)
    assert min_entropy_cuts(values, np.zeros(10, int), 3).tolist() == cuts
    assert equal_frequency_cuts(values, 3).tolist() == cuts


def test_supervised_cuts_are_the_best_of_all_pairs():
    rng = np.random.default_rng(0)
    values, labels = rng.integers(15, size=80) * 1.0, rng.integers(3, size=80)

    def entropy(cuts):
        groups = [labels[np.searchsorted(cuts, values) == b] for b in range(3)]
        shares = [(len(g), np.unique(g, return_counts=True)[1] / len(g)) for g in groups]
        return -sum(n * (p * np.log(p)).sum() for n, p in shares)

    pairs = [(a + 0.5, b + 0.5) for a in range(14) for b in range(a + 1, 14)]
    assert entropy(min_entropy_cuts(values, labels, 3)) == pytest.approx(min(map(entropy, pairs)))


@both_models
def test_two_features_of_one_measurement_are_paid_for_once(model):
    columns = {"tap.a": [0, 0, 1, 1] * 10, "tap.b": [0, 1] * 20}
    problem = problem_of(columns, "abba" * 10, [Measurement("tap", tuple(columns), price=3)])
    policy = make_plan(replace(problem, settings=PlanSettings(model)), SearchLimits()).policy
    figures = evaluate(policy, problem.table).figures(problem.table.labels)
    assert (figures["error_rate"], figures["mean_price"]) == (0, 3)


def test_a_policy_hurries_before_a_deadline_and_not_after_it():
    measurements = [Measurement("x", duration=fixed(10))]
    deadline = TimeCost(deadline=30, penalty=500)
    policy = policy_for({"x": [0, 1] * 20}, "ab" * 20, measurements, time_cost=deadline)
    taken = [answer(policy, waited, x=1)[1] for waited in (0, 19.3, 21.7, 29.5, 31.2, 1e9)]
    assert taken == [["x"], ["x"], [], [], ["x"], ["x"]]


def test_a_step_far_too_fine_is_refused():
    measurements = [Measurement("x", duration=Normal(600, 10))]
    settings, squared = PlanSettings("counts", time_step=1e-4), TimeCost(1e-4, 2)
    with pytest.raises(InputError, match=r"time_step.*use at least"):
        make_plan(
            problem_of({"x": [0, 1]}, "ab", measurements, settings, time_cost=squared),
            SearchLimits(),
        )


@both_models
def test_a_column_of_names_is_refused(model):
    with pytest.raises(InputError, match=r"measurements\.id: .* leave it out"):
        policy_for({"id": [f"row {n}" for n in range(4000)]}, "ab" * 2000, model=model)


@pytest.mark.parametrize(
    "time_cost",
    [TimeCost(1e-4, 2), TimeCost(deadline=10, penalty=500), TimeCost(deadline=3600, penalty=500)],
)
def test_the_automatic_step_suits_a_measurement_of_days_beside_one_of_seconds(time_cost):
    measurements = [
        Measurement("culture", duration=fixed(259_200)),
        Measurement("dip", price=1, duration=Normal(4, 1)),
    ]
    columns = {"culture": [0, 1] * 20, "dip": [0, 1] * 20}
    problem = problem_of(columns, "ab" * 20, measurements, time_cost=time_cost)
    assert answer(make_plan(problem, SearchLimits()).policy, dip=1) == ("b", ["dip"])
