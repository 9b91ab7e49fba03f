import math

import numpy as np
import pytest
from PIL import Image

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.kinematics.arm import rest_joints
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.sim.physics import film
from robocsl.sim.physics.sonar import beam_of
from robocsl.sim.physics_choice import PhysicsChoice
from robocsl.sim.world import Fate
from robocsl.testing import ScriptedLearner

JAR = {"shape": "cylinder", "diameter": 0.044, "height": 0.12, "label": "mid-wrap"}
BINNED = Fate("bin", has_moved=True, is_knocked_over=False, was_lifted=True)


def facing(thing, robot="so101", noise=1.0):
    spec = load_robot(robot)
    scene = load_scene(spec).changed(objects={"thing": thing})
    physics = PhysicsChoice("mujoco").load(spec, scene, restarts=True)
    manipulator, emulator = emulated_manipulator(spec, scene, noise, 0, mechanics=physics)
    manipulator.rest_arm()
    manipulator.face(emulator.world.locate())
    return manipulator, physics.outcomes.current


def changed_robot(folder, text):
    path = folder / "robot.yaml"
    path.write_text(f"extends: so101\nname: mine\n{text}\n")
    return path


def test_lekiwi_carries_a_jar_to_its_bin_and_the_film_shows_it(tmp_path, monkeypatch):
    robot, stage = facing(JAR, "lekiwi")
    assert robot.grasp("mid-wrap") == "held"
    assert stage.fate() == BINNED
    for name, value in {
        "WIDTH": 88,
        "HEIGHT": 66,
        "FOCAL_LENGTH": 124,
        "MAX_FILM_FRAMES": 5,
    }.items():
        monkeypatch.setattr(film, f"_{name}", value)
    for suffix, frames in ((".gif", 5), (".png", 1)):
        (path := tmp_path / f"film{suffix}").write_bytes(film.render(stage, suffix))
        with Image.open(path) as picture:
            red, green, _ = np.asarray(picture.convert("RGB"), int).T
            assert picture.n_frames == frames
            assert (red > 2 * green).sum() > 20  # the jar


def test_a_robot_file_that_misdescribes_the_hand_lifts_nothing(tmp_path):
    upright = changed_robot(
        tmp_path, "arm: {roll: {zero: 0 deg}, shapes: null}\ngripper: {hinge: null}"
    )
    robot, stage = facing(JAR, upright)
    assert robot.grasp("mid-wrap") != "held"
    assert stage.fate().bin is None


def test_an_object_that_is_too_heavy_is_let_go():
    robot, stage = facing(JAR | {"mass": "3 kg"})
    assert robot.grasp("mid-wrap") == "missed"
    assert not stage.fate().was_lifted


def test_the_hand_backs_away_from_something_that_will_not_move():
    crate = {"shape": "box", "width": 0.11, "depth": 0.1, "height": 0.2, "mass": "20 kg"}
    robot, _ = facing(crate | {"label": "ignore"})
    assert robot.grasp("low-wrap") == "missed"


def test_a_sweep_that_comes_down_on_the_object_fails_without_stopping_the_robot():
    crate = {"shape": "box", "width": 0.11, "depth": 0.1, "height": 0.1, "mass": "20 kg"}
    robot, _ = facing(crate | {"label": "ignore"}, "lekiwi", noise=0)
    sweep = next(m for m in robot.measurements if m.name == "v-sweep@9in,270deg")
    robot.limiter.drive(0.1)  # so that the fingers are over it
    assert robot.measure(sweep).failure == "the hand ran into something"


def test_a_joint_sags_as_owners_measured_and_has_a_degree_of_play():
    robot, stage = facing(JAR, noise=0)

    def torso_under(newton_metres):
        data = stage.data
        for name in ("shoulder_pan", "shoulder_pan-play"):
            data.joint(name).qfrc_applied = newton_metres
        data.joint("shoulder_pan").qvel += 0.01  # so that no time is skipped
        robot.clock.sleep(1.5)
        return robot.limiter.joints().torso

    play = torso_under(0.02) - torso_under(-0.02)
    assert math.degrees(play) == pytest.approx(1, abs=0.15)
    assert 20 <= (torso_under(1.5 * 9.81 * 0.1) - play / 2) / TICK <= 33


def test_a_released_arm_falls():
    robot, stage = facing(JAR)
    before = beam_of(stage)[0][2]
    robot.limiter.relax()
    robot.clock.sleep(3)
    assert robot.limiter.joints() != rest_joints(robot.spec)
    assert beam_of(stage)[0][2] < before - 0.03


def test_a_sonar_on_the_hands_axis_hears_the_hand(tmp_path):
    assert facing(JAR, noise=0)[0].limiter.ping() > 0.15
    assert facing(JAR, changed_robot(tmp_path, "sonar: {mount: 40 mm}"), 0)[0].limiter.ping() < 0.07


def test_the_driver_makes_up_for_sag(tmp_path):
    for name, is_level in (("so101", True), (changed_robot(tmp_path, "arm: {sags: false}"), False)):
        robot, stage = facing(JAR, name)
        robot.rest_arm()
        robot.limiter.joints()
        assert (abs(math.degrees(math.asin(beam_of(stage)[1][2]))) < 1) == is_level


def test_measured_angles_undo_the_sag_that_is_left(mock_robot, tmp_path, robocsl, monkeypatch):
    monkeypatch.setattr("robocsl.robot.drivers.feetech.sag.SagCompensator.learn", lambda *_: True)
    heights = {}
    for physics, robot in [
        ("builtin", "so101"),
        ("mujoco", "so101"),
        ("mujoco", changed_robot(tmp_path, "arm: {sags: false}")),
    ]:
        learner, state = (
            ScriptedLearner("ignore", measure=["h-scan@8in,270deg"]),
            tmp_path / str(len(heights)),
        )
        mock = mock_robot(robot, physics=physics, noise=0, learner=learner, state=state)
        mock.mock.place(JAR | {"label": "ignore"})
        next(mock.run(1, teacher=lambda entry: heights.update({len(heights): entry["readings"]})))
    ideal, measured, commanded = (each["h-scan@8in,270deg.height-in"] for each in heights.values())
    assert abs(measured - ideal) < 0.25 < abs(commanded - ideal) - 0.3
    header, first, *_ = robocsl("export", tmp_path / "1", "--rows", "pings").out.splitlines()
    assert header.endswith("joint_pitch_rad,joint_roll_rad")
    assert float(first.split(",")[-1]) == pytest.approx(math.radians(92.79), abs=0.02)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("run --physics mujoco", "use --robot so101 or lekiwi"),
        ("run --robot so101 --physics mujoco --port loop://", "give it to `robocsl emulate`"),
        ("run --robot so101 --physics-model arm.xml", "add --physics mujoco"),
        ("run --robot so101 --physics mujoco --physics-model arm.xml", "so101_new_calib.xml"),
        ("run --robot so101 --film grasp.gif", "add --physics mujoco"),
        ("run --robot so101 --physics mujoco --film grasp.mp4", ".gif or .png"),
        ("emulate --robot so101 --physics mujoco --flawed", "--physics builtin"),
    ],
)
def test_what_cannot_work_is_refused_with_advice(robocsl, options, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = robocsl(*options.split())
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert advice in result.err


def test_the_missing_extra_is_named(robocsl, monkeypatch):
    monkeypatch.setattr("robocsl.sim.physics_choice.find_spec", lambda _: None)
    assert "robocsl[mujoco]" in robocsl("run", "--robot", "so101", "--physics", "mujoco").err
