from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import robocsl
from robocsl.decide.case import Case, Queue, Reading, with_definitions
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.learners.tcsc.durations import LearnedDurations
from robocsl.decide.learners.tcsc.extra_readings import value_of_extra_readings
from robocsl.decide.loop import ASK, Decision, Example, Miss, decide, teach
from robocsl.decide.task import START, Measurement, Side, Task, grasp_place

QUICK = Measurement("quick", duration=fixed(10), repeatable=True)
SLOW = Measurement("slow", duration=fixed(30), place="near", repeatable=True)
USELESS = Measurement("useless", duration=fixed(20), repeatable=True)
TASK = Task(
    (QUICK, USELESS, SLOW),
    ("cup", "can", "box"),
    ErrorCost(1000),
    TimeCost(scale=1),
    ask_cost=400,
    travel={(START, "near"): 20},
)
# The quick measurement cannot tell a cup from a flat box.
KINDS = [("cup", 10, 50), ("can", 20, 60), ("box", 30, 70), ("box", 10, 80)]


def read(measurement, value):
    return Reading(measurement.name, {measurement.name: value}, measurement.duration.expected)


def source_of(kind, rng):
    means = {"quick": kind[1], "slow": kind[2], "useless": 5}
    return lambda m: read(m, means[m.name] + rng.normal())


def informed(count=80, task=TASK):
    learner, rng = Tcsc(), np.random.default_rng(0)
    for number in range(count):
        kind = KINDS[number % len(KINDS)]
        learner.learn(Example(tuple(map(source_of(kind, rng), task.measurements)), None, kind[0]))
    return learner


def after(*readings, task=TASK):
    case = Case(task)
    for measurement, value in readings:
        case = case.after(read(measurement, float(value)))
    return case


def teach_in_turn(learner, task, kinds, count, source_of):
    """Each example, and how many of its readings were taken only to learn."""
    rng, examples = np.random.default_rng(1), []
    for number in range(count):
        source = source_of(kind := kinds[number % len(kinds)], rng)
        case, decision = decide(learner, source, Case(task))
        example, _ = teach(learner, source, case, decision, kind[0])
        examples.append((example, len(example.readings) - len(case.readings)))
    return examples


def costs_to_go(learner, task):
    return learner.policy(Case(task)).plan(Case(task)).costs_to_go


@cache
def from_nothing():
    learner = Tcsc()
    return learner, teach_in_turn(learner, TASK, KINDS, 72, source_of)


def test_it_takes_extra_readings_to_learn_and_then_stops():
    _, examples = from_nothing()
    assert all(example.decision == example.label for example, _ in examples[-20:])
    assert sum(extra for _, extra in examples[:12]) >= 3
    assert sum(extra for _, extra in examples[-20:]) <= 1


def test_where_no_measurement_tells_anything_it_comes_to_ask_at_once():
    sweeps = [Measurement(f"sweep {number}", duration=fixed(60)) for number in range(20)]
    task = replace(TASK, measurements=(QUICK, USELESS, *sweeps))
    kinds = [(label,) for label in np.random.default_rng(0).choice(TASK.labels, 150)]
    examples = teach_in_turn(
        Tcsc(), task, kinds, 150, lambda _, rng: lambda m: read(m, rng.normal())
    )
    late = [example for example, _ in examples[-50:]]
    assert sum(example.decision is None for example in late) >= 48
    assert sum(r.seconds for example in late for r in example.readings) / 50 < 0.05 * TASK.ask_cost


def test_the_kind_that_another_is_mistaken_for_gets_the_dear_measurement_too():
    """Flat boxes are the commoner, so they are decided rightly, and only the cups fail."""
    examples = teach_in_turn(Tcsc(), TASK, [*KINDS, KINDS[3], KINDS[3]], 66, source_of)
    assert all(example.decision == example.label for example, _ in examples[-16:])


def test_a_dear_measurement_is_not_learned_while_cheap_ones_will_do():
    task = replace(TASK, measurements=(QUICK, USELESS, replace(SLOW, duration=fixed(60))))
    examples = teach_in_turn(Tcsc(), task, KINDS[:3], 24, source_of)
    assert not any("slow" in example.values for example, _ in examples)


@pytest.mark.parametrize(("label", "place"), [("can", "near"), ("box", "aside")])
def test_a_journey_toward_the_likely_grasp_is_not_counted_as_wasted(label, place):
    """The two measurements tell the same, and the one `aside` is the quicker to get to."""
    near, aside = (Measurement(p, duration=fixed(5), place=p) for p in ("near", "aside"))
    travel = {
        (START, "near"): 20,
        (START, "aside"): 15,
        ("near", "aside"): 30,
        ("aside", "near"): 30,
    }
    travel |= {(p, grasp_place("can")): s for p, s in {START: 25, "near": 5, "aside": 35}.items()}
    task = replace(TASK, measurements=(near, aside), labels=("can", "box"), travel=travel)
    learner, rng = Tcsc(), np.random.default_rng(0)
    for number in range(60):
        taught = label if number % 10 else {"can": "box", "box": "can"}[label]
        readings = (read(m, 50 * (taught == "can") + rng.normal()) for m in (near, aside))
        learner.learn(Example(tuple(readings), taught, taught))
    assert learner.act(Case(task)).name == place


