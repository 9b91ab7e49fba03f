from dataclasses import replace

import pytest
from transitions import MachineError

from robocsl import HardwareError, InputError
from robocsl.decide.case import Case, Queue
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.loop import Decision
from robocsl.mission.lifecycle import TRANSITIONS, ControllerState, Lifecycle
from robocsl.runtime.roles import RunOptions
from robocsl.storage.history import History
from robocsl.testing import ScriptedLearner
from tests.paths import CONFIGS

FIRST, SECOND = "v-sweep@26in,270deg", "h-sweep@26in,270deg"


def scripted(decision):
    return ScriptedLearner(decision, measure=[FIRST], extra=[SECOND])


@pytest.mark.parametrize(
    ("decision", "costs", "extra"),
    [
        ("front-wrap", "", 0),
        ("ignore", "", 1000),
        (None, "", 400),
        ("front-wrap", "deadline: 40", 500),
        ("front-wrap", "deadline: 75", 0),  # only the reading for learning comes after it
        ("ignore", "errors: {front-wrap: {ignore: 7}}", 7),
    ],
)
def test_an_object_costs_its_seconds_and_its_penalties(
    mock_robot, scene_file, decision, costs, extra
):
    robot = mock_robot(learner=scripted(decision), scene=scene_file(f"costs: {{{costs}}}"), noise=0)
    robot.mock.place("tennis-can")
    (entry,) = robot.run(1)
    assert 85 < entry["sensing_seconds"] < 100
    assert entry["cost"] == pytest.approx(entry["sensing_seconds"] + extra)
    assert (entry["late"], entry["grasp"]) == (extra == 500, "held")


def test_the_cycles_add_up_to_all_of_the_robots_time(mock_robot):
    robot = mock_robot("lekiwi")
    list(robot.run(1))
    began = robot._session.manipulator.clock.now()
    cycles = [entry["cycle_seconds"] for entry in robot.run(3)]
    assert sum(cycles) == pytest.approx(robot._session.manipulator.clock.now() - began)


def test_travel_is_costed_afresh_and_the_measurements_stay_the_same_object(mock_robot):
    learner = scripted("ignore")
    robot = mock_robot(learner=learner, noise=0)
    for x in (1, 2):
        robot.mock.place("lying-box", x=x, y=0)
    list(robot.run(2))
    first, last = learner._script.cases[0].task, learner._script.cases[-1].task
    assert first.measurements is last.measurements
    assert first.travel["start", "26in,0deg"] != last.travel["start", "26in,0deg"]


def test_every_learner_meets_the_same_objects(mock_robot):
    one, other = (mock_robot(learner=learner).run(8) for learner in (scripted(None), "cs-id3"))
    assert [entry["kind"] for entry in one] == [entry["kind"] for entry in other]


@pytest.mark.parametrize("name", ["cs-id3", "cs-ibl"])
def test_without_noise_the_learners_converge(mock_robot, gripper, name):
    gripper(lambda _: "left")  # the grasp comes after the example, and only takes time
    last = list(mock_robot(learner=name, noise=0, seed=1).run(70))[-21:]
    assert sum(entry["decision"] != entry["label"] for entry in last) <= 1
    assert sum(entry["sensing_seconds"] for entry in last) / 21 < 150


def test_a_run_ends_when_no_object_is_left(mock_robot):
    robot = mock_robot()
    assert list(robot.run(locator=[])) == []
    assert robot._session.lifecycle.state is ControllerState.READY


def test_only_a_reset_leaves_a_stop():
    lifecycle = Lifecycle()
    lifecycle.fire("stop")
    for trigger in {trigger for trigger, _, _ in TRANSITIONS} - {"stop", "reset"}:
        with pytest.raises(MachineError):
            lifecycle.fire(trigger)
    assert not hasattr(lifecycle, "to_READY")
    lifecycle.fire("reset")
    assert lifecycle.state is ControllerState.CONNECTED


def test_an_example_is_on_the_disk_before_the_grasp(mock_robot, gripper, tmp_path, monkeypatch):
    robot, synced, at_the_grasp = mock_robot(state=tmp_path), [], []
    robot.mock.place("tennis-can")
    monkeypatch.setattr("os.fsync", lambda _: synced.append(len(History(tmp_path).records)))
    gripper(lambda _: at_the_grasp.append(synced[-1]) or "held")
    list(robot.run(1))
    assert at_the_grasp == [1]


