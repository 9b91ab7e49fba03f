import math

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.learners.cs_ibl import CsIbl, rank_templates
from robocsl.decide.learners.ibl import Ibl
from robocsl.decide.loop import Example, decide, teach
from robocsl.decide.task import Measurement, Task

TASK = Task(
    tuple(Measurement(name, price=price) for price, name in enumerate("wxyz", 1)), ("a", "b", "c")
)


def storing(*examples, learner_class=CsIbl):
    learner = learner_class()
    for label, values in examples:
        learner.learn(Example(tuple(Reading(f, {f: v}) for f, v in values.items()), None, label))
    return learner


def meet(learner, label, **values):
    """The decision, what was measured for it, and all that was measured."""

    def source(m):
        return Reading(m.name, {m.name: values.get(m.name, 0.0)})

    case, decision = decide(learner, source, Case(TASK))
    example, _ = teach(learner, source, case, decision, label)
    return decision, "".join(case.values), "".join(example.values)


def ratio(frequencies, costs, procedures):
    order, scores = rank_templates(np.array([frequencies]), np.array(costs), np.array(procedures))
    return order[0].tolist(), math.exp(scores[0, 0])


def test_equation_1_as_printed():
    order, value = ratio([0.5, 0.2, math.nan, 0.4], [10.0, 1.0, 1.0, 4.0], [0, 1, 2, 3])
    assert order == [1, 3, 0, 2]
    assert value == pytest.approx(0.2 * 0.4 * 0.5 / (1 + 4 * 0.8 + 10 * 0.8 * 0.6))


def test_equation_1_pays_for_a_procedure_once():
    assert ratio([0.5, 0.25], [10.0, 10.0], [0, 0])[1] == pytest.approx(0.125 / 10)


def test_equation_1_at_zero_cost():
    assert ratio([0.25, 0.5], [0.0, 0.0], [0, 1]) == ([1, 0], math.inf)


def test_a_common_value_can_outweigh_a_lower_price():
    rare = [("a", {"x": 1.0})]
    assert storing(*rare, ("b", {"y": 1.0})).act(Case(TASK)).name == "x"
    assert storing(*rare, ("b", {"y": 1.0}), ("c", {"y": 1.0})).act(Case(TASK)).name == "y"


@pytest.mark.parametrize(("w", "measured"), [(0.0, "w"), (1.0, "wx")])
def test_stops_when_the_bounds_separate(w, measured):
    learner = storing(("a", {"w": 0.0}), ("b", {"w": 1.0, "x": 0.0}), ("c", {"w": 1.0, "x": 1.0}))
    label = "b" if w else "a"
    assert meet(learner, label, w=w) == (label, measured, measured)
    assert len(learner.stored) == 3


def test_after_an_error_follows_the_identical_example_and_then_the_cost():
    learner = storing(("a", {"z": 0.0, "y": 0.0}))
    assert meet(learner, "b") == ("a", "", "yzw")


def test_after_an_error_stops_once_the_two_differ():
    assert meet(storing(("a", {"z": 0.0, "y": 0.0})), "b", y=1.0) == ("a", "", "y")


def test_ibl_scales_numbers_measures_all_and_stores_only_errors():
    rest = {"y": 0.0, "z": 0.0}
    examples = ("a", {"w": 0.0, "x": 0.0} | rest), ("b", {"w": 1000.0, "x": 1.0} | rest)
    learner = storing(*examples, learner_class=Ibl)
    assert meet(learner, "b", w=400.0, x=1.0) == ("b", "wxyz", "wxyz")
    assert len(learner.stored) == 2
    assert meet(learner, "c", w=400.0, x=0.0)[0] == "a"
    assert len(learner.stored) == 3


def test_only_the_closest_examples_serve_as_templates():
    # Equation 1 alone would follow `b`, since x is cheaper than z.
    learner = storing(("a", {"w": 0.0, "z": 0.0}), ("b", {"w": 1.0, "x": 0.0}))
    assert learner.act(Case(TASK).after(Reading("w", {"w": 0.1}))).name == "z"


def test_of_equally_near_examples_the_one_that_shares_most_features_wins():
    learner = storing(("a", {"w": 0.0, "x": "red"}), ("b", {"w": 0.0}), learner_class=Ibl)
    assert meet(learner, "a", x="blue")[0] == "a"
