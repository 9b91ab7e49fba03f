import numpy as np
import pytest
from pydantic import ValidationError

from robocsl.decide.case import Case, Reading
from robocsl.storage.models import load_model
from robocsl.storage.policies import read_policy
from robocsl.storage.schema import StoredReading
from tests.paths import SAMPLES


@pytest.mark.parametrize(("precision", "bytes_each"), [("f2", 3), ("f8", 11)])
def test_a_vector_is_stored_compactly_and_exactly(precision, bytes_each):
    vector = tuple(np.random.default_rng(0).normal(size=400).astype(precision).tolist())
    reading = Reading("m", {"view": vector, "width": 0.1, "colour": "red", "echo": None})
    text = StoredReading.of(reading).model_dump_json()
    assert len(text) < 200 + 400 * bytes_each
    assert StoredReading.model_validate_json(text).build() == reading


@pytest.mark.parametrize("value", [{"f2": "AA=="}, {"f2": "?"}, {"f2": "AH4="}, {"f4": "AAAA"}])
def test_a_damaged_vector_is_refused(value):
    with pytest.raises(ValidationError):
        StoredReading.model_validate({"measurement": "m", "values": {"m": value}})


def test_a_released_policy_for_pictures_keeps_its_probabilities():
    policy, _ = read_policy(SAMPLES / "version-3" / "policy.json")
    case = Case(policy.task, (Reading("photo", {"photo": (1.0, 0.9, 0.25)}),))
    assert policy.probabilities(case) == pytest.approx([0.763, 0.237], abs=1e-3)
    model = load_model(SAMPLES / "version-3" / "model.json")
    assert (1.0, 0.0, 0.25) in [example.values["photo"] for example in model.examples]
