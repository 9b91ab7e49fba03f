"""The default lower bound, beside the paper's equation 2."""

import numpy as np
import pytest

from robocsl.decide.models.risk_bounds import RiskBound
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.planner import make_plan
from tests.decide.planning.problems import noisy_problem


def test_the_papers_bound_proves_the_same_optimum_with_more_effort():
    costs, efforts = {}, {}
    for heuristic in ("tight", "paper"):
        limits = SearchLimits(effort=1e12)
        plan = make_plan(noisy_problem(300, 7), limits, heuristic)
        assert plan.optimal
        costs[heuristic], efforts[heuristic] = plan.expected_cost, 1e12 - limits.effort
    assert costs["paper"] == pytest.approx(costs["tight"])
    assert efforts["paper"] > 2 * efforts["tight"]


def test_the_command_line_selects_the_bound(robocsl, tmp_path):
    table = noisy_problem(60, 3).table
    rows = np.column_stack([*table.columns.values(), table.labels])
    np.savetxt(tmp_path / "rows.csv", rows, "%s", ",", header="x,y,z,label", comments="")
    problem = tmp_path / "problem.yaml"
    problem.write_text(
        "{data: rows.csv, label: label, model: counts, error_cost: 100,"
        " measurements: {x: {price: 1}, y: {price: 2}, z: {price: 4}}}"
    )

    def first_bound(*options):
        return robocsl("plan", problem, "--time-limit", 0, "--json", *options).json["lower_bound"]

    # Only the start is expanded, so equation 2 counts one measurement and the cheapest other.
    assert first_bound("--heuristic", "paper") == pytest.approx(1 + 2)
    assert first_bound() == first_bound("--heuristic", "tight") > 1 + 2 + 1


def test_a_few_rows_are_bounded_by_their_best_splits():
    """One row of each label risks 1/2. Parted, each risks 1/3; an empty third outcome risks 1/2."""
    two, three = (RiskBound(1 - np.eye(2), 1.0, np.array([count] * 2)) for count in (2, 3))
    counts = np.array([[1.0], [1.0]])
    bounds = two(counts, left=0), two(counts, left=1), three(counts, left=1)
    assert np.ravel(bounds) == pytest.approx([1 / 2, 1 / 3, 4 / 5 / 3 + 1 / 5 / 2])
