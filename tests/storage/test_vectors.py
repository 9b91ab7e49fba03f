import numpy as np
import pytest
from pydantic import ValidationError

from robocsl.core.case import Reading
from robocsl.storage.schema import StoredReading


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
