"""Each test shows one mechanism of the ensemble, through the probabilities that it gives."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_t

from robocsl.decide.case import Reading
from robocsl.decide.models.binning import mixed_cuts
from robocsl.decide.models.ensemble import fitting
from robocsl.decide.models.ensemble.fitting import (
    FIRST_STUDENT,
    FOREST,
    FULL,
    LATENT_CLASSES,
    fit_ensemble,
)
from robocsl.decide.models.ensemble.histograms import BinnedRows
from robocsl.decide.models.ensemble.model import Blend
from robocsl.decide.models.ensemble.stacking import Stacking
from robocsl.decide.task import Measurement
from tests.decide.planning.problems import problem_of

SMALL = replace(FULL, trees=4, latent_classes=(2, 3), shapes=FULL.shapes[:3])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fitted(columns, labels, expert=None, measurements=None, measured=None):
    problem = problem_of(columns, np.array(labels, int), measurements)
    model = fit_ensemble(replace(problem.task, labels=("0", "1")), problem.table, measured, SMALL)
    if expert is None:
        return model
    return model.blended(Blend(np.eye(len(model.blend.weights))[expert]))


def chance(model, **values):
    return model.probabilities(tuple(Reading(name, {name: v}) for name, v in values.items()))[1]


def shared_noise(rng, rows=400):
    """`x` is the label plus noise, and `y` is that noise."""
    labels, noise = rng.integers(2, size=rows), 2 * rng.normal(size=rows)
    return {"x": noise + labels, "y": noise + 0.1 * rng.normal(size=rows)}, labels


def test_conditioning_column_by_column_gives_the_students_density(rng):
    values = rng.normal(size=(100, 5)) @ rng.normal(size=(5, 5))
    students = fitted(dict(zip("abcde", values.T, strict=True)), values[:, 0] > 0).students
    columns, scores = np.array([3, 0, 4]), rng.normal(size=3)
    steps = students.unconditioned().after(columns[:1], scores[:1]).after(columns[1:], scores[1:])
    blocks = students.covariances[students.covariance_of][:, columns][:, :, columns]
    pairs = zip(students.means[:, columns], blocks, strict=True)
    expected = np.array([multivariate_t(mean, block, df=6).logpdf(scores) for mean, block in pairs])
    for logs in (steps.evidence, students.evidence(columns, scores[None])[0]):
        assert logs - logs[0] == pytest.approx(expected - expected[0], abs=5e-3)


def test_one_measurement_cancels_the_noise_of_another(rng):
    model = fitted(*shared_noise(rng), FIRST_STUDENT)
    assert 0.4 < chance(model, x=0.5) < 0.6
    assert chance(model, x=0.5, y=0.5) < 0.1 < 0.9 < chance(model, x=0.5, y=-0.5)
    assert chance(model, y=-0.5, x=0.5) == pytest.approx(chance(model, x=0.5, y=-0.5), abs=1e-4)


def test_rows_that_were_partly_measured_teach_the_correlation(rng):
    """`y` is read only where `x` is high, so its mean there is far from its true one."""
    columns, labels = shared_noise(rng, 800)
    measured = {"x": np.ones(800, bool), "y": columns["x"] > 0}
    columns["y"] = np.where(measured["y"], columns["y"], 1e6 * labels)
    model = fitted(columns, labels, FIRST_STUDENT, measured=measured)
    assert chance(model, x=2.0, y=2.0) < 0.45 < 0.55 < chance(model, x=2.0)
    assert chance(model, x=2.0, y=1.0) > 0.7


def test_a_label_that_is_only_more_spread_out_is_told_apart(rng):
    labels = np.arange(300) % 2
    x, y = rng.normal(size=(2, 300))
    model = fitted({"x": x, "y": np.where(labels, y, x + 0.1 * y)}, labels, FIRST_STUDENT + 2)
    assert chance(model, x=0.5, y=0.5) < 0.35 < 0.9 < chance(model, x=0.5, y=-1.0)


def test_a_label_may_have_several_student_components(rng):
    centres = np.arange(400) % 4
    problem = problem_of({"x": 6 * centres + rng.normal(size=400)}, centres % 2)
    model = fit_ensemble(problem.task, problem.table, size=FULL.only(np.arange(8) == 6))
    model = model.blended(Blend(np.eye(8)[6]))
    assert chance(model, x=12.0) < 0.2 < 0.8 < chance(model, x=6.0)


def test_a_skewed_column_keeps_its_small_values_apart(rng):
    labels = np.arange(200) % 2
    model = fitted({"x": np.exp(8 * labels + 3 * rng.normal(size=200))}, labels, FIRST_STUDENT)
    assert chance(model, x=1.0) < 0.3


def test_categories_are_ordered_so_that_a_student_can_use_them():
    model = fitted({"x": list("abcd") * 30}, [0, 1] * 60, FIRST_STUDENT)
    assert max(chance(model, x="a"), chance(model, x="c")) < 0.3


def test_a_bin_borrows_from_its_neighbours_and_no_reading_rules_a_label_out():
    x = np.arange(400.0)
    model = fitted({"x": x}, x > 200, FOREST)
    assert model.histograms.probabilities[:, 0, : model.encoders[0].bins.count].min() > 1e-7
    rows = BinnedRows(np.arange(12)[:, None], np.arange(12) // 6, *np.array([[12], [12]]))
    assert rows.by_label[0, 0, 6] > 1.1 * rows.by_label[0, 0, 9]


def test_a_threshold_is_placed_exactly_among_many_values():
    x = np.arange(3000.0)
    assert 2776.5 in mixed_cuts(x, (x > 2776).astype(int), 10)


def test_copies_of_one_column_lead_to_tempering(rng):
    labels = np.arange(400) % 2
    table = dict.fromkeys("abcdef", labels + rng.normal(size=400))
    model, stacking = fitted(table, labels), Stacking()
    others = problem_of(dict.fromkeys("abcdef", labels + rng.normal(size=400)), labels).table
    stacking.add(model, np.arange(6), *model.encode(others), labels)
    blend = stacking.blend(model, 400)
    assert min(blend.student_exponent, blend.histogram_exponent) < 0.8


def test_the_forest_follows_a_sharp_threshold(rng):
    x, y = rng.random((2, 600))
    model = fitted({"x": x, "y": y}, (x > 0.87) & (y > 0.3), FOREST)
    assert chance(model, x=0.86, y=0.6) < 0.1 < 0.9 < chance(model, x=0.88, y=0.6)


def test_latent_classes_find_an_exclusive_or_among_noise(rng):
    bits = rng.integers(2, size=(8, 400))
    model = fitted(dict(zip("abcdefgh", bits, strict=True)), bits[0] ^ bits[1], LATENT_CLASSES)
    assert chance(model, a=1.0, b=1.0) < 0.3 < 0.7 < chance(model, a=0.0, b=1.0)


def test_gaps_and_categories_are_evidence_and_an_unknown_value_is_none():
    model = fitted({"x": [1, None] * 30, "colour": ["red", "blue"] * 30}, [0, 1] * 30)
    assert min(chance(model, x=None), chance(model, colour="blue")) > 0.7
    assert chance(model, colour="green", x="text") == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("scale", [1e307, 1e-310])
def test_numbers_at_the_ends_of_the_range_are_no_trouble(rng, scale):
    labels = np.arange(60) % 2
    model = fitted({"x": scale * (6 * labels + rng.normal(size=60))}, labels)
    assert chance(model, x=0.0) < 0.4 < 0.6 < chance(model, x=6 * scale)


def test_a_light_expert_that_is_sure_and_wrong_leaves_little_doubt(rng):
    model = fitted(*shared_noise(rng)).blended(Blend(np.array([0.15, 0, 0.85, 0, 0])))
    students, histograms = model.students.components.label, model.histograms.components.label
    weights = model.weights(50.0 * (students == 1), 50.0 * (histograms == 0))
    assert weights[model.label_of == 0].sum() < 0.03


def test_stacking_favours_the_experts_that_predict_held_out_rows(rng):
    model, stacking = fitted(*shared_noise(rng)), Stacking()
    columns, labels = shared_noise(rng)
    stacking.add(model, np.arange(2), *model.encode(problem_of(columns, labels).table), labels)
    assert stacking.blend(model, len(labels)).weights[FIRST_STUDENT:].sum() > 0.9


@pytest.mark.parametrize("columns", [("x",), ("x", "y")])
def test_a_forecast_is_a_distribution_that_agrees_with_the_belief(rng, columns):
    table, labels = shared_noise(rng)
    measurements = [Measurement("first", columns), Measurement("z")]
    model = fitted(table | {"z": labels + rng.normal(size=400)}, labels, None, measurements)
    belief = model.given((Reading("z", {"z": 1.5}),))
    forecast = belief.forecast(np.array([0]))
    assert forecast.weights @ forecast.labels == pytest.approx(belief.probabilities)
    assert forecast.likelihood.sum(axis=2) == pytest.approx(1, abs=1e-4)


def test_of_too_many_columns_the_informative_ones_are_kept(rng, monkeypatch):
    monkeypatch.setattr(fitting, "_MAX_COLUMNS", 2)
    values = rng.normal(size=(6, 200))
    model = fitted(dict(zip("abcdef", values, strict=True)), values[2] + values[4] > 0)
    assert list(model.column_of) == ["c", "e"]
    assert model.given(()).forecast(np.arange(6)).likelihood[:, 0, 0].min() == 1
