"""The commands, over real sockets to `robocsl emulate --host` in another process."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from robocsl.config.robot import load_robot
from robocsl.errors import HardwareError
from robocsl.robot.drivers.connection import connected
from robocsl.robot.interfaces import Twist
from tests.terminal import on_terminal

pytest.importorskip("zmq")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that a host is emulated")
def test_a_lekiwi_is_checked_calibrated_driven_and_stopped(robocsl, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path))
    emulate = "emulate", "--robot", "lekiwi", "--host", "--lerobot", "0.4.4"
    with subprocess.Popen(
        [sys.executable, "-m", "robocsl", *emulate], stdout=subprocess.PIPE
    ) as emulator:
        try:
            paths = json.loads(emulator.stdout.readline())
            url, folder = paths["host"], Path(paths["port"]).parent
            robot = "--robot", "lekiwi", "--port", url
            imported = robocsl("calibrate", "joints", *robot, "--lerobot", folder / "lerobot.json")
            assert imported.status == 0, imported.err
            assert (tmp_path / "emulated/lekiwi/calibration.json").exists()
            checks = robocsl("doctor", *robot, "--sonar-port", paths["sonar_port"], "--json").json
            found = {each["check"]: (each["status"], each["detail"]) for each in checks["checks"]}
            assert found["units"] == ("ok", "the arm's values are in percent")
            assert {found[lost][0] for lost in ("health", "load", "odometry")} == {"warning"}

            with on_terminal("teleop", *robot, "--sonar-port", paths["sonar_port"]) as session:
                session.expect("Nothing moves until")
                assert "another robocsl has it" in robocsl("home", *robot).err
                assert robocsl("stop", *robot, "--json").json["ended_a_run"]
                assert (session.status(), "robocsl stop" in session.output) == (3, True)

            with connected(load_robot("lekiwi"), url, needs_sonar=False) as (hardware, _):
                hardware.base.drive(0.02)
                assert hardware.base.take_odometry() == pytest.approx((0.02, 0, 0), abs=0.015)
                emulator.terminate()
                emulator.wait()
                time.sleep(0.4)
                with pytest.raises(HardwareError, match=r"has exited.*connection_time_s"):
                    hardware.base.set_twist(Twist(0.1))
        finally:
            emulator.terminate()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("doctor", "--port", "lekiwi://"), "lekiwi://HOST:PORT"),
        (("doctor", "--port", "lekiwi://127.0.0.1:99999"), "lekiwi://HOST:PORT"),
        (("home", "--robot", "so101", "--port", "lekiwi://127.0.0.1:1"), "use lekiwi-stock"),
        (("emulate", "--host"), "use lekiwi-stock"),
        (("emulate", "--robot", "lekiwi", "--host", "--lerobot", "new"), "such as 0.4.4"),
    ],
)
def test_bad_options_are_named(robocsl, arguments, message):
    result = robocsl(*arguments)
    assert (result.status, result.out, message in result.err) == (2, "", True), result.err