def stopped_while_holding(robot, motion="move", kind="tennis-can"):
    """Stops the robot on its way to the bin."""
    limiter = robot._session.manipulator.limiter
    record = limiter.on_motion

    def stop_once_held(name, target):
        record(name, target)
        if name == motion and limiter.is_holding():
            limiter.on_motion = record
            raise HardwareError("the cable is out")

    limiter.on_motion = stop_once_held
    robot.mock.place(kind)
    with pytest.raises(HardwareError, match="cable"):
        list(robot.run(1))
    robot.reset()
    robot.mock.motions.clear()
    return limiter


def test_an_object_left_in_the_jaw_is_delivered_before_the_next(mock_robot, tmp_path):
    robot = mock_robot(state=tmp_path, noise=0)
    limiter = stopped_while_holding(robot)
    is_held_when_asked = []

    def locator():
        is_held_when_asked.append(limiter.is_holding())
        yield from ()

    list(robot.run(locator=locator()))
    (record,) = History(tmp_path).records
    assert (is_held_when_asked, record.grasp, record.bin) == ([False], "held", "bin")


@pytest.mark.parametrize(("name", "kind"), [("hero2000", "tennis-can"), ("lekiwi", "tube")])
def test_stopped_on_the_way_with_no_room_it_keeps_its_grip_unless_it_hears_the_bin(
    mock_robot, name, kind
):
    robot = mock_robot(name, noise=0)
    limiter = stopped_while_holding(robot, "drive", kind)
    with pytest.raises(HardwareError, match="cannot tell where its bin is"):
        list(robot.run(1))
    assert limiter.is_holding()
    assert "drive" not in {motion.name for motion in robot.mock.motions}


@pytest.mark.parametrize(("name", "kind"), [("hero2000", "tennis-can"), ("lekiwi", "tube")])
def test_a_bin_that_is_not_there_is_not_claimed(mock_robot, name, kind):
    robot = mock_robot(name)
    world = robot._session.emulator.world
    world.on_new_object.append(lambda: world.furnish([], []))
    robot.mock.place(kind)
    with pytest.raises(HardwareError, match="finds no bin"):
        list(robot.run(1))
    (record,) = robot._session.journal.records
    is_held = robot._session.limiter.is_holding()
    assert (record.bin, record.unconfirmed, is_held) in ((None, "bin", False), (None, None, True))


def test_an_unknown_thing_in_the_jaw_stops_the_start(mock_robot):
    robot = mock_robot(noise=0)
    stopped_while_holding(robot)
    robot._session.journal.records.clear()
    with pytest.raises(HardwareError, match="still holding"):
        list(robot.run(1))
    assert {motion.name for motion in robot.mock.motions} <= {"stop"}


@pytest.mark.parametrize(("name", "rate"), [("cs-id3", 0.01), ("tcsc", 0.0005)])
def test_the_journal_holds_enough_to_make_each_decision_again(mock_robot, tmp_path, name, rate):
    scene = CONFIGS / "scenes/cluttered.yaml"
    session = mock_robot(learner=name, scene=scene, state=tmp_path)._session
    records = list(session.run(12, RunOptions(arrival_rate=rate)))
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


BINS = """
bins: {cans: {x: -0.8, y: 0.6, radius: 0.15, height: 0.15, labels: [front-wrap]},
       cups: {x: -0.8, y: -0.6, radius: 0.15, height: 0.15, labels: [top-grip, low-pinch]}}"""


def test_each_label_goes_to_its_own_bin_and_the_rest_to_the_default(mock_robot, scene_file):
    robot = mock_robot(scene=scene_file(BINS), learner=scripted(None), noise=0)
    for kind in ("tennis-can", "foam-cup", "plastic-cup", "lying-box"):
        robot.mock.place(kind)
    inner, released_at = robot._session.manipulator, []

    def note_release(name, target):
        if name == "jaw" and inner.limiter.is_holding():
            released_at.append(round(inner.travel.odometry.y, 1))

    inner.limiter.on_motion = note_release
    assert [entry["bin"] for entry in robot.run(4)] == ["cans", "cups", "bin", None]
    left, right, middle = released_at
    assert left > middle > right


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("low-pinch", "front-wrap", "both take"), ("low-pinch", "ignore", "unknown grasp")],
)
def test_a_label_has_one_bin_and_needs_a_grasp(mock_robot, scene_file, old, new, message):
    with pytest.raises(InputError, match=message):
        mock_robot(scene=scene_file(BINS.replace(old, new)))
