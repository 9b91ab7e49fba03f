from dataclasses import replace

import pytest

from robocsl.mission.results import summarise
from robocsl.testing import ScriptedLearner

FAR = [f"{name}@26in,270deg" for name in ("v-sweep", "h-sweep", "h-scan")]
NEAR = [f"{name}@13in,270deg" for name in ("v-sweep", "h-sweep", "h-scan")]


@pytest.fixture
def meet(mock_robot):
    """The learner takes `count` measurements, and one more to learn.

    `is_silent` is asked of each reading's number. Gives the record and the learner's examples.
    """

    def run(count, is_silent):
        *measure, extra = (FAR + NEAR)[: count + 1]
        learner = ScriptedLearner("ignore", measure=measure, extra=[extra])
        robot = mock_robot(learner=learner, noise=0)
        session = robot._session
        world, ping = session.emulator.world, session.emulator.world.ping
        # The floor still echoes, or the sonar would be taken to be deaf.
        world.ping = lambda aim: (
            None if is_silent(len(session.manipulator.pings)) and aim.pitch > -1.2 else ping(aim)
        )
        list(robot.run(1))
        return session.journal.records[0], learner._script.examples

    return run


@pytest.mark.parametrize(("count", "heard"), [(1, 0), (2, 1), (5, 1)])
def test_an_object_that_has_gone_is_skipped_and_teaches_nothing(meet, count, heard):
    record, examples = meet(count, lambda number: number > heard)
    assert "gone" in record.skipped
    assert len(record.readings) <= 4
    assert record.cost.total == pytest.approx(record.sensing_seconds)
    assert examples == []
    figures = summarise([record], 0)
    assert (figures["objects"], figures["skipped"], figures["mean_cost"]) == (0, 1, None)


def test_no_echo_is_learned_once_the_object_is_heard_again(meet):
    record, (example,) = meet(2, lambda number: number == 2)
    first, silent, witness, _ = example.readings
    assert (set(silent.values.values()), silent.failure, record.skipped) == ({None}, None, None)
    assert witness == replace(first, seconds=witness.seconds, travel_seconds=0, planned_travel=0)


def test_an_object_that_goes_after_its_label_keeps_its_example_without_the_silences(meet):
    record, (example,) = meet(1, lambda number: number > 1)
    heard, *rest = example.readings
    assert (record.grasp, heard.failure, record.example) == ("gone", None, example)
    assert rest
    assert all(reading.failure and not reading.values for reading in rest)
