"""Each test shows one mechanism of the mixture model, through the probabilities that it gives."""

import numpy as np
import pytest

from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Example
from robocsl.decide.models.mixture.fitted import FittedMixture
from robocsl.decide.task import Measurement, Task

TASK = Task((Measurement("x"),), ("a", "b"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def readings(**values):
    """One reading for each keyword. A list gives a measurement several features."""
    return tuple(
        Reading(name, {f"{name}{i}": v for i, v in enumerate(x if isinstance(x, list) else [x])})
        for name, x in values.items()
    )


def fitted(draw, count=30, more=()):
    """`draw(0)` gives the readings of an `a`, and `draw(1)` those of a `b`."""
    examples = [Example(draw(i), None, "ab"[i]) for i in [0, 1] * count]
    return FittedMixture.of([*examples, *more])


def probability(mixture, label, seen):
    return mixture.belief(Case(TASK, seen)).probabilities[TASK.labels.index(label)]


def new_cluster_probability(mixture, seen):
    return mixture.belief(Case(TASK, seen)).weights[-1]


def test_copies_of_one_measurement_do_not_make_it_overconfident(rng):
    def copies(value):
        return readings(**{f"m{i}": value + 0.1 * rng.normal() for i in range(8)})

    mixture = fitted(lambda i: copies(i + rng.normal()), 60)
    # The true probability is 0.73. Eight independent readings would give 0.9997.
    assert 0.55 < probability(mixture, "b", copies(1.5)) < 0.92


def test_noise_that_two_features_share_is_cancelled(rng):
    def draw(i):
        shared = 2 * rng.normal()
        return readings(x=[shared + 0.1 * rng.normal(), shared + i + 0.1 * rng.normal()])

    mixture = fitted(draw, 100)
    assert probability(mixture, "a", readings(x=[1.0, 1.0])) > 0.9
    assert probability(mixture, "b", readings(x=[-1.0, 0.0])) > 0.9


def test_a_category_that_was_never_seen_suggests_a_new_cluster():
    mixture = fitted(lambda i: readings(x="red", y=float(i)))
    assert new_cluster_probability(mixture, readings(x="blue")) > 10 * new_cluster_probability(
        mixture, readings(x="red")
    )


def test_a_repeat_counts_for_little_where_repeats_always_agree(rng):
    mixture = fitted(lambda i: 2 * readings(x=2 * i + rng.normal()))
    once, thrice = (probability(mixture, "b", n * readings(x=1.6)) for n in (1, 3))
    assert thrice == pytest.approx(once, abs=0.07)


def test_a_repeat_does_not_rule_out_a_new_kind(rng):
    mixture = fitted(lambda i: 2 * readings(x=30 * i + rng.normal()), 4)
    once, thrice = (new_cluster_probability(mixture, n * readings(x=1.0)) for n in (1, 3))
    assert thrice > 0.7 * once


def test_adjacent_steps_of_a_rounded_feature_are_one_cluster(rng):
    mixture = fitted(lambda i: readings(x=10.0 * i + (rng.integers(2) if i else 0)))
    assert sorted(mixture.labels) == ["a", "b"]


def test_an_error_that_all_measurements_share_does_not_split_a_cluster(rng):
    def draw(i):
        shared = rng.normal()
        return readings(**{f"m{n}": 20 * i + shared + 0.05 * rng.normal() for n in range(12)})

    assert sorted(fitted(draw).labels) == ["a", "b"]


def test_after_a_split_on_one_feature_examples_move_to_their_likeliest_cluster(rng):
    def draw(mean):
        return readings(**{f"m{n}": mean + rng.normal() for n in range(6)})

    misplaced = 0
    for _ in range(4):
        more = [Example(draw(3), None, "a") for _ in range(40)]
        mixture = fitted(lambda i: draw(-10 * i), 40, more)
        likeliest = [
            mixture.belief(Case(TASK, x.readings)).weights.argmax() for x in mixture.examples
        ]
        misplaced += np.sum(likeliest != mixture.cluster_of)
    assert misplaced <= 5


def test_a_few_readings_are_trusted_only_where_clusters_have_proved_pure(rng):
    def spread(is_telling):
        def draw(i):
            sweeps = {f"sweep{n}": 20 * i * is_telling + rng.normal() for n in range(12)}
            taken = {name: value for name, value in sweeps.items() if rng.random() < 0.08}
            return readings(x=i + rng.normal(), **taken)

        return fitted(draw, 40).tempering.spread

    assert spread(is_telling=True) == 0 < spread(is_telling=False)
