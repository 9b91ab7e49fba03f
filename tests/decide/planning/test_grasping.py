from dataclasses import replace

import pytest

from robocsl.decide.planning.grasping import GraspProblem

PROBLEM = GraspProblem(0.9, {2: 0.7, 4: 0.85}, {0: 0, 2: 2, 4: 5}, 10, 400, 4)


def test_one_try_is_valued_by_hand():
    step = replace(PROBLEM, most_tries=1).best_step()
    assert step == (pytest.approx(5 + 10 + (1 - 0.9 * 0.85) * 400), 4)


def test_views_are_skipped_when_they_add_little_but_not_before_the_last_try():
    easy = replace(PROBLEM, graspable=0.99, holds={2: 0.93, 4: 0.98})
    assert easy.best_step().views == 2
    assert replace(easy, most_tries=2).best_step(failed=(2,)).views == 4


def test_views_that_recognition_took_are_not_paid_for_again():
    assert PROBLEM.best_step(4).seconds == pytest.approx(PROBLEM.best_step().seconds - 5)


def test_failures_show_that_it_cannot_be_held():
    patient = replace(PROBLEM, most_tries=7, graspable=0.5)
    assert patient.best_step(failed=(4,)).views is not None
    assert patient.best_step(failed=(4, 4, 4)).views is None
