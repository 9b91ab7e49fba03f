"""Files as each version wrote them. Once a version is released, its samples never change."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from robocsl.core.case import Case
from robocsl.core.errors import InputError
from robocsl.core.loop import decide
from robocsl.core.sources import function_source
from robocsl.files import history, models, policies
from robocsl.files.journal import Journal

SAMPLES = Path(__file__).parent / "samples"
FIRST = SAMPLES / "version-1"
FORMATS = {
    "journal.jsonl": (history.VERSION, lambda path: history.History(path.parent)),
    "model.json": (models.VERSION, models.load_model),
    "policy.json": (policies.VERSION, policies.read_policy),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_version_has_a_sample_and_the_next_is_refused(tmp_path, name):
    newest, load = FORMATS[name]
    for version in range(1, newest + 1):
        text = (SAMPLES / f"version-{version}" / name).read_text()
        assert json.loads(text.splitlines()[0])["version"] == version
    (tmp_path / name).write_text(text.replace(f'"version":{newest}', f'"version":{newest + 1}'))
    with pytest.raises(InputError, match=f"{name} has format version {newest + 1}.*upgrade"):
        load(tmp_path / name)


def test_a_first_journal_is_read_and_carried_on(robocsl, tmp_path):
    past = history.History(FIRST, details=True)
    assert [record.taught for record in past.records] == [
        "top-grip",
        None,
        "front-wrap",
        "top-grip",
    ]
    assert past.records[3].readings[0].planned_travel == 32.779291
    assert past.details[3].task.travel == {("start", "26in,270deg"): 32.779291}
    shutil.copy(past.path, tmp_path)
    options = ("--learner", "cs-id3", "--objects", 1, "--scene", FIRST / "scene.yaml", "--json")
    assert robocsl("run", *options, "--state", tmp_path).json["summary"]["examples_seen"] == 4


def test_objects_are_still_written_as_in_the_newest_sample(tmp_path):
    past = history.History(SAMPLES / f"version-{history.VERSION}", details=True)
    with closing(Journal(tmp_path, past.robot, simulated=True)) as journal:
        for record, detail in zip(past.records, past.details, strict=True):
            journal.add_object(record, detail.trace, detail.task, detail.learner)
    old, new = (map(json.loads, h.path.read_text().splitlines()) for h in (past, journal))
    later = {"grasp", "grasp_seconds", "taught", "corrected"}  # which other lines may change
    before, after = (
        [{key: e[key] for key in e.keys() - later} for e in entries if e.get("event") == "object"]
        for entries in (old, new)
    )
    assert after == before


def test_a_first_policy_is_read(robocsl):
    result = robocsl("evaluate", FIRST / "policy.json", FIRST / "parts.csv", "--json").json
    assert (result["rows"], result["error_rate"], result["mean_cost"]) == (8, 0, 2)


def test_a_first_model_is_read():
    model = models.load_model(FIRST / "model.json")
    for weight, grade in ((1, "good"), (9, "scrap")):
        source = function_source({"weight": weight, "colour": "red"}.get)
        assert decide(model.learner, source, Case(model.task))[1] == grade
