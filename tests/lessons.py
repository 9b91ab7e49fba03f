"""Records of a robot that works by sight, made without running one."""

from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record, Trace
from tests.pictures import view_task


def record(number=0, taught=None, decision=None, encoder="old", **keys):
    readings = tuple(
        Reading(view, {view: (1.0, 0.0)}, parameters=(("encoder", encoder),))
        for view in ("far", "near")
    )
    given = {"number": number, "taught": taught, "label": taught, "decision": decision, **keys}
    return Record(readings=readings, decided_after=2, cost=CostBreakdown(0, 0, 0), **given)


def journal_of(folder, *records):
    journal = Journal(folder, "lekiwi-stock", simulated=True, labels_are_kinds=True)
    for each in records:
        journal.add_object(each, Trace(), view_task([]), "tcsc")
    return journal
