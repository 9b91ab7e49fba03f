"""`status`, `pause`, `resume` and `correct`, while a run in another process waits on its feed."""

import json
import subprocess
import sys
import time

import pytest

from robocsl.storage.history import History
from tests.served import wait_until


def test_an_operator_watches_pauses_answers_and_ends_a_shift(robocsl, tmp_path):
    state = ("--state", tmp_path)

    def status():
        return robocsl("status", *state, "--json").json

    command = [sys.executable, "-m", "robocsl", "run", "--supervise", "none", "--wait", "--json"]
    with subprocess.Popen([*command, *state], stdout=subprocess.PIPE) as run:
        try:
            wait_until(lambda: status()["objects"] >= 2)
            assert robocsl("pause", *state).status == 0
            wait_until(lambda: status()["state"] == "paused")
            paused = status()
            assert paused["questions"] == paused["objects"]
            assert robocsl("correct", 1, "ignore", *state).status == 0
            time.sleep(0.2)
            assert status() == paused | {"questions": paused["questions"] - 1}
            assert robocsl("resume", *state).status == 0
            wait_until(lambda: status()["objects"] > paused["objects"] + 1)
        finally:
            run.terminate()
        printed = json.loads(run.stdout.read())
    assert printed["summary"]["examples_seen"] == 1
    assert (status()["state"], status()["last_stop"]["cause"]) == ("idle", "request")
    events = [event.event for event in History(tmp_path).events]
    assert events == ["start", "pause", "resume", "stop"]


def test_a_connected_robot_is_waiting_or_stopped_and_a_closed_one_idle(
    robocsl, mock_robot, tmp_path
):
    robot, states = mock_robot(state=tmp_path), []

    def note(*_):
        states.append(robocsl("status", "--state", tmp_path, "--json").json["state"])

    for step in (lambda: list(robot.run(1, teacher=note)), robot.stop, robot.reset, robot.close):
        step()
        note()
    assert states == ["working", "waiting", "stopped", "waiting", "idle"]


@pytest.mark.parametrize("command", ["pause", "resume"])
def test_with_no_run_there_is_nothing_to_steer(robocsl, tmp_path, command):
    result = robocsl(command, "--state", tmp_path)
    assert (result.status, "no run" in result.err, list(tmp_path.iterdir())) == (2, True, [])
