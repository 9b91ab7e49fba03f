import math

import pytest

from robocsl import InputError
from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.extend import SonarError
from robocsl.perception.sightings import ObjectGoneError
from robocsl.robot.kinematics.arm import forward
from robocsl.skills.scene.grasping import suitable_grasp
from robocsl.testing import ScriptedLearner
from tests.perception.procedures.pantry import Pantry, lekiwi_with, own_procedure

HAND = {"touch": {"function": "touch"}, "heft": {"function": "heft"}}


def grip_height(pantry):
    """Return the height of the fingertips when the jaw closed."""
    before = pantry.motions[: pantry.motions.index(("jaw", 0.0))]
    joints = [target for name, target in before if name == "move"][-1]
    return forward(pantry.robot.spec.arm, joints, pantry.robot.spec.gripper.tip).height


@pytest.mark.parametrize("volts", [12, 5])
def test_heft_weighs_the_object_and_puts_it_back(volts, tmp_path):
    pantry = Pantry(lekiwi_with(tmp_path, f"servos: {{volts: {volts}}}"), **HAND)
    for kind, grams in ("empty-jar", 50), ("full-jar", 120):
        pantry.face(kind, mass=grams / 1000)
        assert pantry.values("heft")["mass-g"] == pytest.approx(grams, abs=5)
        assert not pantry.robot.limiter.is_holding()
    assert pantry.robot.grasp("mid-wrap") == "held"


def test_heft_tells_full_from_empty_under_physics():
    pantry = Pantry(physics="mujoco", **HAND).face("full-jar")
    assert pantry.values("heft")["mass-g"] == pytest.approx(250, abs=50)
    assert not pantry.emulator.device.mechanics.stage.fate().is_knocked_over


def test_touch_reads_a_wider_opening_for_a_wider_object():
    pantry = Pantry(**HAND)
    tube, jar = (pantry.face(kind).values("touch")["jaw-mm"] for kind in ("tube", "empty-jar"))
    assert (tube, jar) == pytest.approx((28, 52), abs=3)  # the fingers spread toward their tips


def test_the_grasp_suits_what_has_been_measured():
    pantry = Pantry()
    pantry.face("tube").measure("heft")
    assert grip_height(pantry) == pytest.approx(0.05)  # with no height, the lowest is safest
    pantry.face("tube").measure("camera")
    pantry.measure("heft")
    assert grip_height(pantry) == pytest.approx(0.115)


@pytest.mark.parametrize(
    ("height", "width", "grasp"),
    [(0.09, 0.036, "low-wrap"), (0.12, 0.044, "mid-wrap"), (0.04, 0.03, None), (0.1, 0.08, None)],
)
def test_the_suitable_grasp(height, width, grasp):
    spec = load_robot("lekiwi")
    assert suitable_grasp(spec, load_scene(spec), height, width) == grasp


def test_the_hand_keeps_off_an_unmeasured_object_that_is_too_wide_or_has_gone():
    pantry = Pantry(**HAND).face("tea-box")
    assert pantry.values("heft") == {"mass-g": "no grasp fits"}
    pantry.face("tube").world.remove_object()
    with pytest.raises(ObjectGoneError):
        pantry.measure("touch")
    assert all(name != "jaw" for name, _ in pantry.motions)


def test_an_object_that_slips_is_not_weighed_as_empty():
    pantry = Pantry(**HAND).face("full-jar")

    def take_it_as_it_rises(name, _):
        if name == "move" and pantry.emulator.device.mechanics.is_holding():
            pantry.emulator.faults.switch_on("gone")

    pantry.robot.limiter.on_motion = take_it_as_it_rises
    assert pantry.measure("heft").failure == "the object slipped from the jaw"


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("lift(2.0)", "cannot reach"),
        ("lift(-0.01)", "floor"),
        ("ping(view.rest)", "cannot be aimed"),
    ],
)
def test_an_own_procedure_is_held_to_the_limits_and_lets_go(command, refusal, tmp_path):
    body = f"return {{'a': view.close_jaw() and view.read('jaw') and view.{command}}}"
    pantry = Pantry(own=own_procedure(tmp_path, body)).face("tube")
    assert refusal in pantry.measure("own").failure
    assert not pantry.robot.limiter.is_holding()


def test_an_own_procedure_may_state_its_duration_and_price(tmp_path):
    own = own_procedure(tmp_path, "return {'a': view.joints().torso}", duration="4 s", price=7)
    pantry = Pantry(own=own).face("tube")
    measurement, reading = pantry.measurement("own"), pantry.measure("own")
    assert (measurement.duration.mean, measurement.price) == (4, 7)
    assert reading.seconds - reading.travel_seconds == pytest.approx(4)
    with pytest.raises(InputError, match=r"procedures\.own: price"):
        Pantry(own=own | {"price": -1})


def test_a_functions_own_parameter_named_duration_still_reaches_it(tmp_path):
    (tmp_path / "old.py").write_text("def old(view, duration):\n    return {'a': duration}\n")
    pantry = Pantry(old={"function": f"{tmp_path / 'old.py'}:old", "duration": 50}).face("tube")
    assert pantry.measurement("old").duration.expected < 1
    assert pantry.values("old") == {"a": 50}


def test_a_robot_that_lacks_the_sensor_leaves_the_procedure_out(tmp_path, mock_robot, caplog):
    (tmp_path / "scene.yaml").write_text("procedures: {heft: {function: heft}}")
    mock_robot("hero2000", scene=tmp_path / "scene.yaml")
    assert "heft is left out" in caplog.text
    assert "unknown sensor 'load'" in caplog.text


def test_in_a_room_an_object_is_seen_and_weighed_and_left_standing(tmp_path, mock_robot):
    (tmp_path / "scene.yaml").write_text(
        "extends: pantry\nbin: null\nroom: {length: 2, width: 2, start: {x: 0.5, y: 1}, "
        "objects: [{kind: full-jar, x: 1.4, y: 1.1}]}"
    )
    learner = ScriptedLearner(None, measure=["camera@16in,270deg", "heft@4.134in,270deg"])
    robot = mock_robot("lekiwi", scene=tmp_path / "scene.yaml", learner=learner, noise=0)
    seen = []
    place = {"frame": "room", "x": 1.4, "y": 1.1}
    list(robot.run(1, locator=[place], teacher=lambda e: seen.append(e["readings"]) or "ignore"))
    assert seen[0]["camera@16in,270deg.height-mm"] == pytest.approx(120, abs=12)
    assert math.isclose(seen[0]["heft@4.134in,270deg.mass-g"], 250, abs_tol=10)
    assert robot.mock._emulator.world.outcome()["in_place"] == 1


def test_the_hand_lets_go_before_a_sonar_fault_is_retried(tmp_path):
    own = own_procedure(tmp_path, "return {'a': view.close_jaw() and view.read('sonar')}")
    pantry = Pantry(own=own).face("tube")

    def silence_it_once_held(name, target):
        if name == "jaw":
            pantry.emulator.faults.switch_on("sonar-silent" if target == 0 else "clear")

    pantry.robot.limiter.on_motion = silence_it_once_held
    with pytest.raises(SonarError):
        pantry.measure("own")
    assert not pantry.robot.limiter.is_holding()
