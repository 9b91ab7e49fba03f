from types import SimpleNamespace as Fake

import pytest

from robocsl.decide.costs import CostBreakdown
from robocsl.mission import mission
from robocsl.storage.records import Record

BLOCKED = "there is no clear way to the bin toys"


@pytest.mark.parametrize(
    ("fields", "fetched_as"),
    [
        ({"decision": "duck", "question": BLOCKED}, "duck"),
        ({"taught": "duck", "consulted": "teacher", "question": BLOCKED}, "duck"),
        ({"decision": "duck", "consulted": "teacher", "question": "no label"}, None),
        ({"question": "the learner is unsure"}, None),
        ({"decision": "shoe", "question": "it is out of reach"}, None),
        ({"decision": "duck", "bin": "toys"}, None),
    ],
)
def test_only_what_it_meant_to_deliver_is_tried_again_and_only_once(
    monkeypatch, fields, fetched_as
):
    empty = dict.fromkeys(["decision", "label", "taught", "consulted"])
    record = Record(readings=(), decided_after=0, cost=CostBreakdown(0, 0, 0), **empty | fields)
    journal = Fake(record=lambda _: record, destinations={"duck": "toys", "shoe": "leave"})
    skills = Fake(senses=Fake(world=Fake(objects=Fake(tracks=[Fake(number=1)]))))
    monkeypatch.setattr(mission, "Episode", lambda *_: Fake(act=lambda _, kind: kind))
    robot = mission.Mission(Fake(skills=skills, journal=journal), channel=None)
    assert [robot._try_again(), robot._try_again()] == [fetched_as, None]