def test_one_label_gets_a_cluster_for_each_of_its_kinds():
    assert sorted(informed().mixture.labels) == ["box", "box", "can", "cup"]


def test_a_replay_gives_the_same_reasons():
    learner, examples = from_nothing()
    again = Tcsc()
    for example, _ in examples:
        again.learn(example)
    assert costs_to_go(again, TASK) == costs_to_go(learner, TASK) != {}


def test_it_travels_only_when_the_quick_measurement_is_ambiguous():
    learner = informed()
    assert learner.act(Case(TASK)) == QUICK
    assert learner.act(after((QUICK, 20))) == Decision("can")
    assert learner.act(after((QUICK, 10))) == SLOW
    assert learner.act(after((QUICK, 10), (SLOW, 80))) == Decision("box")


def test_an_ambiguous_reading_is_repeated():
    assert informed().act(after((QUICK, 25))) == QUICK


def test_it_asks_about_an_object_unlike_any_other():
    learner, rng = informed(), np.random.default_rng(0)
    case, decision = decide(learner, source_of(("ball", 45, 20), rng), Case(TASK))
    assert decision is None
    assert learner.mixture.belief(case).weights[-1] > 0.5


def test_a_new_class_is_learned_at_any_time():
    learner, rng = informed(), np.random.default_rng(0)
    task = replace(TASK, labels=(*TASK.labels, "ball"))
    for _ in range(4):
        source = source_of(("ball", 45, 20), rng)
        case, decision = decide(learner, source, Case(task))
        teach(learner, source, case, decision, "ball")
    assert decision == "ball"


@pytest.mark.parametrize(
    "change",
    [{"time_cost": TimeCost(1, 1, deadline=50, penalty=500)}, {"travel": {}}],
    ids=["deadline", "blocked"],
)
def test_it_asks_when_the_informative_measurement_is_out_of_reach(change):
    task = replace(TASK, measurements=(QUICK, SLOW), **change)
    assert informed().act(after((QUICK, 10), task=task)) == ASK


def test_a_deadline_that_has_passed_no_longer_hurries_it():
    task = replace(TASK, time_cost=TimeCost(1, 1, deadline=50, penalty=500))
    assert informed().act(replace(after((QUICK, 10), task=task), elapsed=51)) == SLOW


def test_it_senses_less_when_many_wait():
    case = after((QUICK, 10), task=replace(TASK, arrival_rate=0.002, handling_seconds=100))
    assert informed().act(case) == SLOW
    assert informed().act(replace(case, queue=Queue(10, 300.0))) == ASK


def test_errors_can_cost_more_for_one_class():
    task = replace(TASK, travel={}, error_cost=ErrorCost(1000, {"cup": {"box": 10}}))
    assert informed().act(after((QUICK, 10), task=task)) == Decision("box")


def test_one_wrong_label_does_no_lasting_harm():
    learner = informed(160)
    learner.learn(Example((read(QUICK, 20.0), read(SLOW, 60.0)), "can", "cup"))
    case, decision = decide(learner, source_of(KINDS[1], np.random.default_rng(0)), Case(TASK))
    assert (decision, len(case.readings)) == ("can", 1)


def ranked(learner, case):
    beliefs = learner.beliefs(case)
    return sorted(beliefs, key=beliefs.get, reverse=True)


@pytest.mark.parametrize("readings", [(), (read(QUICK, None),), (read(QUICK, 1.0),)])
def test_examples_that_tell_nothing_apart_are_no_trouble(readings):
    learner = Tcsc()
    for label in ("cup", "cup", "can") * 5:
        learner.learn(Example(readings, None, label))
    assert ranked(learner, Case(TASK))[:2] == ["cup", "can"]
    assert learner.act(Case(TASK)) in (Decision("cup"), ASK)


def test_a_miss_sends_its_grasp_to_the_back():
    learner, case = informed(), after((QUICK, 45))
    for _ in range(2):
        learner.learn_miss(Miss(case.readings, ("cup", "box")))
    assert ranked(learner, case)[0] == "can"


def test_durations_and_their_spread_come_from_the_clock():
    durations, rng = LearnedDurations(), np.random.default_rng(0)
    for _ in range(100):
        durations.observe([Reading("slow", {}, 40 + rng.normal(60, 5), 40, planned_travel=20)])
    task = durations.corrected(replace(TASK, measurements=(QUICK, SLOW)))
    assert task.measurements[0] == QUICK
    assert task.measurements[1].duration.mean == pytest.approx(60, rel=0.05)
    assert task.measurements[1].duration.sd == pytest.approx(5, rel=0.3)
    assert task.travel[START, "near"] == pytest.approx(40, rel=0.05)


