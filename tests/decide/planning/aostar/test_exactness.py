from dataclasses import replace

import numpy as np
import pytest

from robocsl.decide.case import Case
from robocsl.decide.planning.aostar import descent
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.aostar.graph import extract_policy
from robocsl.decide.planning.aostar.mdp import DecisionProcess
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.discrete_models import fit_counts
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.planning.time.action_durations import ActionDurations
from robocsl.decide.planning.time.transitions import TimeGrid, grid_transitions
from robocsl.decide.task import START
from tests.decide.planning.problems import noisy_problem
from tests.decide.planning.small_problems import least_cost, policy_cost, random_problem


def with_settings(problem, **changes):
    return replace(problem, settings=replace(problem.settings, **changes))


def search_of(problem, cells=120):
    task, settings = problem.task, problem.settings
    durations, grid = ActionDurations(task), TimeGrid(settings.time_step, settings.rounding, cells)
    transitions = grid_transitions(
        durations.on_grid(grid.step, grid.rounding),
        grid,
        lambda t: task.weights.time * task.time_cost(t),
    )
    _, model = fit_counts(task, problem.table, settings)
    return AOStarSearch(DecisionProcess(task, model, durations, transitions))


@pytest.mark.parametrize("seed", range(200))
def test_the_optimum_is_that_of_every_state_visited(seed):
    problem = random_problem(seed, normal=seed % 10 == 0)
    plan = make_plan(problem, SearchLimits(), "paper" if seed % 3 == 0 else "tight")
    assert plan.optimal
    assert plan.expected_cost == pytest.approx(least_cost(problem), abs=1e-7)
    assert plan.lower_bound == plan.expected_cost


@pytest.mark.parametrize("seed", range(300, 330))
def test_stepping_the_policy_costs_the_optimum_from_any_start_time(seed):
    problem = with_settings(random_problem(seed), smoothing=0)
    policy = make_plan(problem, SearchLimits()).policy
    for waited in (0, 2, 6, 40):
        stepped = policy_cost(policy, problem, Case(problem.task, elapsed=waited))
        assert stepped == pytest.approx(least_cost(problem, waited), abs=1e-6)


@pytest.mark.parametrize("seed", range(400, 415))
def test_bounds_hold_and_tighten_at_every_sweep(seed):
    problem = random_problem(seed)
    search, task = search_of(problem), problem.task
    optimum = least_cost(problem) - task.weights.time * task.time_cost(0)
    for _ in range(500):
        lower, upper = search.lower[0], search.upper[0]
        search.sweep(descent.thorough, width=1)
        assert lower - 1e-9 <= search.lower[0] <= optimum + 1e-7
        assert (
            optimum - 1e-7
            <= extract_policy(search).cost[0]
            <= search.upper[0] + 1e-7
            <= upper + 1e-6
        )
        if search.proved[0]:
            break
    assert search.proved[0]


def test_nothing_is_expanded_below_a_pruned_action():
    search = search_of(with_settings(noisy_problem(100, 6), time_step=1.0), cells=1)
    while not search.proved[0]:
        search.sweep(descent.thorough, width=3e3)
    expanded = sum(map(len, search.layers.values()))
    search.sweep(descent.thorough, width=1e9)
    assert sum(map(len, search.layers.values())) == expanded


@pytest.mark.parametrize("seed", range(500, 530))
def test_the_place_is_part_of_the_state(seed):
    problem, rng = random_problem(seed), np.random.default_rng(seed)
    placed = [replace(m, place=rng.choice([None, "p", "q"])) for m in problem.task.measurements]
    routes = [(START, "p"), (START, "q"), ("p", "q"), ("q", "p")]
    travel = {route: float(rng.integers(4)) for route in routes if rng.random() < 0.8}
    problem = replace(problem, task=replace(problem.task, measurements=(*placed,), travel=travel))
    search, task = search_of(problem), problem.task
    search.sweep(descent.thorough, width=1e9)
    cost = search.upper[0] + task.weights.time * task.time_cost(0)
    assert cost == pytest.approx(least_cost(problem), abs=1e-7)


@pytest.mark.parametrize("seed", range(600, 620))
def test_bounds_reused_from_a_coarser_grid_lose_nothing(seed):
    problem = with_settings(random_problem(seed, normal=True), time_step=None, rounding="down")
    plan = make_plan(problem, SearchLimits())
    if plan.policy.grid.cells > 1:
        afresh = make_plan(with_settings(problem, time_step=plan.policy.grid.step), SearchLimits())
        assert plan.expected_cost == pytest.approx(afresh.expected_cost, abs=1e-4)
    assert plan.optimal


@pytest.mark.parametrize("seed", range(700, 715))
def test_the_automatic_step_is_exact_for_tabled_durations(seed):
    problem = with_settings(random_problem(seed), time_step=0.5)
    plan = make_plan(with_settings(problem, time_step=None), SearchLimits())
    assert plan.expected_cost == pytest.approx(least_cost(problem), abs=1e-7)
