"""A whole `robocsl run` against `robocsl emulate`, which is in another process."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("name", "slower_by"), [("hero2000", 1.3), ("lekiwi", 1.8)])
def test_two_runs_against_the_emulator_match_the_simulator(robocsl, tmp_path, name, slower_by):
    command = [sys.executable, "-m", "robocsl", "emulate", "--robot", name, "--speed-up", "1000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as emulator:
        try:
            paths = json.loads(emulator.stdout.readline())
            assert (paths["sonar_port"] is None) == (name == "hero2000")
            run = ["run", "--robot", name, "--learner", "cs-id3", "--json", "--objects"]
            real = ["--port", paths["port"], "--state", tmp_path]
            real += ["--sonar-port", paths["sonar_port"]] * (name == "lekiwi")
            real += ["--locator", paths["feed"], "--teacher", paths["feed"]]
            first, second = robocsl(*run, 2, *real).json, robocsl(*run, 1, *real).json
        finally:
            emulator.terminate()
    assert emulator.returncode == 0
    assert not Path(paths["feed"]).parent.exists()
    assert second["summary"]["examples_seen"] == 3
    simulated = robocsl(*run, 3).json["objects"]
    for ours, theirs in zip(first["objects"] + second["objects"], simulated, strict=True):
        assert all(ours[key] == theirs[key] for key in ("kind", "label", "measurements", "grasp"))
        assert 0.9 * theirs["sensing_seconds"] <= ours["sensing_seconds"]
        assert ours["sensing_seconds"] <= slower_by * theirs["sensing_seconds"]
    assert simulated[-1]["sensing_seconds"] > 2


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("--fault", "stal", "stall"), ("--fault", "drop@x", "drop@20"), ("--speed-up", "nan", "1000")],
)
def test_bad_options_are_named(robocsl, option, value, message):
    result = robocsl("emulate", option, value)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
