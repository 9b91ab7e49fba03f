import pickle
import re
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from robocsl.errors import InputError
from robocsl.estimator import CostSensitiveClassifier, negative_cost

FRAME = pd.DataFrame(
    {
        "colour": pd.Categorical(["red", "blue", "blue", None] * 15),
        "weight": pd.array([5, 1, 9, None] * 15, "Int64"),
        "note": ["x"] * 60,
    }
)
GRADES = pd.Series(["good", "scrap", "good", "scrap"] * 15)
TERMS = {
    "measurements": {"colour": {"price": 1}, "weight": {"price": 10}},
    "error_cost": {"good": {"scrap": 100}, "scrap": {"good": 900}},
}


def test_data_frames_and_text_labels_are_cross_validated():
    scoring = {"right": "accuracy", "cost": negative_cost}
    scores = cross_validate(CostSensitiveClassifier(**TERMS), FRAME, GRADES, cv=3, scoring=scoring)
    assert scores["test_right"].tolist() == [1, 1, 1]
    assert -11 <= scores["test_cost"].mean() <= -6


@pytest.mark.parametrize("model", ["counts", "auto"])
def test_probabilities_follow_the_order_of_the_classes(model):
    fitted = CostSensitiveClassifier(**TERMS, model=model).fit(FRAME[::-1], GRADES[::-1])
    assert fitted.predict_proba(FRAME[:4])[:, 1] == pytest.approx([0, 1, 0, 1], abs=0.15)


def test_it_is_scored_at_the_end_of_a_pipeline():
    renaming = FunctionTransformer(lambda frame: frame.rename(columns={"hue": "colour"}))
    pipeline = make_pipeline(renaming, CostSensitiveClassifier(**TERMS, model="counts"))
    frame = FRAME.rename(columns={"colour": "hue"})
    assert negative_cost(pipeline.fit(frame, GRADES), frame, GRADES) == -6


def test_columns_are_found_as_in_a_problem_file():
    measurements = {"all": {"columns": ["COL*", "colour", "Weight"]}}
    fitted = CostSensitiveClassifier(measurements, model="counts").fit(FRAME, GRADES)
    assert fitted.score(FRAME, GRADES) == 1


def test_a_pickle_names_nothing_that_may_change():
    fitted = CostSensitiveClassifier(**TERMS, model="counts").fit(FRAME, GRADES)
    assert re.findall(rb"robocsl\.[a-z_.]+", pickle.dumps(fitted, 0)) == [b"robocsl.estimator"]
    assert pickle.loads(pickle.dumps(fitted)).predict(FRAME).tolist() == GRADES.tolist()


