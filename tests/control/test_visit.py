from dataclasses import replace

import pytest

from robocsl.assembly import simulated_robot
from robocsl.control.controller import Controller
from robocsl.control.results import summarise
from robocsl.core.loop import Decision
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene

SPEC = load_robot()
SCENE = load_scene(SPEC)


class Looker:
    """Takes some looks to decide, and one more to learn."""

    def __init__(self, looks):
        self.looks, self.examples = looks, []

    def _next(self, case, looks):
        if len(case.readings) < looks:
            return min(
                (m for m in case.task.measurements if m.name not in case.taken), key=case.cost
            )
        return None

    def act(self, case):
        return self._next(case, self.looks) or Decision("ignore")

    def study(self, case, example):
        return self._next(case, self.looks + 1)

    def learn(self, example):
        self.examples.append(example)


def meet(learner, is_silent):
    """`is_silent` is asked of each reading's number."""
    robot, world = simulated_robot(SPEC, SCENE, noise=0, seed=0)
    ping = world.ping
    world.ping = lambda aim: None if is_silent(len(robot.pings)) else ping(aim)
    controller = Controller(robot, learner, world, world)
    return controller, controller.handle_next()


@pytest.mark.parametrize(("looks", "heard"), [(1, 0), (2, 1), (40, 1)])
def test_an_object_that_has_gone_is_skipped_and_teaches_nothing(looks, heard):
    learner = Looker(looks)
    controller, record = meet(learner, lambda number: number > heard)
    assert "gone" in record.skipped
    assert len(record.readings) <= 8
    assert record.bill.total == pytest.approx(record.sensing_seconds)
    assert (learner.examples, controller.examples_seen, controller.objects_met) == ([], 0, 1)
    figures = summarise([record], 0)
    assert (figures["objects"], figures["skipped"], figures["mean_cost"]) == (0, 1, None)


def test_no_echo_is_learned_once_the_object_is_heard_again():
    learner = Looker(2)
    _, record = meet(learner, lambda number: number == 2)
    first, silent, witness = learner.examples[0].readings
    assert (set(silent.values.values()), silent.failure, record.skipped) == ({None}, None, None)
    assert witness == replace(first, seconds=witness.seconds, travel_seconds=0, planned_travel=0)


def test_an_object_that_goes_after_its_label_keeps_its_lesson_without_the_silences():
    learner = Looker(1)
    _, record = meet(learner, lambda number: number > 1)
    heard, *rest = learner.examples[0].readings
    assert (record.grasp, heard.failure, record.example) == ("gone", None, learner.examples[0])
    assert rest
    assert all(reading.failure and not reading.values for reading in rest)
