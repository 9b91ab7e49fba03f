import json
import re
import signal
import time

import numpy as np
import pytest

from robocsl.decide.case import Case
from robocsl.decide.learners.online import learn_rows
from robocsl.decide.learners.registry import LEARNERS, make_learner
from robocsl.decide.loop import decide
from robocsl.errors import InputError
from robocsl.storage.models import load_model
from robocsl.tables.problem import load_problem
from tests.paths import CONFIGS

PARTS = CONFIGS / "problems/parts.yaml"


@pytest.fixture
def few(tmp_path):
    lines = PARTS.with_suffix(".csv").read_text().splitlines()
    (tmp_path / "few.csv").write_text("\n".join(lines[:11]))
    return tmp_path / "few.csv"


def test_the_bill_by_hand(robocsl, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "0,a\n1,b\n" * 5)
    (tmp_path / "p.yaml").write_text(
        "data: t.csv\nlabel: y\nerror_cost: 100\ntime_cost: {power: {exponent: 2}}\n"
        "measurements: {x: {price: 2, duration: 3}}"
    )
    result = robocsl("learn", tmp_path / "p.yaml", "--learner", "id3", "--json").json
    assert (result["rows"], result["mean_measurements"]) == (10, 1)
    assert result["errors"] in (1, 2)
    assert result["mean_cost"] == pytest.approx(2 + 9 + 10 * result["errors"])


def test_progress_is_shown_without_a_terminal(robocsl, few, monkeypatch):
    def slowly(*arguments):
        for result in learn_rows(*arguments):
            yield result
            time.sleep(0.02)

    monkeypatch.setattr("robocsl.ui.cli.output._LINE_SECONDS", 0.005)
    monkeypatch.setattr("robocsl.decide.learners.online.learn_rows", slowly)
    result = robocsl("learn", PARTS, "--data", few, "--learner", "ibl", "--json")
    assert re.search(r"^Learning: \d+ wrong of \d+$", result.err, re.M)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_model_so_far(robocsl, few, tmp_path, monkeypatch, number):
    def interrupted(*arguments):
        for row, result in enumerate(learn_rows(*arguments), 1):
            if row == 4:
                signal.raise_signal(number)
            yield result

    monkeypatch.setattr("robocsl.decide.learners.online.learn_rows", interrupted)
    out = tmp_path / "model.json"
    result = robocsl("learn", PARTS, "--data", few, "--learner", "ibl", "--out", out, "--json")
    assert (result.status, json.loads(result.out)["rows"]) == (130, 4)
    assert "4 of the 10 rows" in result.err
    assert len(load_model(out).examples) == 4


def test_the_seed_fixes_the_result(robocsl, few):
    command = ("learn", PARTS, "--data", few, "--learner", "cs-id3", "--seed")
    first, again, other = (robocsl(*command, seed).out for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("name", LEARNERS)
def test_a_saved_model_decides_as_its_learner_did(robocsl, few, tmp_path, monkeypatch, name):
    problem, learner = load_problem(PARTS, few), make_learner(name)
    out = tmp_path / "model.json"
    with monkeypatch.context() as patch:
        patch.setattr("robocsl.decide.learners.registry.make_learner", {name: learner}.get)
        assert robocsl("learn", PARTS, "--data", few, "--learner", name, "--out", out).status == 0
    few.unlink()
    model = load_model(out)
    assert (model.name, model.task, model.layout) == (name, problem.task, problem.layout)
    assert model.learner is not learner
    assert sorted(e.label for e in model.examples) == sorted(problem.table.labels)
    for row in range(3):
        kept, loaded = (
            decide(one, problem.table.source(row, np.random.default_rng(0)), Case(model.task))
            for one in (learner, model.learner)
        )
        assert kept == loaded


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"version": 99}, "version 99"),
        ({"format": "robocsl-policy"}, "not a robocsl model"),
        ({"learner": "id4"}, "unknown learner"),
        ({"examples": [{"readings": [], "decision": None, "label": "odd"}]}, "unknown label"),
        ({"examples": [{}]}, "missing"),
    ],
)
def test_a_damaged_model_is_refused(robocsl, few, tmp_path, damage, message):
    out = tmp_path / "model.json"
    robocsl("learn", PARTS, "--data", few, "--learner", "cs-ibl", "--out", out)
    out.write_text(json.dumps(json.loads(out.read_text()) | damage))
    with pytest.raises(InputError, match=rf"model\.json.*{message}"):
        load_model(out)


def test_bad_options(robocsl, few, tmp_path):
    for options, message in (
        (("--learner", "cs-id4"), "did you mean 'cs-id3'"),
        (("--out", tmp_path / "gone" / "m.json"), "cannot write"),
    ):
        result = robocsl("learn", PARTS, "--data", few, *options)
        assert (result.status, message in result.err) == (2, True)


def test_learns_from_a_real_robots_recordings(robocsl, shared):
    result = robocsl("learn", shared / "problems/cy101.yaml", "--learner", "cs-ibl", "--json").json
    assert result["errors"] < 0.6 * result["rows"]  # guessing among 20 kinds would get 0.95
    assert result["mean_measurements"] < 2