def test_what_is_learned_from_one_side_serves_for_another():
    measurements = [
        Measurement(f"from {d}", duration=fixed(10), place=str(d), side=Side("sweep", d))
        for d in (0, 90)
    ]
    travel = {(START, "0"): 100, (START, "90"): 5, ("0", "90"): 100, ("90", "0"): 100}
    task, learner = replace(TASK, measurements=(*measurements,), travel=travel), Tcsc()
    for label, height, _ in KINDS[:3] * 10:
        learner.learn(
            Example(with_definitions([read(measurements[0], float(height))], task), None, label)
        )
    assert learner.act(Case(task)) == measurements[1]
    assert learner.act(after((measurements[1], 20), task=task)) == Decision("can")


def one_informative(informative):
    measurements = tuple(Measurement(f"m{i}", duration=fixed(20 + i)) for i in range(10))

    def source_of(kind, rng):
        return lambda m: read(m, rng.normal() + kind[1] * (m.name == informative))

    return replace(TASK, measurements=measurements, labels=("cup", "can")), source_of


def test_a_costly_measurement_is_found_when_no_cheap_one_tells_kinds_apart():
    task, source_of = one_informative("m8")
    examples = teach_in_turn(Tcsc(), task, [("cup", 0), ("can", 20)], 50, source_of)
    for example, _ in examples[-10:]:
        assert (example.decision, example.readings[0].measurement) == (example.label, "m8")


def test_a_new_kind_is_given_the_readings_that_earlier_examples_favoured():
    (task, source_of), learner, rng = one_informative("m8"), Tcsc(), np.random.default_rng(0)
    for kind in [("cup", 0), ("can", 20)] * 10:
        learner.learn(Example((source_of(kind, rng)(task.by_name["m8"]),), None, kind[0]))
    case = Case(replace(task, labels=TASK.labels))
    example, _ = teach(learner, source_of(("box", 40), rng), case, None, "box")
    assert "m8" in example.values
    assert "m7" not in example.values


def test_it_is_more_cautious_while_some_labels_are_unseen():
    learner, more = informed(8), replace(TASK, labels=(*TASK.labels, "ball", "bowl", "jug"))
    assert (
        learner.mixture.belief(Case(more)).weights[-1]
        > learner.mixture.belief(Case(TASK)).weights[-1] + 0.2
    )


@pytest.mark.parametrize("is_fresh", [True, False])
def test_a_repeat_is_taken_only_if_repeats_have_told_more(is_fresh):
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, height, _ in KINDS[:2] * 30:
        first, second = (read(QUICK, height + 3 * rng.normal()) for _ in range(2))
        learner.learn(Example((first, second if is_fresh else first), None, label))
    costly = replace(QUICK, duration=fixed(150))
    case = after((QUICK, 15), task=replace(TASK, measurements=(costly,)))
    assert (learner.act(case) == costly) == is_fresh
    cheap = replace(TASK, measurements=(replace(QUICK, duration=fixed(0.01)),))
    assert len(decide(learner, lambda m: read(m, 15.0), Case(cheap))[0].readings) <= 3


@pytest.mark.parametrize(("copied", "is_high"), [(False, True), (True, False)])
def test_measurements_that_are_correlated_lower_the_tempering_exponent(copied, is_high):
    learner, rng = Tcsc(), np.random.default_rng(0)
    measurements = [Measurement(f"m{i}") for i in range(8)]
    for label, mean in [("cup", 0), ("can", 1)] * 60:
        noise = rng.normal(size=8) * (0.1 if copied else 1) + copied * rng.normal()
        learner.learn(Example(tuple(map(read, measurements, mean + noise)), None, label))
    assert (learner.mixture.tempering.exponent > 0.6) == is_high


@pytest.mark.parametrize("scale", [1e308, 1e-310])
def test_numbers_at_the_ends_of_the_range_are_no_trouble(scale):
    def source_of(kind, rng):
        return lambda m: read(m, kind[1] + rng.normal() if m == QUICK else scale * rng.random())

    example, _ = teach_in_turn(Tcsc(), TASK, KINDS[:3], 24, source_of)[-1]
    assert example.decision == example.label


def test_a_name_that_ends_in_degrees_is_no_side():
    """Only the hotter oven tells the labels apart, so the two must not be taken for one series."""
    ovens = {"oven,180deg": {"price": 1}, "oven,220deg": {"price": 2}}
    model = robocsl.new_model(ovens, labels=["raw", "done"], error_cost=500)
    for number in range(40):
        label = ("raw", "done")[number % 2]
        values = {
            "oven,180deg": 5 + number % 3 / 10,
            "oven,220deg": 10 * (number % 2) + number / 99,
        }
        outcome = model.decide(values.get)
        model.teach(outcome, label)
    assert (outcome.measurements, outcome.decision) == (("oven,220deg",), label)


