import numpy as np

import robocsl


def learned(prices, draw, count):
    """Each case's outcome and cost. `draw(rng, 0 or 1)` gives the values of an `a` or a `b`."""
    measurements = {name: {"price": price} for name, price in prices.items()}
    model = robocsl.new_model(measurements, labels=["a", "b"], error_cost=200)
    rng, results = np.random.default_rng(0), []
    for label in rng.integers(2, size=count):
        outcome = model.decide(draw(rng, label).get)
        results.append((outcome, model.teach(outcome, "ab"[label])))
    return results


def test_it_learns_that_one_measurement_cancels_the_noise_of_another():
    def draw(rng, label):
        noise = 1.5 * rng.normal()
        return {"x": noise + label, "reference": noise + 0.1 * rng.normal()}

    results = learned({"x": 1, "reference": 2}, draw, 150)
    assert np.mean([cost for _, cost in results[-50:]]) < 20  # `x` alone would cost 75


def test_it_finds_a_costly_measurement_and_stops_paying_for_useless_ones():
    def draw(rng, label):
        return {f"m{i}": rng.normal() + 8 * label * (i == 5) for i in range(6)}

    results = learned({f"m{i}": 5 + 3 * i for i in range(6)}, draw, 120)
    assert all("m5" in outcome.measurements for outcome, _ in results[-30:])
    assert np.mean([cost for _, cost in results[-30:]]) < 30


def test_a_text_among_numbers_is_a_gap():
    def draw(rng, label):
        return {"x": "over range" if rng.random() < 0.1 else 9 * label + rng.normal()}

    assert np.median([cost for _, cost in learned({"x": 1}, draw, 40)[-15:]]) == 1


def test_a_label_that_first_appears_late_is_soon_learned():
    model = robocsl.new_model({"x": {"price": 1}}, labels=["a", "b", "c"], error_cost=200)
    rng = np.random.default_rng(0)
    for label in "ab" * 45 + "c" * 5:
        outcome = model.decide({"x": 10 * "abc".index(label) + rng.normal()}.get)
        model.teach(outcome, label)
    assert outcome.decision == "c"
