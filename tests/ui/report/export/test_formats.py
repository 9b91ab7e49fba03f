"""`robocsl export` goes by the suffix."""

import io
import json
import sys

import pandas as pd
import pytest

from tests.paths import RELEASE_1


@pytest.mark.parametrize("rows", ["objects", "readings", "pings"])
def test_parquet_holds_what_csv_does(robocsl, tmp_path, rows):
    out = tmp_path / "run.PARQUET"
    assert robocsl("export", RELEASE_1, "--rows", rows, "--out", out).status == 0
    csv = pd.read_csv(io.StringIO(robocsl("export", RELEASE_1, "--rows", rows).out))
    table = pd.read_parquet(out)
    for name in csv:
        assert [each for each in table[name].dropna() if each != ""] == list(csv[name].dropna())
    assert table["object"].dtype == "int64"


def test_parquet_keeps_times_categories_and_plain_labels(robocsl, tmp_path):
    lines = [json.loads(line) for line in (RELEASE_1 / "journal.jsonl").read_text().splitlines()]
    third = next(line for line in lines if line.get("number") == 3)
    third |= {"time": "2026-01-02T12:00:00+01:00", "kind": "=1+1"}
    third["readings"][0]["values"] = {"size": 2.5, "colour": "red"}
    (tmp_path / "journal.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    out = tmp_path / "run.parquet"
    robocsl("export", tmp_path, "--out", out)
    row = pd.read_parquet(out).iloc[2]
    assert (row["time"], row["kind"]) == (pd.Timestamp("2026-01-02 11:00Z"), "=1+1")
    robocsl("export", tmp_path, "--rows", "readings", "--out", out)
    table = pd.read_parquet(out)
    assert (table["value"][0], table["category"][1], table["value"].dtype) == (2.5, "red", float)


@pytest.mark.parametrize(("module", "extra"), [("pyarrow", "parquet"), ("mcap_ros2", "mcap")])
def test_a_missing_extra_is_named(robocsl, tmp_path, monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    result = robocsl("export", RELEASE_1, "--out", tmp_path / f"run.{extra}")
    assert (result.status, f"robocsl[{extra}]" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out no/run.mcap", "folder is missing"),
        ("--out run.xlsx", "cannot write .xlsx"),
        ("--out no/run.parquet", "folder is missing"),
        ("--out run.mcap --rows pings", "--rows is for a table"),
    ],
)
def test_bad_options_write_nothing(robocsl, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    result = robocsl("export", RELEASE_1, *options.split())
    assert (result.status, message in result.err, list(tmp_path.iterdir())) == (2, True, [])


def test_a_plain_text_suffix_is_csv_as_in_release_1(robocsl, tmp_path):
    result = robocsl("export", RELEASE_1, "--out", tmp_path / "run.txt")
    assert result.status == 0
    assert (tmp_path / "run.txt").read_text() == robocsl("export", RELEASE_1).out