def test_labels_keep_their_type_and_match_the_error_matrix():
    rows, labels = np.zeros((10, 1)), np.array([2] * 8 + [4] * 2)
    costly = CostSensitiveClassifier(error_cost={2.0: {4: 1}, 4: {2: 50}}).fit(rows, labels)
    assert costly.predict(rows[:1]).tolist() == [4]
    assert costly.mean_cost(rows, labels) == 0.8


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"measurements": {"wieght": {}}}, "did you mean 'weight'"),
        ({"error_cost": {"good": {"scrap": 1}}}, "deciding 'good' for a 'scrap'"),
        ({"error_cost": {"good": {"bad": 1}, "bad": {"good": 1}}}, "unknown label 'scrap'"),
        ({"measurements": {"weight": {}, "all": {"columns": "*"}}}, "can serve only one"),
        ({"model": "count"}, "model"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(InputError, match=message):
        CostSensitiveClassifier(**terms).fit(FRAME, GRADES)


@parametrize_with_checks([CostSensitiveClassifier(model="counts")])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def fit(column, labels, **terms):
    frame = pd.DataFrame({"x": column})
    return CostSensitiveClassifier(model="counts", **terms).fit(frame, labels)


def test_types_are_fixed_at_fit():
    seats = fit(["2", "4", "many"] * 5, ["coupe", "saloon", "van"] * 5)
    assert seats.predict(pd.DataFrame({"x": [2, 4]})).tolist() == ["coupe", "saloon"]
    weights = fit([*range(1, 101), None], ["light"] * 50 + ["heavy"] * 51)
    assert weights.predict(pd.DataFrame({"x": ["5", "95", "?"]})).tolist()[:2] == ["light", "heavy"]


@pytest.mark.parametrize("kind", ["category", str, "string"])
def test_codes_that_are_declared_categories_are_not_ordered(kind, caplog):
    codes, labels = pd.Series(list(range(20)) * 3).astype(kind), [0, 1] * 30
    assert fit(codes, labels).score(codes.to_frame("x"), labels) == 1
    assert not caplog.text


@pytest.mark.parametrize(
    "values",
    [
        pd.date_range("2026-01-01", periods=20, tz="Europe/Paris"),
        pd.timedelta_range("1 min", periods=20),
        pd.period_range("2026-01", periods=20, freq="M"),
        pd.Categorical(list("tsrqponmlkjihgfedcba"), list("tsrqponmlkjihgfedcba"), ordered=True),
        pd.cut(range(20), 20),
        [Decimal(n) / 10 for n in range(20)],
    ],
    ids=["timestamps", "durations", "periods", "levels", "intervals", "decimals"],
)
def test_ordered_values_stay_ordered(values):
    frame, labels = pd.DataFrame({"x": values}), np.arange(20) >= 10
    seen = np.isin(np.arange(20), [0, 2, 4, 9, 10, 15, 17, 19])
    fitted = pickle.loads(pickle.dumps(fit(frame["x"][seen], labels[seen], bins=2)))
    assert fitted.predict(frame).tolist() == labels.tolist()


def test_numbers_that_a_stray_mark_made_text_are_pointed_out(caplog):
    fit([*map(str, range(19)), "?"], [0, 1] * 10)
    assert "column x: it holds text, so each of its 19 numbers is a category" in caplog.text


def test_categories_that_differ_in_case_stay_apart():
    genes = ["AA", "Aa", "aa"]
    assert fit(genes * 3, [0, 1, 2] * 3).predict(pd.DataFrame({"x": genes})).tolist() == [0, 1, 2]


ODD_CELLS = st.sampled_from(
    [
        None,
        "",
        "?",
        "a",
        " A",
        "1",
        "1,234",
        "\ud800",
        "\0",
        b"\xff",
        True,
        0,
        -0.0,
        2.5,
        10**400,
        np.inf,
        -1.7e308,
        1.7e308,
        5e-324,
        pd.NA,
        pd.Timestamp(0),
        Decimal("NaN"),
        1j,
    ]
)


@settings(max_examples=25)
@given(st.lists(ODD_CELLS, min_size=1, max_size=3))
def test_whatever_is_fitted_can_be_saved(cells):
    frame = pd.DataFrame({"x": pd.Series(cells * 2, dtype=object)})
    try:
        fitted = fit(frame["x"], list(range(len(cells))) * 2)
    except InputError:
        return
    with warnings.catch_warnings(action="error"):  # its own training rows are familiar
        again = pickle.loads(pickle.dumps(fitted)).predict_proba(frame)
    assert again.tolist() == fitted.predict_proba(frame).tolist()


def test_labels_may_be_a_column_and_a_search_may_be_scored():
    search = GridSearchCV(
        CostSensitiveClassifier(**TERMS, model="counts"), {"bins": [3]}, scoring=negative_cost, cv=2
    ).fit(FRAME, GRADES)
    assert negative_cost(search, FRAME, GRADES) == negative_cost(search, FRAME, GRADES.to_frame())
    assert negative_cost(search, FRAME, GRADES) == -6


def test_an_error_matrix_may_have_a_default():
    terms = {"error_cost": {"default": 40, "scrap": {"good": 900}}}
    fitted = fit([0] * 10, ["good"] * 9 + ["scrap"], **terms)
    assert fitted.mean_cost(pd.DataFrame({"x": [0, 0]}), ["good", "scrap"]) == 20


def test_it_says_when_no_measurement_can_pay():
    terms = {"measurements": {"x": {"price": 1}}}
    with pytest.warns(UserWarning, match="no measurement can pay for itself at error_cost=1"):
        fit([0, 1] * 10, [0, 1] * 10, **terms)
    with warnings.catch_warnings(action="error"):
        fit([0, 1] * 10, [0, 1] * 10, **terms, error_cost=100)
