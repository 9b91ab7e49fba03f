"""Runs LeRobot's real host on the emulator's servos with robocsl as its client, and the reverse.

Give the Python of each environment that has `lerobot[lekiwi]`. The host listens on every interface,
so everything runs in a new network namespace that has only loopback. It needs Linux.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from robocsl.config.settings import Settings
from robocsl.errors import HardwareError
from robocsl.robot.drivers.connection import connected
from robocsl.robot.interfaces import Twist
from robocsl.robot.robot import Robot
from robocsl.sim.devices.host import lerobot_calibration
from tests.served import served, wait_until

_INSIDE, _URL = str(Path(__file__).with_name("inside.py")), "lekiwi://127.0.0.1"
_ROBOCSL = sys.executable, "-m", "robocsl"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def real_host(python, robot):
    calibration, robot.server.clock.speed_up = robot.folder / "lerobot.json", 1.0
    robot.emulator.device.start_at_rest()  # as `robocsl emulate` does
    calibration.write_text(json.dumps(lerobot_calibration(Settings(None, _URL).spec())))
    options = [f"--robot.port={robot.port}", f"--robot.calibration_dir={robot.folder}"]
    options += ["--robot.id=lerobot", "--host.connection_time_s=600"]
    with (
        (robot.folder / "log").open("w") as log,
        running(
            python, "-I", _INSIDE, "host", *options, stdin=subprocess.PIPE, stdout=log, stderr=log
        ) as host,
    ):
        host.stdin.write("\n")  # it asks whether to write the calibration into the servos
        host.stdin.flush()
        wait_until(lambda: host.poll() is not None or len(robot.heard) > 400, seconds=120)
        assert host.poll() is None, (robot.folder / "log").read_text()
        yield host, calibration


def drive_until(robot, is_done):
    with suppress(HardwareError):
        while not is_done():
            robot.command(Twist(robot.spec.base.speed))
            time.sleep(0.05)


@contextmanager
def client():
    spec = Settings(None, _URL).spec()
    with connected(spec, _URL) as (hardware, clock):
        yield Robot(spec, hardware, hardware.cameras, clock)


def seconds_to_stop(servos):
    """From taking the network down at top speed, until the wheels are still."""
    with client() as robot:
        began, still = time.monotonic(), []
        drive_until(robot, lambda: time.monotonic() > began + 1)
        assert servos.is_driving()
        output("ip", "link", "set", "lo", "down")
        cut = time.monotonic()
        servos.server.on_command = lambda _: servos.is_driving() or still.append(time.monotonic())
        drive_until(robot, lambda: still)
        seconds = wait_until(lambda: still)[0] - cut
        output("ip", "link", "set", "lo", "up")
    time.sleep(1)
    return round(seconds, 2)


def as_client(python, cuts):
    with served("lekiwi") as servos, real_host(python, servos) as (host, calibration):
        output(*_ROBOCSL, "calibrate", "joints", "--port", _URL, "--lerobot", calibration)
        checks = json.loads(output(*_ROBOCSL, "doctor", "--port", _URL, "--json"))["checks"]
        yield "doctor", next(each["detail"] for each in checks if each["check"] == "units")
        suite = "tests/robot/drivers/test_contract.py", "-k", "Attached", "--robot", "lekiwi-stock"
        lines = output(sys.executable, "-m", "pytest", "-q", *suite, "--port", _URL).splitlines()
        yield "contract", lines[-1]
        with client() as robot:
            goal = robot.observe().joints._replace(torso=0.8, roll=-0.5)
            robot.command(goal)
            misses = [abs(a - b) for a, b in zip(servos.emulator.device.joints, goal, strict=True)]
            yield "worst joint's error, in degrees", round(max(misses) * 57.3, 2)
            frames = robot.observe("front", "wrist").frames
            corners = frames["front"].picture[-50, -50], frames["wrist"].picture[50, -50]
            yield "the red square, turned upright", [corner.tolist() for corner in corners]
        yield "seconds to stop on a cut link", [seconds_to_stop(servos) for _ in range(cuts)]
        with client() as robot:
            host.send_signal(signal.SIGINT)
            host.wait(30)
            time.sleep(0.5)
            try:
                robot.observe()
            except HardwareError as error:
                yield "when the host ends", str(error)[:60]


def as_host(python, version):
    emulate = "emulate", "--robot", "lekiwi-stock", "--host", "--lerobot", version
    with running(*_ROBOCSL, *emulate, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        paths = json.loads(process.stdout.readline())
        before = json.loads(Path(paths["truth"]).read_text())["base"]
        seen = output(python, "-I", _INSIDE, "client", paths["host"].rpartition(":")[2])
        after = json.loads(Path(paths["truth"]).read_text())["base"]
    yield "its client, sent to pan 20 and 0.1 m/s, saw", seen.splitlines()[-1]
    yield "metres driven in those 2 s", round(abs(complex(*after[:2]) - complex(*before[:2])), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--cuts", type=int, default=5)
    parser.add_argument("--isolated", help=argparse.SUPPRESS)
    options, namespace = parser.parse_args(), str(Path("/proc/self/ns/net").readlink())
    if options.isolated in (None, namespace):
        again = sys.executable, "-m", "tools.lerobot", *sys.argv[1:], "--isolated", namespace
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", *again])
    assert not output("ip", "-o", "link", "show", "up"), "this namespace has a network"
    output("ip", "link", "set", "lo", "up")
    signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # or a background job's host ignores it
    for python in options.pythons:
        asking = "from importlib.metadata import version; print(version('lerobot'))"
        version = output(python, "-I", "-c", asking).strip()
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(ROBOCSL_CONFIG=folder, HF_LEROBOT_HOME=folder)
            for checks in (as_client(python, options.cuts), as_host(python, version)):
                for check, result in checks:
                    print(f"{version}  {check}: {result}", flush=True)


if __name__ == "__main__":
    main()
