from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest
from transitions import MachineError

from robocsl.assembly import simulate, simulated_controller
from robocsl.control.controller import Controller
from robocsl.control.lifecycle import TRANSITIONS, Lifecycle, State
from robocsl.control.queueing import Shift
from robocsl.core.case import Case, Queue
from robocsl.core.errors import HardwareError
from robocsl.core.loop import Decision
from robocsl.files.history import History
from robocsl.files.journal import Journal
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene
from robocsl.learn.registry import make_learner

SPEC = load_robot()
SCENE = load_scene(SPEC)


class Scripted:
    """Looks once, decides, and looks again to learn."""

    def __init__(self, decision):
        self.decision = decision
        self.cases = []

    def act(self, case):
        self.cases.append(case)
        return (
            Decision(self.decision) if case.readings else case.task.by_name["v-sweep@26in,270deg"]
        )

    def study(self, case, example):
        return case.task.by_name["h-sweep@26in,270deg"] if len(case.readings) == 1 else None

    def learn(self, example):
        pass


def can_only(**costs):
    return SCENE.changed(objects={"can": SCENE.objects["tennis-can"]}, costs=costs)


@pytest.mark.parametrize(
    ("decision", "costs", "extra"),
    [
        ("front-wrap", {}, 0),
        ("ignore", {}, 1000),
        (None, {}, 400),
        ("front-wrap", {"deadline": 40}, 500),
        ("front-wrap", {"deadline": 75}, 0),  # only the reading for learning comes after it
        ("ignore", {"errors": {"front-wrap": {"ignore": 7}}}, 7),
    ],
)
def test_an_object_costs_its_seconds_and_its_penalties(decision, costs, extra):
    (record,) = simulate(Scripted(decision), 1, scene=can_only(**costs), noise=0)
    assert 85 < record.sensing_seconds < 100
    assert record.bill.total == pytest.approx(record.sensing_seconds + extra)
    assert (record.decided_after, record.is_late, record.grasp) == (1, extra == 500, "held")


def test_travel_is_costed_afresh_and_the_measurements_stay_the_same_object():
    learner = Scripted("ignore")
    scene = SCENE.changed(start={"distance": {"between": [1, 2]}, "orientation": 0})
    list(simulate(learner, 2, scene=scene, noise=0))
    first, last = learner.cases[0].task, learner.cases[-1].task
    assert first.measurements is last.measurements
    assert first.travel["start", "26in,0deg"] != last.travel["start", "26in,0deg"]


def test_every_learner_meets_the_same_objects():
    one, other = (simulate(learner, 8) for learner in (Scripted(None), make_learner("cs-id3")))
    assert [record.kind for record in one] == [record.kind for record in other]


@pytest.mark.parametrize("name", ["cs-id3", "cs-ibl"])
def test_without_noise_the_learners_converge(name):
    controller = simulated_controller(make_learner(name), SPEC, SCENE, noise=0, seed=1)
    controller.robot.grasp = lambda _: "left"  # it comes after the lesson, and only takes time
    last = [controller.handle_next() for _ in range(70)][-21:]
    assert sum(record.is_wrong or record.asked for record in last) <= 1
    assert sum(record.sensing_seconds for record in last) / 21 < 150


@pytest.mark.parametrize("fault", [HardwareError("cable"), KeyboardInterrupt()])
def test_a_fault_stops_the_robot_until_it_is_reset(fault):
    controller = simulated_controller(Scripted("ignore"), SPEC, SCENE, noise=0, seed=0)
    robot = controller.robot
    ping, robot.gate.ping = robot.gate.ping, Mock(side_effect=fault)
    with pytest.raises(type(fault)):
        controller.handle_next()
    robot.gate.ping, stopped_at = ping, robot.clock.now()
    for attempt in (controller.handle_next, robot.rest_arm):
        with pytest.raises(HardwareError, match="stopped"):
            attempt()
    controller.reset()
    assert robot.clock.now() == stopped_at
    assert controller.handle_next().example.decision == "ignore"
    assert controller.examples_seen == 1


def test_it_rests_when_no_object_is_left():
    robot = simulated_controller(Scripted(None), SPEC, SCENE, noise=0, seed=0).robot
    controller = Controller(robot, Scripted(None), Mock(locate=lambda: None), Mock())
    assert controller.handle_next() is None
    assert controller.lifecycle.state is State.READY


def test_only_a_reset_leaves_a_stop():
    lifecycle = Lifecycle()
    lifecycle.fire("stop")
    for trigger in {trigger for trigger, _, _ in TRANSITIONS} - {"stop", "reset"}:
        with pytest.raises(MachineError):
            lifecycle.fire(trigger)
    assert not hasattr(lifecycle, "to_READY")
    lifecycle.fire("reset")
    assert lifecycle.state is State.CONNECTED


def test_a_lesson_is_on_the_disk_before_the_grasp(tmp_path, monkeypatch):
    synced = []
    with closing(Journal(tmp_path, "hero", simulated=True)) as journal:
        controller = simulated_controller(Scripted(None), SPEC, can_only(), 0, 0, journal)
        monkeypatch.setattr("os.fsync", lambda _: synced.append(len(History(tmp_path).records)))
        controller.robot.grasp = Mock(side_effect=HardwareError("cable"))
        with pytest.raises(HardwareError):
            controller.handle_next()
    assert synced == [1]


@pytest.mark.parametrize(("name", "rate"), [("cs-id3", 0.01), ("tcsc", 0.0005)])
def test_the_journal_holds_enough_to_make_each_decision_again(tmp_path, name, rate):
    scene = load_scene(SPEC, Path(__file__).parents[2] / "configs/scenes/cluttered.yaml")
    with closing(Journal(tmp_path, "hero", simulated=True)) as journal:
        shift = Shift(simulated_controller(make_learner(name), SPEC, scene, 1, 0, journal), rate)
        records = [shift.handle_next() for _ in range(12)]
    history, learner = History(tmp_path, details=True), make_learner(name)
    assert history.records == records
    assert any(record.decided_after for record in records)
    for record, detail in zip(history.records, history.details, strict=True):
        case = Case(detail.task, elapsed=record.wait_seconds)
        queues = iter(detail.trace.queues)
        for reading in record.readings[: record.decided_after]:
            case = replace(case, queue=Queue(*next(queues, ())))
            assert learner.act(case).name == reading.measurement
            case = case.after(reading)
        case = replace(case, queue=Queue(*next(queues, ())))
        assert learner.act(case) == Decision(record.decision)
        assert len(detail.trace.stands) == len(detail.trace.pings) == len(record.readings)
        learner.learn(record.example)
