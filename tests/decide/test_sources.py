from itertools import count

import numpy as np
import pytest

from robocsl.decide.case import Case
from robocsl.decide.learners.cs_id3 import CsId3
from robocsl.decide.loop import decide, teach
from robocsl.decide.sources import FunctionSource
from robocsl.decide.task import Measurement, Task
from robocsl.errors import InputError, MeasurementError

ONE, PAIR = Measurement("x"), Measurement("pair", ("p", "q"))


def test_is_called_only_for_what_the_learner_wants():
    task = Task((Measurement("dear", price=9), Measurement("cheap", price=1)), ("0", "1"))
    learner, asked = CsId3(), []
    for value in (0, 1) * 5:
        source = FunctionSource(lambda name, value=value: asked.append(name) or value)
        case, decision = decide(learner, source, Case(task))
        teach(learner, source, case, decision, str(value))
    assert (set(asked), decision) == ({"cheap"}, "1")


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (True, 1.0),
        (np.int8(3), 3.0),
        (np.array(2.0), 2.0),
        (np.nan, None),
        (None, None),
        ("7", "7"),
    ],
)
def test_one_value(given, read):
    value = FunctionSource(lambda _: given)(ONE).values["x"]
    assert (value, type(value)) == (read, type(read))


@pytest.mark.parametrize("given", [{"q": 2, "p": 1, "spare": 0}, (1, 2), np.array([1, 2])])
def test_several_values(given):
    assert FunctionSource(lambda _: given)(PAIR).values == {"p": 1, "q": 2}


@pytest.mark.parametrize("given", [1, {"p": 1}, (1, 2, 3), (1, np.inf), (1, object()), (1, b"2")])
def test_what_cannot_be_used_is_named(given):
    with pytest.raises(InputError, match=r"q.*return|return.*q"):
        FunctionSource(lambda _: given)(PAIR)


def test_a_failure_is_timed_and_other_errors_are_passed_on():
    def jam(name):
        raise MeasurementError("jammed")

    reading = FunctionSource(jam, clock=count(10, 2.5).__next__)(ONE)
    assert (reading.values, reading.seconds, reading.failure) == ({}, 2.5, "jammed")
    with pytest.raises(KeyError):
        FunctionSource({}.__getitem__)(ONE)
