import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from robocsl.core.errors import InputError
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
    estimator = CostSensitiveClassifier(**TERMS)
    assert cross_val_score(estimator, FRAME, GRADES, cv=3).tolist() == [1, 1, 1]
    costs = cross_val_score(estimator, FRAME, GRADES, cv=3, scoring=negative_cost)
    assert -11 <= costs.mean() <= -6


def test_it_pickles():
    fitted = CostSensitiveClassifier(**TERMS, model="counts").fit(FRAME, GRADES)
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
        ({"error_cost": {"good": {"scrap": 1}}}, "deciding good for a scrap"),
        ({"model": "count"}, "model"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(InputError, match=message):
        CostSensitiveClassifier(**terms).fit(FRAME, GRADES)


@parametrize_with_checks([CostSensitiveClassifier(model="counts", time_limit=0.2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