def timed(seconds_of):
    """A learner for which two measurements are equally informative, and take these times."""
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, mean in [("cup", 0), ("can", 20)] * 20:
        readings = (replace(read(m, mean + rng.normal()), **seconds_of(m)) for m in (QUICK, SLOW))
        learner.learn(Example(tuple(readings), None, label))
    return learner


def test_it_avoids_a_measurement_that_takes_longer_than_stated():
    assert timed(lambda m: {}).act(Case(TASK)) == QUICK
    assert timed(lambda m: {"seconds": 150} if m is QUICK else {}).act(Case(TASK)) == SLOW


def test_it_avoids_travel_that_takes_longer_than_planned():
    task = replace(TASK, measurements=(replace(QUICK, duration=fixed(100)), SLOW))

    def first_step(travel):
        trip = {"seconds": 30 + travel, "travel_seconds": travel, "planned_travel": 20}
        return timed(lambda m: trip if m is SLOW else {"seconds": 100}).act(Case(task)).name

    assert (first_step(20), first_step(150)) == ("slow", "quick")


def test_old_durations_are_forgotten():
    durations = LearnedDurations()
    durations.observe([Reading("slow", {}, seconds) for seconds in [200] * 100 + [30] * 50])
    assert durations.corrected(TASK) == TASK


def test_the_plan_uses_a_group_price_that_has_been_earned():
    first = replace(USELESS, group="lab", repeatable=False)
    second = replace(QUICK, price=300, group="lab", group_price=0)
    case = after((first, 5), task=replace(TASK, measurements=(first, second, SLOW)))
    assert timed(lambda m: {}).act(case) == second


def test_the_first_measurement_is_from_the_nearest_side():
    """Only the view from 90 degrees further round tells the labels apart."""
    near, far = (
        Measurement(f"from {d}", duration=fixed(10), place=str(d), side=Side("sweep", d))
        for d in (0, 90)
    )
    travel = {(START, "0"): 5, (START, "90"): 6, ("0", "90"): 20, ("90", "0"): 20}
    task, learner = replace(TASK, measurements=(near, far), travel=travel), Tcsc()
    rng = np.random.default_rng(0)
    for label, mean in [("cup", 0), ("can", 20)] * 15:
        readings = read(near, rng.normal()), read(far, mean + rng.normal())
        learner.learn(Example(with_definitions(readings, task), None, label))
    assert learner.act(Case(task)) == near
    cheaper_far = replace(task, measurements=(replace(near, price=5), far))
    assert Tcsc().extra_measurement(Case(cheaper_far), Example((), None, "cup")).name == near.name


def test_readings_are_valued_more_after_an_improbable_label():
    def value(cans):
        learner, rng = Tcsc(), np.random.default_rng(0)
        for kind in [KINDS[0]] * 3 + [KINDS[1]] * cans:
            learner.learn(Example((source_of(kind, rng)(QUICK),), None, kind[0]))
        cup = Example((), None, "cup")
        return value_of_extra_readings(learner.mixture, cup, Case(TASK), TASK)[0]

    assert value(cans=60) > 1.5 * value(cans=3)


def test_cheap_weak_measurements_do_not_crowd_out_a_costly_decisive_one():
    weak = [Measurement(f"m{i}", price=0.1) for i in range(8)]
    decisive = Measurement("decisive", price=60)
    learner, rng = Tcsc(), np.random.default_rng(0)
    for label, mean in [("cup", 0), ("can", 1)] * 40:
        values = [*rng.normal(0.5 * mean, size=8), rng.normal(20 * mean)]
        learner.learn(Example(tuple(map(read, [*weak, decisive], values)), None, label))
    task = replace(TASK, measurements=(*weak, decisive), labels=("cup", "can"))
    case, _ = decide(learner, lambda m: read(m, 0.25), Case(task))
    assert "decisive" in case.taken


def test_a_dear_reading_is_not_taken_to_learn_from_a_case_that_is_already_recognised():
    task = replace(TASK, measurements=(QUICK, replace(USELESS, duration=fixed(10)), SLOW))
    task, learner = replace(task, travel={(START, "near"): 0}), Tcsc()
    for kind in KINDS[:3] * 4:
        learner.learn(Example((read(QUICK, float(kind[1])),), None, kind[0]))

    def value(quick):
        case = after((QUICK, quick), task=task)
        return value_of_extra_readings(
            learner.mixture, Example(case.readings, None, "cup"), case, task
        )[2]

    assert value(quick=10) < 0.2 * value(quick=15)
