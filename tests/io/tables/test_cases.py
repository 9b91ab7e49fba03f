"""New rows against a trained policy: a row's answer is its own, and never changes in silence."""

import csv
import io
import json
import pickle
import signal
import warnings
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robocsl import InputError, UnfamiliarValueWarning, load_model, load_policy, plan_policy
from robocsl.decide.planning import evaluation
from robocsl.estimator import CostSensitiveClassifier
from robocsl.io.tables.familiar import NumberRange
from robocsl.storage.policies import read_policy
from robocsl.tables.cases import read_cases

SEATS = ("2", "4", "many")
TRAINING = pd.DataFrame(
    [(SEATS[n % 3], 100.5 + n, f"{SEATS[n % 3]} {n >= 30}") for n in range(60)],
    columns=["seats", "grams", "kind"],
)
TERMS = {
    "error_cost": 100,
    "model": "counts",
    "time_cost": {"deadline": {"after": 5, "penalty": 200}},
    "measurements": {
        "seats": {"price": 1, "duration": {"table": {1: 0.9, 4: 0.1}}},
        "grams": {"price": 2, "duration": 2},
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    TRAINING.to_csv(folder / "t.csv", index=False)
    (folder / "p.yaml").write_text(json.dumps({"data": "t.csv", "label": "kind", **TERMS}))
    plan_policy(folder / "p.yaml").save(folder / "policy.json")
    return folder


@pytest.fixture(scope="module")
def classifier():
    fitted = CostSensitiveClassifier(**TERMS).fit(TRAINING[["seats", "grams"]], TRAINING["kind"])
    return pickle.loads(pickle.dumps(fitted))


@pytest.fixture
def decide(robocsl, folder, tmp_path):
    def decide(table, *options, command="decide"):
        (tmp_path / "new.csv").write_text(table)
        return robocsl(command, folder / "policy.json", tmp_path / "new.csv", *options)

    return decide


ROWS = st.lists(
    st.tuples(
        st.sampled_from([2, 4.0, "2", " 4", "4.0", "many", "MANY", "few", "?", None, np.nan]),
        st.sampled_from([105, 155.5, "105", "155,5", "1.555e2", "?", "-", pd.NA, 0.155, "1.555"]),
    ),
    min_size=1,
    max_size=5,
)


@settings(max_examples=25)
@given(rows=ROWS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_answer_depends_on_neither_neighbours_nor_container(folder, classifier, rows):
    policy, names = load_policy(folder / "policy.json"), ["seats", "grams"]
    alone = [policy.decide(dict(zip(names, row, strict=True)).get).decision for row in rows]
    frame = pd.DataFrame(rows, columns=names)
    assert classifier.predict(frame).tolist() == alone
    assert classifier.predict(frame[::-1]).tolist() == alone[::-1]
    assert classifier.predict(rows).tolist() == alone
    assert classifier.predict(np.array(rows, object)).tolist() == alone
    if not {"155,5", "1.555"} <= {str(grams) for _, grams in rows}:  # that has its own test
        frame.assign(note="x").to_csv(folder / "rows.csv", index=False)
        stored, layout = read_policy(folder / "policy.json")
        cases = read_cases(folder / "rows.csv", stored.task, layout, need_labels=False)
        seconds = np.zeros((len(rows), 2))
        assert evaluation.evaluate(stored, cases, seconds=seconds).decisions.tolist() == alone


def test_random_durations_do_not_make_equal_rows_differ(decide, classifier):
    rows = decide("seats,grams\n" + "4,150\n" * 60, "--json").json["rows"]
    assert {(row["decision"], row["seconds"]) for row in rows} == {("4 True", 3.3)}
    assert set(classifier.predict(pd.DataFrame({"seats": [4] * 60, "grams": 150}))) == {"4 True"}


def test_a_thousands_separator_that_other_cells_imply_is_told(decide, caplog):
    assert decide("seats;grams\n2;105,5\n4;155,500\n", "--json").json["unfamiliar"] == []
    assert not caplog.text
    decide("seats;grams\n2;105,5\n4;155.500\n")
    assert "line 3, column grams: '155.500' is read as 155500" in caplog.text


def test_a_lone_ambiguous_number_is_read_as_in_training(folder, tmp_path):
    (tmp_path / "t.csv").write_text("seats;grams;kind\n2;1.200,5;a\n4;7,25;b\n")
    policy = plan_policy(folder / "p.yaml", data=tmp_path / "t.csv")
    assert [policy._layout.convert("grams", text) for text in ("1.100", "8,125")] == [1100, 8.125]


def test_a_clean_table_gives_no_warning(robocsl, folder):
    result = robocsl("evaluate", folder / "policy.json", folder / "t.csv", "--strict", "--json")
    assert (result.json["unfamiliar"], result.err.strip()) == ([], "")


@pytest.mark.parametrize("command", ["decide", "evaluate"])
@pytest.mark.parametrize(
    ("rows", "column", "count", "example"),
    [
        (["2,110", "several,110", "Several,120"], "seats", 2, "several"),
        (["2,110", "4,110000"], "grams", 1, "110000"),
        (["2,0.11", "4,110"], "grams", 1, "0.11"),
        (["2,", "4,110"], "grams", 1, ""),
        ([f"2,{161 + n}" for n in range(8)], "grams", 8, "161"),
    ],
    ids=["category", "larger", "smaller", "gap", "all a little larger"],
)
def test_unfamiliar_values_are_counted(decide, command, rows, column, count, example):
    table = "seats,grams,kind\n" + "".join(f"{row},2 True\n" for row in rows)
    result = decide(table, "--json", command=command)
    (report,) = result.json["unfamiliar"]
    assert (report["column"], report["count"], report["example"]) == (column, count, example)
    assert f"Warning: {column}: {count} value(s)" in result.err
    refused = decide(table, "--strict", command=command)
    assert (refused.status, refused.out) == (2, "")


def test_a_stream_and_a_prompt_report_them_too(robocsl, folder, tmp_path, monkeypatch):
    (tmp_path / "new.csv").write_text("seats,grams,kind\nfew,110,2 True\n2,110,bus\n")
    options = ("--test", tmp_path / "new.csv", "--arrival-rate", 0, "--opportunity", "none")
    result = robocsl("stream", folder / "p.yaml", *options, "--arrivals", 2, "--json").json
    assert [report["example"] for report in result["unfamiliar"]] == ["few", "bus"]
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n9000\n"))
    (report,) = robocsl("decide", folder / "policy.json", "--json").json["unfamiliar"]
    assert report["example"] == "9000"


def test_a_program_gets_a_warning_at_its_own_line(folder, classifier):
    with pytest.warns(UnfamiliarValueWarning, match="seats: 'few'") as caught:
        load_policy(folder / "policy.json").decide({"seats": "few", "grams": 110}.get)
    assert caught[0].filename == __file__
    with pytest.warns(UnfamiliarValueWarning, match="grams: 2 value.*'9000' on row 1"):
        classifier.predict(pd.DataFrame({"seats": "2", "grams": [9000, 110, 9001]}))


def test_a_model_is_familiar_with_what_it_has_been_taught(robocsl, folder, tmp_path):
    robocsl("learn", folder / "p.yaml", "--learner", "ibl", "--out", tmp_path / "m.json")
    model, case = load_model(tmp_path / "m.json"), {"seats": "few", "grams": 9000}.get
    with pytest.warns(UnfamiliarValueWarning):
        model.teach(model.decide(case), "2 True")
    with warnings.catch_warnings(action="error"):
        model.decide(case)


@pytest.mark.parametrize("draw", ["uniform", "normal", "exponential", "lognormal", "poisson"])
def test_more_numbers_of_the_same_kind_are_familiar(draw):
    seen, more = getattr(np.random.default_rng(0), draw)(size=(2, 300)).astype(float)
    limits = NumberRange.of(seen)
    assert not limits.unfamiliar(more).any()
    assert limits.unfamiliar(1000 * more).sum() > 150


def test_a_long_tail_may_give_a_rare_large_number():
    seen, more = np.random.default_rng(0).exponential(size=(2, 800))
    limits = NumberRange.of(seen)
    assert not limits.unfamiliar(np.append(more, 100)).any()
    assert limits.unfamiliar(np.append(more, 1000)).sum() == 1
    assert limits.unfamiliar(np.array([100.0])).all()


def test_ctrl_c_keeps_the_rows_so_far(decide, monkeypatch):
    def interrupted(*arguments, evaluate=evaluation.evaluate, **options):
        signal.raise_signal(signal.SIGINT)
        return evaluate(*arguments, **options)

    monkeypatch.setattr(evaluation, "evaluate", interrupted)
    result = decide("seats,grams\n" + "4,150\n" * 9)
    assert [row["decision"] for row in csv.DictReader(io.StringIO(result.out))] == ["4 True"]
    assert (result.status, "1 of the 9 rows" in result.err) == (130, True)


def test_an_empty_row_that_shifts_the_numbers_is_told(decide, caplog):
    decide("seats,grams\n2,110\n\n4,110\n,\n")
    assert not caplog.text
    decide("seats,grams\n2,110\n,\n4,110\n")
    assert "1 empty row(s) get no decision and no number, the first on line 3" in caplog.text


class TestSeveralColumns:
    @pytest.fixture(scope="class")
    @classmethod
    def policy(cls, tmp_path_factory):
        path = tmp_path_factory.mktemp("tap") / "p.yaml"
        path.write_text(
            "{label: y, error_cost: 9, model: counts, measurements: {t: {columns: t.*}}}"
        )
        rows = [(1, 20, "low"), (None, 10, "high"), (2, None, "high")] * 4
        return plan_policy(path, data=pd.DataFrame(rows, columns=["t.pitch", "t.ring", "y"]))

    @pytest.mark.parametrize(
        "result",
        [
            pd.Series({"t.ring": 20, "other": 7, "t.pitch": 1}),
            pd.Series([1, 20]),
            pd.DataFrame({"T.Ring": [20], "T.Pitch": [1]}),
            namedtuple("Tap", "ring pitch")(20, 1),
            namedtuple("Pair", "first second")(1, 20),
            np.array([(20, 1)], [("t.ring", int), ("t.pitch", int)])[0],
        ],
    )
    def test_named_values_are_read_by_name(self, policy, result):
        assert policy.decide(lambda _: result).values == {"t.pitch": 1, "t.ring": 20}

    def test_other_names_are_refused(self, policy):
        with pytest.raises(InputError, match=r"each of: t\.pitch, t\.ring"):
            policy.decide(lambda _: pd.Series({"a": 1, "b": 20}))

    @pytest.mark.parametrize("gap", [pd.NA, pd.NaT, np.nan, np.datetime64("NaT")])
    def test_every_mark_of_pandas_is_a_gap(self, policy, gap):
        assert policy.decide(lambda _: (gap, 10)).values == {"t.pitch": None, "t.ring": 10}
        assert policy.decide(lambda _: gap).values == {"t.pitch": None, "t.ring": None}


@pytest.mark.parametrize("model", ["counts", "auto"])
def test_explain_tells_close_cuts_apart(robocsl, tmp_path, model):
    stamps = 1_700_000_000 + 20 * np.arange(60)
    (tmp_path / "p.yaml").write_text(
        f"{{label: y, error_cost: 9, model: {model}, measurements: {{s: }}}}"
    )
    table = pd.DataFrame({"s": stamps, "y": np.repeat(list("aba"), 20)})
    plan_policy(tmp_path / "p.yaml", data=table).save(tmp_path / "policy.json")
    text = robocsl("explain", tmp_path / "policy.json").out
    assert "e+09" not in text
    assert model == "auto" or "> 1700000390, <= 1700000790" in text
