"""What the report says in words and tables."""

import html
import re
import shutil
from contextlib import closing
from datetime import date

import pytest

from robocsl import HardwareError
from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.task import Measurement, Task
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record, Trace
from tests.paths import RELEASE_1


@pytest.fixture
def report(robocsl, tmp_path):
    def text(*options):
        result = robocsl("report", tmp_path, "--out", tmp_path / "page.html", *options)
        assert result.status == 0, result.err
        page = re.sub(r"<(style|svg).*?</\1>", "", (tmp_path / "page.html").read_text(), flags=re.S)
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())

    return text


def test_it_opens_with_dates_throughput_destinations_questions_and_stops(
    mock_robot, report, tmp_path
):
    robot = mock_robot(state=tmp_path, learner="cs-ibl", noise=0)
    for _ in range(3):
        robot.mock.place("tennis-can")
    entries = list(robot.run(1, supervise="none")) + list(robot.run(2))
    robot.mock.fault("stall")
    with pytest.raises(HardwareError) as fault:
        list(robot.run(1))
    text, hours = report(), sum(entry["cycle_seconds"] for entry in entries) / 3600
    for expected in (
        f"From {date.today().year}",
        f"{3 / hours:.0f} objects an hour",
        "1 open question, and 1 stop for a fault",
        "bin front-wrap 2",
        "left as a question - 1",
        str(fault.value),
    ):
        assert expected in text
    assert ("cs-ibl" in text, "cs-id3" in text, "tcsc" in text) == (True, False, False)


def stop_in_mid_grasp(robot, interrupt):
    """Handle one object, and interrupt the second while it is being carried."""
    limiter = robot._session.manipulator.limiter
    for _ in range(2):
        robot.mock.place("tennis-can")
    (entry,) = robot.run(1)
    record_motion = limiter.on_motion

    def interrupt_once_held(name, target):
        if name == "move" and limiter.is_holding():
            limiter.on_motion = record_motion
            raise interrupt

    limiter.on_motion = interrupt_once_held
    with pytest.raises(type(interrupt)):
        list(robot.run(1))
    return entry


@pytest.mark.parametrize("interrupt", [HardwareError("no reply"), KeyboardInterrupt()])
def test_an_object_counts_only_once_it_is_finished(
    mock_robot, robocsl, report, tmp_path, interrupt
):
    def counted():
        return robocsl("status", "--state", tmp_path, "--json").json["objects"]

    robot = mock_robot(state=tmp_path, learner="cs-ibl", noise=0)
    entry = stop_in_mid_grasp(robot, interrupt)
    text = report()
    assert counted() == 1
    assert (
        f"1 object, 0 of them with no teacher. That is {3600 / entry['cycle_seconds']:.0f} " in text
    )
    assert "Not counted: 1 object" in text
    assert "bin front-wrap 1 unknown: not finished front-wrap 1" in text

    robot.reset()
    list(robot.run(locator=[]))  # delivers what the jaw holds
    assert counted() == 2


def test_an_object_that_release_1_did_not_finish_is_not_counted(robocsl, tmp_path):
    lines = (RELEASE_1 / "journal.jsonl").read_text().splitlines(keepends=True)
    for kept, handled in ((lines, 4), (lines[:-2], 3)):
        (tmp_path / "journal.jsonl").write_text("".join(kept))
        assert robocsl("status", "--state", tmp_path, "--json").json["objects"] == handled


def test_a_journal_of_release_1_is_reported_without_dates(report, tmp_path):
    shutil.copy(RELEASE_1 / "journal.jsonl", tmp_path)
    assert "have no dates" in report("--scene", RELEASE_1 / "scene.yaml")


def add_object(folder, learner, label, decision=None, consulted="teacher"):
    record = Record(
        readings=(Reading("tap", {"tap": 1.0}, 2.0),),
        decided_after=int(consulted != "teleop"),
        decision=decision,
        label=label,
        taught=label,
        consulted=consulted,
        cost=CostBreakdown(0.0, 0.0, 2.0),
    )
    with closing(Journal(folder, "my-robot", simulated=True)) as journal:
        journal.add_object(record, Trace(), Task((Measurement("tap"),), ("cup", "can")), learner)


def test_examples_from_teleop_are_attributed_to_no_learner(report, tmp_path):
    add_object(tmp_path, "tcsc", "can", consulted="teleop")  # teleop stores the default's name
    text = report()
    assert "1 example came from teleop. No learner has run yet." in text
    assert "No decision has a label" in text
    assert "tcsc" not in text

    add_object(tmp_path, "cs-ibl", "cup", "cup")
    add_object(tmp_path, "cs-ibl", "cup", "can")
    text = report()
    assert "1 example came from teleop. cs-ibl met 2 objects: 1 right, 1 wrong." in text
    assert "label decided cup can cup 1 1 The path" in text  # the confusion matrix has no "ask"
    assert "left cup 2 Open questions" in text
    assert "tcsc" not in text


def test_a_run_that_was_killed_is_listed_among_the_stops(report, tmp_path):
    add_object(tmp_path, "cs-ibl", "cup")
    with closing(Journal(tmp_path, "my-robot", simulated=True)) as journal:
        for event in ("start", "stop", "start", "start"):
            journal.note(event)
    assert report().count("killed, or the power failed") == 1
