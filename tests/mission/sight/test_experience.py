from robocsl.mission.sight.experience import grasp_problem
from tests.lessons import record

SECONDS = {count: float(count) for count in range(6)}


def tried(kind, views, *outcomes):
    tries = tuple(("top-down", outcome) for outcome in outcomes)
    return record(taught=kind, tries=tries, grasp_views=(views,) * len(tries), grasp_seconds=6)


def test_a_kind_that_holds_after_few_views_gets_few_and_one_that_does_not_gets_more():
    records = [tried("ball", 3, "held"), tried("fork", 3, "missed", "missed", "held")] * 25
    ball, fork = (grasp_problem(records, kind, SECONDS, 400) for kind in ("ball", "fork"))
    assert ball.best_step().views == 3
    assert fork.best_step().views > 3


def test_a_kind_that_is_never_held_is_soon_given_up():
    problem = grasp_problem([tried("box", 5, *["missed"] * 4)] * 90, "box", SECONDS, 400)
    assert problem.best_step().views is not None
    assert problem.best_step(failed=(5,)).views is None
    assert grasp_problem([], "box", SECONDS, 400).best_step(failed=(5,)).views is not None
