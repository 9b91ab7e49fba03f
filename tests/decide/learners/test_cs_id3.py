import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.costs import TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.learners.cs_ibl import CsIbl
from robocsl.decide.learners.cs_id3 import CsId3
from robocsl.decide.learners.id3 import Id3
from robocsl.decide.learners.splits import Split
from robocsl.decide.learners.trees import Tree
from robocsl.decide.loop import Example, decide, teach
from robocsl.decide.task import START, Measurement, Task


def source_of(values):
    return lambda m: Reading(m.name, {f: values[f] for f in m.features}, m.duration.expected)


def example(label, **values):
    return Example(tuple(Reading(f, {f: value}) for f, value in values.items()), None, label)


def priced(**prices):
    return Task(tuple(Measurement(name, price=p) for name, p in prices.items()), ("a", "b", "c"))


def taught(*examples):
    learner = CsId3()
    for example in examples:
        learner.learn(example)
    return learner


class TestWorkedExample:
    """The paper's five objects. It gives the order of the costs, not the costs."""

    TASK = replace(
        priced(**{"h-sweep@26": 90, "v-sweep@13": 80, "v-sweep@26": 50}),
        labels=("ignore", "front-wrap", "top-grip", "low-pinch"),
        ask_cost=400,
    )

    def meet(self, learner, label, height):
        """The prediction, what was measured for it, and what was measured afterwards."""
        source = source_of({"v-sweep@26": height, "v-sweep@13": 2 * height, "h-sweep@26": 0.0})
        case, decision = decide(learner, source, Case(self.TASK))
        taken = [r.measurement for r in teach(learner, source, case, decision, label)[0].readings]
        return decision, taken[: len(case.readings)], taken[len(case.readings) :]

    def first_four(self, learner):
        assert self.meet(learner, "ignore", 8.0) == (None, [], [])
        assert self.meet(learner, "ignore", 20.0) == ("ignore", [], [])
        assert self.meet(learner, "front-wrap", 17.0) == ("ignore", [], ["v-sweep@26"])
        assert self.meet(learner, "top-grip", 6.0) == ("front-wrap", ["v-sweep@26"], [])

    def test_cs_id3(self):
        learner = CsId3()
        self.first_four(learner)
        assert learner.tree(Case(self.TASK)).split == Split("v-sweep@26", 11.5)
        fifth = self.meet(learner, "low-pinch", 12.0)
        assert fifth == ("front-wrap", ["v-sweep@26"], ["v-sweep@13"])
        assert learner.tree(Case(self.TASK)).examples == 5

    def test_cs_ibl_starts_alike_but_is_lazier(self):
        learner = CsIbl()
        self.first_four(learner)
        assert self.meet(learner, "low-pinch", 12.0) == ("front-wrap", ["v-sweep@26"], [])
        stored = [example.label for example in learner.stored]
        assert stored == ["ignore", "front-wrap", "top-grip", "low-pinch"]


# `sharp` gains 1 bit, and `blunt` 0.311, whose square is 0.097.
SHARP_AND_BLUNT = [
    example(label, sharp=sharp, blunt=blunt)
    for label, sharp, blunt in (("a", 0, 0), ("a", 0, 1), ("b", 1, 1), ("b", 1, 1))
]


@pytest.mark.parametrize(
    ("sharp", "blunt", "first"),
    [(10, 1, "sharp"), (11, 1, "blunt"), (1e-9, 0, "blunt"), (0, 0, "sharp")],
)
def test_gain_is_squared_and_free_features_come_first(sharp, blunt, first):
    assert taught(*SHARP_AND_BLUNT).act(Case(priced(blunt=blunt, sharp=sharp))).name == first


def test_costs_are_asked_afresh_for_each_case():
    learner = taught(*SHARP_AND_BLUNT)
    places = tuple(Measurement(name, place=name) for name in ("sharp", "blunt"))
    task = Task(places, ("a", "b"), time_cost=TimeCost(scale=1))
    routes = [{(START, "sharp"): seconds, (START, "blunt"): 1} for seconds in (2, 50, 2)]
    firsts = [learner.act(Case(replace(task, travel=travel))).name for travel in routes]
    assert firsts == ["sharp", "blunt", "sharp"]


def test_a_rising_time_cost_changes_the_first_test():
    measurements = Measurement("sharp", duration=fixed(1)), Measurement("blunt", price=1)
    task = Task(measurements, ("a", "b"), time_cost=TimeCost(1, exponent=2))
    learner = taught(*SHARP_AND_BLUNT)
    assert [learner.act(Case(task, elapsed=s)).name for s in (0, 100)] == ["sharp", "blunt"]


def test_measures_on_until_one_split_separates():
    learner, task = taught(example("a", x=1.0, y=1.0, z=1.0)), priced(x=1, y=2, z=3, w=4)
    source = source_of({"x": 1.0, "y": 1.0, "z": 2.0, "w": 0.0})
    kept, _ = teach(learner, source, Case(task), "a", "b")
    assert list(kept.values) == ["x", "y", "z"]


