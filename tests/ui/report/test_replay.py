"""Replay and explanation of records that are made up to show one rule each."""

from contextlib import closing

from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.task import Measurement, Task
from robocsl.storage.history import History, RecordContext
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record, Trace
from robocsl.ui.report.decisions import explain_object
from robocsl.ui.report.replay import replay

TRAVEL = {("start", "near"): 2.0, ("start", "far"): 9.0, ("far", "near"): 7.0, ("near", "far"): 7.0}
MEASUREMENTS = (Measurement("a", place="near"), Measurement("b", place="far"))
TASK = Task(MEASUREMENTS, ("cup", "can"), travel=TRAVEL)


def reading(name, value, travel):
    return Reading(name, {name: value}, travel + 1, travel, planned_travel=travel)


def record(*readings, **changes):
    fields = {"decision": "cup", "label": "can", "taught": "can", "decided_after": len(readings)}
    return Record(readings=readings, cost=CostBreakdown(0, 0, 0), **fields | changes)


def replayed_by_id3(*records):
    """ID3 takes every measurement, here `a` and then `b`."""
    context = RecordContext("id3", TASK, Trace())
    return [each.record for each in replay((record, context) for record in records)]


def test_in_another_order_travel_takes_its_planned_time():
    *_, last = replayed_by_id3(*[record(reading("b", 1.0, 9), reading("a", 1.0, 7))] * 2)
    assert [(r.measurement, r.seconds) for r in last.readings] == [("a", 3), ("b", 8)]


def test_the_check_that_a_silent_object_is_there_is_repeated():
    original = record(reading("a", 1.0, 2), reading("b", None, 7), reading("a", 1.0, 7))
    *_, last = replayed_by_id3(original, original)
    assert (last.readings, last.decided_after) == (original.readings, 3)


def test_an_example_from_teleop_is_taught_and_not_decided():
    readings = reading("a", 1.0, 2), reading("b", 1.0, 7)
    teleop = record(*readings, consulted="teleop", decision=None, decided_after=0)
    first, second = replayed_by_id3(teleop, record(*readings))
    assert (first, second.decision) == (teleop, "can")


def test_an_explanation_gives_the_queue_at_each_step(tmp_path):
    with closing(Journal(tmp_path, "my-robot", simulated=True)) as journal:
        trace = Trace(queues=((3, 5.0), (4, 6.0)))
        journal.add_object(record(reading("a", 1.0, 2)), trace, TASK, "id3")
    text = str(explain_object(History(tmp_path, details=True), 1))
    assert text.index("at 0 s, with 3 waiting") < text.index("at 3 s, with 4 waiting")
