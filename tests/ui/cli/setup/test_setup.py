import io
import json
import os
import pty

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.settings import Settings
from robocsl.config.site import site_path
from robocsl.robot.drivers import discovery
from robocsl.runtime import assembly
from tests.served import served
from tests.terminal import on_terminal


@pytest.fixture(autouse=True)
def _own_config(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def statuses(result):
    return {check["check"]: check["status"] for check in json.loads(result.out)["checks"]}


def change_site(line):
    site_path().write_text(f"{site_path().read_text()}  {line}\n")


def test_each_value_has_its_origin(robocsl, tmp_path):
    port = tmp_path / "absent"
    assert robocsl("init", "--robot", "lekiwi", "--port", port).status == 0
    change_site("base: {speed: 50 mm/s}")
    Settings(None, None).calibration_store.save("sonar", {"deviations": {"sonar_scale": 1.04}})
    values = robocsl("config", "show", "--sonar-port", "other", "--json").json["values"]
    assert {key: tuple(values[key].values()) for key in values}.items() >= {
        "port": (str(port), "site"),
        "sonar_port": ("other", "option"),
        "base.speed": ("50 mm/s", "site"),
        "base.radius": ("160 mm", "preset"),
        "deviations.sonar_scale": (1.04, "calibration"),
    }.items()
    assert "--force" in robocsl("init").err
    change_site("sonar: {pos: 1}")
    assert "did you mean 'pose'" in robocsl("config", "show").err


def test_a_real_robots_settings_reach_no_simulator_or_emulator(robocsl, tmp_path):
    run = ("run", "--objects", 1, "--learner", "cs-id3", "--json")
    before = robocsl(*run).json
    robocsl("init", "--robot", "hero2000", "--port", tmp_path / "absent")
    change_site("settle_time: 2 s")
    Settings(None, None).calibration_store.save("base", {"deviations": {"drive_scale": 1.2}})
    assert Settings(None, "site").spec().deviations.drive_scale == 1.2
    assert robocsl(*run).json == before
    with served("hero2000") as robot:
        assert Settings(None, robot.port).spec() == Settings(None, "sim").spec()


def test_a_run_obeys_the_site_and_the_calibration(robocsl, tmp_path):
    with served("hero2000") as robot:
        robocsl("init", "--robot", "hero2000", "--port", robot.port)
        offsets = ["10 deg", 0, 0, 0, 0]
        Settings(None, None).calibration_store.save(
            "joints", {"deviations": {"joint_offsets": offsets}}
        )
        feed = tmp_path / "empty"
        feed.touch()
        robocsl("run", "--port", "site", "--locator", feed, "--state", tmp_path / "state")
        assert robot.emulator.device.joints.torso == pytest.approx(-0.1745, abs=1e-3)


@pytest.mark.parametrize("name", ["hero2000", "lekiwi"])
def test_the_doctor_passes_a_sound_robot_and_moves_nothing(robocsl, name):
    with served(name) as robot:
        before = robot.emulator.device.joints, robot.emulator.world.base
        result = robocsl("doctor", "--robot", name, "--port", robot.port, "--json")
        assert (result.status, statuses(result)["elbow"]) == (0, "ok")
        assert (robot.emulator.device.joints, robot.emulator.world.base) == before
        assert robocsl("ports", robot.port, "--json").json["device"] == name


@pytest.mark.parametrize(
    ("fault", "check", "status", "exit"),
    [
        ("low-battery", "voltage", "warning", 0),
        ("flat-battery", "voltage", "failed", 3),
        ("hot", "temperature", "failed", 3),
        ("overload", "servo 3 (elbow)", "failed", 3),
        ("silent-servo", "link", "failed", 3),
        ("sonar-silent", "sonar", "failed", 3),
    ],
)
def test_the_doctor_finds_a_fault(robocsl, monkeypatch, fault, check, status, exit):
    spec = load_robot("so101")
    emulator = assembly.emulated_robot(spec, load_scene(spec))
    emulator.faults.add(fault)
    monkeypatch.setattr(assembly, "emulated_robot", lambda *_: emulator)
    result = robocsl("doctor", "--robot", "so101", "--json")
    assert (result.status, statuses(result)[check]) == (exit, status)


def test_the_doctor_fails_a_missing_or_silent_port(robocsl, tmp_path):
    missing = robocsl("doctor", "--port", tmp_path / "absent")
    assert (missing.status, "plugged in" in missing.err) == (3, True)
    master, slave = pty.openpty()
    silent = robocsl("doctor", "--robot", "lekiwi", "--port", os.ttyname(slave))
    os.close(master)
    os.close(slave)
    assert (silent.status, "no servo answers" in silent.err) == (3, True)


def test_replugging_finds_the_port(robocsl, monkeypatch):
    with served("so101") as robot:
        listings = iter([{"other": ""}, {"other": "", robot.port: ""}])
        monkeypatch.setattr(discovery, "list_ports", lambda: next(listings))
        monkeypatch.setattr("sys.stdin", io.StringIO("\n\n"))
        found = robocsl("ports", "--replug", "--json").json
    assert found == {"port": robot.port, "device": "so101"}


def test_a_calibration_at_a_terminal_carries_on_after_a_kill(tmp_path):
    flawed = tmp_path / "flawed.yaml"
    flawed.write_text(
        "extends: so101\nname: flawed\ndeviations: {joint_offsets: [0, 4 deg, 0, 0, 0]}"
    )
    with served(flawed) as robot:
        command = ("calibrate", "joints", "--robot", "so101", "--port", robot.port)
        with on_terminal(*command) as first:
            for _ in range(4):
                first.expect("[Enter]")
                first.type("\n")
            first.expect("raise the upper arm")
        with on_terminal(*command) as second:
            second.expect("Resuming after 2 steps")
            has_slipped = False
            while (prompt := second.expect("[Enter]", "]: ", "Saved in")) != "Saved in":
                if prompt == "]: " and not has_slipped:
                    second.type("steep\n")
                    has_slipped = second.expect("Give a number of deg")
                else:
                    second.type("\n")
            assert second.status() == 0
        assert "torso to the robot's left" not in second.output
        centres = Settings("so101", robot.port).spec().servos.centres
    assert centres == pytest.approx((2048, 2002, 2048, 2048, 2048), abs=1)


def test_a_site_from_a_rehearsal_does_not_pass_a_real_port_off_as_the_emulator(robocsl, tmp_path):
    with served("so101") as robot:
        robocsl("init", "--robot", "so101", "--port", robot.port)
        rehearsed = Settings(None, None)
    assert Settings(None, None).kind == rehearsed.kind == "emulated"
    (tmp_path / "ttyUSB0").touch()
    site_path().write_text(site_path().read_text().replace(robot.port, str(tmp_path / "ttyUSB0")))
    real = Settings(None, None)
    assert real.state_folder != rehearsed.state_folder
    assert real.calibration_store.folder != rehearsed.calibration_store.folder


def test_every_command_takes_the_sites_robot(robocsl, tmp_path):
    robocsl("init", "--robot", "hero2000", "--port", tmp_path / "absent")
    change_site("dialect: terse")
    assert "TURN" not in robocsl("dialect").out
    robocsl("init", "--robot", "lekiwi", "--port", tmp_path / "absent", "--force")
    assert "lekiwi holds no examples" in robocsl("correct").err


def test_the_doctor_fails_a_joint_that_reads_outside_its_range(robocsl):
    with served("hero2000") as robot:
        offsets = {"joint_offsets": [0, 0, 0, 0, "200 deg"]}
        Settings("hero2000", robot.port).calibration_store.save("joints", {"deviations": offsets})
        result = robocsl("doctor", "--port", robot.port, "--json")
    assert (result.status, statuses(result)["roll"]) == (3, "failed")


def test_afresh_forgets_the_steps_of_an_unfinished_calibration(robocsl):
    wrong_stops = [0.0, 9.0] * 3
    Settings("hero2000", None).calibration_store.step("base", "drive 2.5", lambda: wrong_stops)
    assert robocsl("calibrate", "base", "--afresh").status == 0


def test_a_broken_site_file_does_not_block_a_stop(robocsl):
    with served("hero2000") as robot:
        robocsl("init", "--robot", "hero2000", "--port", robot.port)
        change_site("sonar: {pos: 1}")
        assert robocsl("stop", "--port", robot.port, "--json").json["stopped"]
