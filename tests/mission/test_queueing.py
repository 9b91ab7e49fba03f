from itertools import islice
from statistics import fmean

import pytest

from robocsl.decide.arrivals import random_arrivals
from robocsl.decide.case import Queue
from robocsl.errors import InputError
from robocsl.mission.queueing import QueueRunner
from robocsl.runtime.roles import RunOptions
from robocsl.testing import ScriptedLearner
from tests.supervised import TRUE_LABELS


@pytest.fixture
def serve(mock_robot):
    """Gives the queue, the records, and the cases on which the learner decided."""

    def run(rate, count, **options):
        learner = ScriptedLearner("ignore", measure=["v-sweep@26in,270deg"])
        session = mock_robot(learner=learner, noise=0)._session
        session.manipulator.rest_arm = lambda: None  # or that would delay the first
        session.run(0, RunOptions())
        shift = QueueRunner(session.mission, rate, 3, **options)
        records = [shift.handle_next(TRUE_LABELS) for _ in range(count)]
        return shift, records, [case for case in learner._script.cases if case.readings]

    return run


def test_waits_and_queues_are_those_worked_out_from_the_arrivals(serve):
    shift, records, cases = serve(0.005, 12)
    arrivals = list(islice(random_arrivals(0.005, 3)(), 100))
    free, handling = 0.0, []
    for number, (record, case) in enumerate(zip(records, cases, strict=True)):
        start = max(free, arrivals[number])
        decided = start + record.sensing_seconds
        behind = [decided - arrival for arrival in arrivals[number + 1 :] if arrival <= decided]
        assert record.wait_seconds == pytest.approx(start - arrivals[number], abs=0.01)
        assert case.queue.length == len(behind)
        assert case.queue.mean_wait == pytest.approx(fmean(behind or [0]), abs=0.01)
        assert case.task.arrival_rate == 0.005
        assert case.task.handling_seconds == pytest.approx(fmean(handling or [0]), abs=0.01)
        assert record.cost.time == pytest.approx(record.wait_seconds + record.sensing_seconds)
        handling.append(record.grasp_seconds)
        free = decided + record.grasp_seconds
    assert min(r.wait_seconds for r in records[1:]) == 0 < max(r.wait_seconds for r in records)
    assert shift.mission.context.channel.now() == pytest.approx(free, abs=0.01)
    busy = sum(record.sensing_seconds + record.grasp_seconds for record in records)
    assert shift.busy_share == pytest.approx(busy / free, abs=0.01)


def test_a_blind_learner_pays_for_the_same_waits_but_sees_no_queue(serve):
    (_, told, _), (_, blind, cases) = serve(0.05, 3), serve(0.05, 3, blind=True)
    assert blind == told
    assert blind[-1].wait_seconds > 0
    seen = {(case.queue, case.task.arrival_rate, case.task.handling_seconds) for case in cases}
    assert seen == {(Queue(), 0, 0)}


@pytest.mark.parametrize("rate", [0, 1e-320, 1e-7])
def test_with_no_queue_to_speak_of_nothing_waits(serve, rate):
    shift, records, _ = serve(rate, 2)
    assert [record.wait_seconds for record in records] == [0, 0]
    assert records[1].sensing_seconds == pytest.approx(records[0].sensing_seconds, abs=5)
    assert not shift.is_overloaded


@pytest.mark.parametrize("rate", [1, 500, 1e308])
def test_overload_ends_finitely(serve, rate):
    shift, records, _ = serve(rate, 3)
    assert shift.is_overloaded
    assert 100 < shift.waiting.length <= 10_000
    assert records[0].wait_seconds == 0 < records[2].wait_seconds < shift.busy_seconds


@pytest.mark.parametrize("rate", [-1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(serve, rate):
    with pytest.raises(InputError, match="arrival rate"):
        serve(rate, 0)
