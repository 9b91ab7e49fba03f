import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm

from robocsl.decide.models.pictures.calibration import (
    OPEN_PRIOR,
    HeldOutScores,
    _log_loss,
    _subsets,
    _unpacked,
    calibrate,
)
from robocsl.decide.models.pictures.forecasts import outcome_likelihood
from robocsl.decide.models.pictures.scoring import Scorer

GAP, SHARED_SD, VIEW_SDS, MIDDLE = 0.2, 0.05, np.array([0.16, 0.08]), 0.7


def gaussian_scores(lessons, kinds=3):
    rng = np.random.default_rng(0)
    truth = rng.integers(kinds + 1, size=lessons)
    means = MIDDLE + GAP * (np.eye(kinds + 1)[truth, None, :kinds] - 0.5)
    scores = means + SHARED_SD * rng.normal(size=(lessons, 1, kinds))
    scores = scores + VIEW_SDS[:, None] * rng.normal(size=(lessons, 2, kinds))
    seen, priors = np.ones((lessons, 2), bool), np.zeros((lessons, kinds + 1))
    return HeldOutScores(scores, seen, priors, truth, np.ones(lessons))


def test_the_fit_finds_the_exact_likelihood_ratio_of_gaussian_scores():
    fitted = calibrate(gaussian_scores(3000), OPEN_PRIOR._replace(sharpness=1e-3))
    covariance = np.diag(VIEW_SDS**2) + SHARED_SD**2
    both, each = np.ones(2, bool), np.eye(2, dtype=bool)
    weights = fitted.factor(both) * fitted.precisions / fitted.precisions.sum()
    assert weights == pytest.approx(np.linalg.solve(covariance, [GAP] * 2), 0.15)
    assert fitted.factor(each) == pytest.approx(GAP / covariance.diagonal(), 0.15)
    assert fitted.thresholds == pytest.approx(MIDDLE, abs=0.015)


def test_the_gradient_matches_finite_differences():
    held = gaussian_scores(20)
    subsets, at = _subsets(held.seen), np.array([2.0, -0.3, 0.7, 0.2, -0.1, 0.02, -0.03])
    numeric = approx_fprime(
        at, lambda x: _log_loss(_unpacked(x, OPEN_PRIOR), held, subsets)[0], 1e-7
    )
    assert _log_loss(_unpacked(at, OPEN_PRIOR), held, subsets)[1] == pytest.approx(
        numeric, abs=1e-3
    )


def test_the_forecast_errs_as_often_as_a_gaussian_channel():
    information = np.array([0.5, 4.0])
    likelihood = outcome_likelihood(np.array([0.5, 0.5]), information)
    wrong = likelihood[0].reshape(2, 2, -1)[:, 1].sum(axis=1)
    assert wrong == pytest.approx(norm.cdf(-np.sqrt(information / 2)), abs=0.03)


def test_a_direction_that_varies_within_kinds_is_played_down():
    rng = np.random.default_rng(0)
    kinds = np.arange(40) % 2
    vectors = np.eye(50)[kinds] + 0.02 * rng.normal(size=(40, 50))
    vectors[:, 2] = rng.choice([-1, 1], 40)  # the floor, say
    scorer = Scorer(vectors, kinds, np.array([20, 20]), is_open=True)
    on_another_floor = np.eye(50)[0] + 2 * np.eye(50)[2]
    assert scorer(on_another_floor[None])[0, 0] > 0.8


def test_a_kind_with_few_pictures_is_not_swamped():
    rng = np.random.default_rng(0)
    kinds = (np.arange(100) < 3).astype(int)
    centres = np.ones((2, 20)) + 2 * np.eye(20)[:2]
    scorer = Scorer(
        centres[kinds] + 0.3 * rng.normal(size=(100, 20)), kinds, np.array([97, 3]), False
    )
    assert scorer(centres).argmax(axis=1).tolist() == [0, 1]


def test_a_view_that_no_lesson_showed_does_not_drown_one_that_matches():
    fitted = calibrate(gaussian_scores(300), OPEN_PRIOR)
    scores = fitted.thresholds[:, None] + [[0.15], [-0.2]]
    assert fitted.evidence(scores, np.ones(2, bool)) > 0
