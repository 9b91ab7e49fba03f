import pytest

from robocsl.control.supervision.similarity import look_alike
from robocsl.core.case import Reading
from robocsl.core.costs import CostBreakdown
from robocsl.storage.records import Record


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