def test_an_unseen_value_gets_the_commonest_label_of_its_node():
    learner = taught(
        example("b", x="p"), example("b", x="q"), example("a", x="r"), *[example("c")] * 3
    )
    assert decide(learner, source_of({"x": "s"}), Case(priced(x=1)))[1] == "b"


def test_splits_between_neighbouring_floats():
    values = {"a": math.nextafter(1, 0), "b": 1.0}
    learner = taught(*(example(label, x=x) for label, x in values.items()))
    for label, x in values.items():
        assert decide(learner, source_of({"x": x}), Case(priced(x=1)))[1] == label


def test_id3_ignores_costs_and_tours_the_places():
    spots = {START: 0, "p": 1, "q": -2, "r": 5}  # the nearest first is the long way round
    travel = {(a, b): abs(spots[a] - spots[b]) for a in spots for b in spots}
    places = {"blunt": "p", "sharp": "q", "idle": "r", "other": "p"}
    measurements = tuple(Measurement(name, place=place) for name, place in places.items())
    task = Task(measurements, ("a", "b"), time_cost=TimeCost(scale=1), travel=travel)
    learner = Id3()
    for example in SHARP_AND_BLUNT:
        learner.learn(example)
    case, label = decide(learner, source_of(dict.fromkeys(places, 1.0)), Case(task))
    assert [places[r.measurement] for r in case.readings] == ["q", "p", "p", "r"]
    assert (label, learner.tree(Case(task)).split) == ("b", Split("sharp", 0.5))


def bits(examples):
    counts = Counter(example.label for example in examples).values()
    return -sum(count * math.log2(count / len(examples)) for count in counts)


def commonest(examples):
    votes = Counter(example.label for example in examples)
    return max(reversed(examples), key=lambda example: votes[example.label]).label


def rebuild(examples, case):
    """The whole tree from scratch, in the plainest way."""
    candidates = []
    for feature, measurement in case.task.by_feature.items():
        holders = [e for e in examples if feature in e.values]
        values = {e.values[feature] for e in holders}
        cost = 0 if measurement.name in case.taken else case.cost(measurement)
        if not holders or (len(values) == 1 and len(holders) == len(examples)):
            continue
        numbers = sorted(value for value in values if isinstance(value, float))
        for threshold in [(a + b) / 2 for a, b in pairwise(numbers)] or [math.inf]:
            split, parts = Split(feature, threshold), {}
            for example in holders:
                parts.setdefault(split.branch(example.values[feature]), []).append(example)
            gain = round((bits(holders) - sum(map(bits, parts.values()))) / len(examples), 9)
            score = (gain**2 / cost if cost else math.inf, gain) if gain > 0 else (0, -cost)
            candidates.append((score, split, cost, parts, holders, measurement))
    if not candidates or not bits(examples):
        return Tree(commonest(examples), len(examples))
    _, split, cost, parts, holders, measurement = max(
        candidates, key=lambda candidate: candidate[0]
    )
    after = case if measurement.name in case.taken else case.after_expected(measurement)
    branches = {branch: rebuild(part, after) for branch, part in parts.items()}
    return Tree(commonest(holders), len(examples), split, cost, branches)


def follow(tree, values):
    tested = []
    while tree.split is not None:
        tested.append(tree.split.feature)
        branch = tree.split.branch(values[tree.split.feature])
        if branch not in tree.branches:
            break
        tree = tree.branches[branch]
    return tree.label, tested


@pytest.mark.parametrize("seed", range(6))
def test_the_shortcuts_give_the_same_tree_as_a_rebuild(seed):
    rng = np.random.default_rng(seed)
    measurements = (
        Measurement("p", price=rng.integers(3), duration=fixed(2)),
        Measurement("pair", ("q", "r"), 4, fixed(1), group="g", group_price=1),
        Measurement("s", price=3, group="g", group_price=2),
        Measurement("t", price=1, duration=fixed(1), requires=("p",)),
    )
    task = Task(measurements, ("a", "b", "c"), time_cost=TimeCost(0.5, exponent=1 + seed % 2))
    pools = {
        "p": [0.0, 1.0],
        "q": [1.0, 2.0, 4.0, None],
        "r": ["x", "y"],
        "s": [5.0, 6.0, 7.0, 9.0],
    }
    pools["t"] = ["x", None, 1.0, 3.0]
    learner, examples = CsId3(), []
    for _ in range(40):
        values = {feature: pool[rng.integers(len(pool))] for feature, pool in pools.items()}
        label = "abc"[int(values["s"] + values["p"] + (rng.random() < 0.2)) % 3]
        case, decision = decide(learner, source_of(values), Case(task))
        if examples:
            tree = rebuild(examples, Case(task))
            assert learner.tree(Case(task)) == tree
            expected, tested = follow(tree, values)
            steps = [s.name for f in tested for s in Case(task).steps_to(task.by_feature[f])]
            assert [r.measurement for r in case.readings] == list(dict.fromkeys(steps))
            assert decision == expected
        examples.append(teach(learner, source_of(values), case, decision, label)[0])
    assert len(tree.branches) > 1
