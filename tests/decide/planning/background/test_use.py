"""Background measurements through the commands, the Python API and the estimator."""

import asyncio
import io
import json
import pickle
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import product

import numpy as np
import pandas as pd
import pytest

from robocsl import InputError, MeasurementError, load_model, load_policy, plan_policy
from robocsl.estimator import CostSensitiveClassifier
from robocsl.storage.policies import policy_from_json

SLOW = {"price": 1, "duration": 10, "background": True}
BOTH = pd.DataFrame([(a, b, f"{a}{b}") for a, b in product("pq", "rs")] * 15, columns=[*"aby"])
"""The label needs both `a` and `b`."""
GLANCE = pd.DataFrame(
    [("ill", "high", "yes")] * 4 + [("unsure", "high", "yes"), ("unsure", "low", "no")] * 8,
    columns=["look", "lab", "y"],
)
"""Mostly the label needs `lab`, but sometimes `look` settles it."""


def problem(folder, table, measurements, **keys):
    table.to_csv(folder / "t.csv", index=False)
    keys = {"error_cost": 1000, "time_cost": {"power": {"scale": 1}}, "model": "counts"} | keys
    keys |= {"data": "t.csv", "label": "y", "smoothing": 0, "measurements": measurements}
    (folder / "p.yaml").write_text(json.dumps(keys))
    return folder / "p.yaml"


@pytest.fixture(scope="module", params=["counts", "auto"])
def both(request, tmp_path_factory):
    """A folder with the problem and its policy."""
    folder = tmp_path_factory.mktemp("both")
    path = problem(folder, BOTH, {"a": SLOW, "b": SLOW}, model=request.param)
    plan_policy(path).save(folder / "policy.json")
    return folder


@pytest.fixture(scope="module")
def glance(tmp_path_factory):
    """It starts `lab`, and meanwhile takes `look`. Being late costs more than `lab` does."""
    measurements = {"look": {"duration": 4}, "lab": SLOW}
    return plan_policy(
        problem(
            tmp_path_factory.mktemp("glance"),
            GLANCE,
            measurements,
            time_cost={"power": {"scale": 5}},
        )
    )


def test_two_of_ten_seconds_take_ten(robocsl, both):
    result = robocsl("evaluate", both / "policy.json", both / "t.csv", "--json").json
    assert (result["error_rate"], result["mean_price"], result["mean_time_cost"]) == (0, 2, 10)
    text = robocsl("explain", both / "policy.json").out
    assert all(line in text for line in ("start a (10 s, price 1)", "start b", "wait 10 s"))


def test_plan_counts_the_overlap_in_every_figure(robocsl, tmp_path):
    result = robocsl("plan", problem(tmp_path, BOTH, {"a": SLOW, "b": SLOW}), "--json").json
    keys = ("expected_cost", "lower_bound", "held_out_cost", "cost_of_measuring_everything")
    assert [result[key] for key in keys] == pytest.approx([12] * 4)


def test_a_stream_is_served_in_ten_seconds_a_case(robocsl, both):
    options = ("--arrival-rate", 0.04, "--arrivals", 60, "--json")
    result = robocsl("stream", both / "p.yaml", *options).json
    assert (result["error_rate"], result["mean_service_seconds"]) == pytest.approx((0, 10))
    assert result["mean_time_cost"] == pytest.approx(10 + result["mean_wait"])
    assert 0 < result["mean_wait"] < 10


@pytest.mark.parametrize("model", ["counts", "auto"])
def test_a_pair_that_meets_a_deadline_only_together(model):
    table = BOTH.assign(y=(BOTH["a"] == "p") ^ (BOTH["b"] == "r"))
    time_cost = {"deadline": {"after": 15, "penalty": 5000}}
    classifier = CostSensitiveClassifier(
        {"a": SLOW, "b": SLOW}, error_cost=1000, time_cost=time_cost, model=model
    )
    fitted = pickle.loads(pickle.dumps(classifier.fit(table, table["y"])))
    assert fitted.mean_cost(table, table["y"]) == 2
    assert fitted.predict_proba(table[:2]).argmax(axis=1).tolist() == [0, 1]


def test_a_long_series_that_pays_only_all_at_once():
    table = pd.DataFrame(list(product("01", repeat=4)) * 4, columns=[*"abcd"])
    labels, time_cost = table.sum(axis=1), {"power": {"scale": 55}}
    classifier = CostSensitiveClassifier(
        dict.fromkeys("abcd", SLOW), error_cost=1000, time_cost=time_cost
    )
    assert classifier.fit(table, labels).mean_cost(table, labels) == 554


def test_an_online_policy_decides_if_its_search_finds_that_nothing_can_pay(tmp_path, monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 10)), columns=[*"abcdefghij"])
    table["y"] = np.where(table["a"] + table["b"] > 0, "yes", "no")
    measurements = dict.fromkeys("abcdefghij", SLOW | {"duration": 100})
    policy = plan_policy(problem(tmp_path, table, measurements, model="auto"), time_limit=3)
    monkeypatch.setattr("robocsl.decide.planning.background.lookahead.savings", lambda *_: {})
    assert policy.step({"a": 2, "b": 2}, running={"c": 0}) == ("decide", "yes")


