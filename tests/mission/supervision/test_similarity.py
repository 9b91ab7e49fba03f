import numpy as np
import pytest

from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown
from robocsl.mission.supervision.similarity import are_alike, look_alike
from robocsl.storage.records import Record
from tests.pictures import lesson, views_of


def record(*numbers):
    reading = Reading("m", {f"m.{i}": number for i, number in enumerate(numbers)}, 1.0)
    unlabelled = {"decided_after": 1, "decision": None, "label": None, "taught": None}
    return Record(readings=(reading,), cost=CostBreakdown(0, 0, 0), **unlabelled)


@pytest.mark.parametrize(
    ("features", "ratio", "is_alike"),
    [(2, 1.03, True), (2, 1.08, False), (4, 1.08, True), (4, 1.15, False)],
)
def test_few_features_must_agree_more_closely(features, ratio, is_alike):
    assert look_alike(record(*[1.0] * features), record(*[ratio] * features)) == is_alike


def test_pictures_are_compared_over_the_views_that_both_have():
    def readings(kind, seed, *views):
        values = views_of(kind, np.random.default_rng(seed), dict.fromkeys(views, 0.1))
        return lesson(kind, values).readings

    sock = readings("sock", 0, "near", "above")
    assert are_alike(sock, readings("sock", 1, "near", "above", "far"))
    assert not are_alike(sock, readings("cup", 1, "near", "above"))
    assert not are_alike(sock, readings("sock", 1, "far"))