def test_a_prerequisite_must_have_ended_and_a_group_is_entered_at_the_start(tmp_path):
    def cost(**keys):
        fitted = CostSensitiveClassifier(
            {"a": SLOW | {"group": "g"}, "b": SLOW | keys},
            error_cost=1000,
            time_cost={"power": {"scale": 1}},
            model="counts",
            smoothing=0,
        ).fit(BOTH, BOTH["y"])
        return fitted.expected_cost_, fitted.mean_cost(BOTH, BOTH["y"])

    assert cost(requires="a") == (22, 22)
    assert cost(price=50, group="g", group_price=3) == (14, 14)


def test_learn_takes_them_one_at_a_time(robocsl, tmp_path):
    path = problem(tmp_path, BOTH[:12], {"a": SLOW, "b": SLOW})
    result = robocsl("learn", path, "--out", tmp_path / "m.json", "--json").json
    assert result["mean_time_cost"] == pytest.approx(10 * result["mean_measurements"])
    with ThreadPoolExecutor() as pool:
        outcome = load_model(tmp_path / "m.json").decide(
            lambda name: pool.submit(BOTH.iloc[0].get, name)
        )
    assert outcome.decision == "pr"


def test_futures_run_at_the_same_time(both):
    together = threading.Barrier(2, timeout=30)

    def measure(name):
        together.wait()
        return BOTH[name][3]

    with ThreadPoolExecutor() as pool:
        outcome = load_policy(both / "policy.json").decide(lambda name: pool.submit(measure, name))
    assert (outcome.decision, outcome.price, outcome.abandoned) == ("qs", 2, ())


def test_plain_values_and_failures_serve_too(both):
    def measure(name):
        if name == "a":
            raise MeasurementError
        return "s"

    outcome = load_policy(both / "policy.json").decide(measure)
    assert (outcome.decision[1], outcome.values, outcome.price) == ("s", {"b": "s"}, 2)


class Ticks:
    """A clock on which `look` takes its stated time."""

    now = 0.0

    def __call__(self):
        return self.now

    def look(self, value):
        self.now += 4
        return value


def test_what_is_abandoned_is_paid_for_and_cancelled(glance):
    lab, clock = Future(), Ticks()
    outcome = glance.decide(lambda name: lab if name == "lab" else clock.look("ill"), clock=clock)
    assert (outcome.measurements, outcome.abandoned) == (("lab", "look"), ("lab",))
    assert (outcome.decision, outcome.price, outcome.seconds, lab.cancelled()) == (
        "yes",
        1,
        4,
        True,
    )


def test_an_exception_cancels_what_is_running(glance):
    lab = Future()
    with pytest.raises(KeyError):
        glance.decide(lambda name: {"lab": lab}[name])
    assert lab.cancelled()


def test_a_future_that_someone_cancels_is_a_failed_measurement(glance):
    lab = Future()
    threading.Timer(0.05, lab.cancel).start()
    assert glance.decide({"lab": lab, "look": "unsure"}.get).values == {"look": "unsure"}


@pytest.mark.parametrize(
    ("look", "events"), [("ill", ["began", "cancelled"]), ("unsure", ["began", "ended"])]
)
def test_the_async_form(glance, look, events):
    seen, clock = [], Ticks()

    async def measure(name):
        if name == "look":
            assert seen == ["began"]
            return clock.look(look)
        seen.append("began")
        try:
            await asyncio.sleep(0.05 if look == "unsure" else 60)
        except asyncio.CancelledError:
            seen.append("cancelled")
            raise
        seen.append("ended")
        return "low"

    async def case():
        return (await glance.decide_async(measure, clock=clock)).decision, list(seen)

    assert asyncio.run(case()) == ("yes" if look == "ill" else "no", events)
    with pytest.raises(InputError, match="decide_async"):
        glance.decide(measure)


def test_cancelling_the_case_cancels_its_measurements(glance):
    lab = Future()

    async def case():
        await asyncio.wait_for(glance.decide_async({"lab": lab, "look": "unsure"}.get), 0.05)

    with pytest.raises(TimeoutError):
        asyncio.run(case())
    assert lab.cancelled()


def test_step(glance):
    assert glance.step({}) == ("measure", "lab")
    assert glance.step({}, running={}) == ("start", "lab")
    assert glance.step({}, running={"lab": 0}) == ("measure", "look")
    assert glance.step({"look": "unsure"}, seconds=4, running={"lab": 4}) == ("wait", "")
    assert glance.step({"look": "ill"}, seconds=4, running={"lab": 4}) == ("decide", "yes")
    with pytest.raises(InputError, match="unknown background measurement 'look'"):
        glance.step({}, running={"look": 1})


def test_a_prompt_never_asks_for_an_abandoned_result(robocsl, glance, tmp_path, monkeypatch):
    glance.save(tmp_path / "policy.json")
    monkeypatch.setattr("sys.stdin", io.StringIO("ill\n"))
    result = robocsl("decide", tmp_path / "policy.json", "--json")
    assert (result.json["abandoned"], "Start lab now" in result.err) == (["lab"], True)


def test_a_damaged_table_of_actions_is_refused(glance, tmp_path):
    glance.save(tmp_path / "policy.json")
    document = json.loads((tmp_path / "policy.json").read_text())
    document["background"]["outcomes"].reverse()
    with pytest.raises(InputError, match="damaged"):
        policy_from_json(json.dumps(document), "policy.json")
