"""Windows, imitated: a child process without the modules, signals and calls that it lacks."""

import json
import subprocess
import sys

from tests.paths import CONFIGS, RELEASE_1

AS_ON_WINDOWS = """
import io, json, os, signal, sys
from contextlib import redirect_stderr, redirect_stdout
import asyncio, subprocess  # they choose their implementation by sys.platform
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pty", "resource"]))
for name in "SIGHUP SIGQUIT SIGUSR1 SIGALRM setitimer".split():
    delattr(signal, name)
for name in "pread pwrite mkfifo O_NONBLOCK O_NOCTTY".split():
    delattr(os, name)
import robocsl.estimator, robocsl.extend, robocsl.testing
from robocsl.ui.cli.main import main
results = []
for arguments in json.loads(sys.argv[1]):
    with redirect_stderr(io.StringIO()) as err, redirect_stdout(io.StringIO()):
        try:
            main(arguments)
        except SystemExit as end:
            results.append([end.code, err.getvalue()])
print(json.dumps(results))
"""
PROBLEM, TABLE = RELEASE_1 / "problem.yaml", RELEASE_1 / "castings.csv"
WORKING = [
    ["--help"],
    ["draft", CONFIGS / "problems/parts.csv"],
    ["plan", PROBLEM, "--out", "policy.json"],
    ["evaluate", "policy.json", TABLE],
    ["decide", "policy.json", TABLE],
    ["learn", PROBLEM, "--learner", "cs-id3"],
    ["stream", PROBLEM, "--arrival-rate", 0.01, "--arrivals", 10, "--opportunity", "none"],
    ["run", "--objects", 2, "--state", "state", "--teacher", "labels.jsonl"],
    ["status", "--state", "state"],
    ["correct", "--state", "state", 1, "ignore"],
    ["explain", "state"],
    ["export", "state"],
    ["doctor"],
]
REFUSED = [
    ["emulate"],
    ["teleop"],
    ["ports"],
    *([name, "--port", "loop://"] for name in ("run", "doctor", "home", "stop", "init", "dialect")),
]


def test_tables_and_the_simulator_work_and_the_rest_says_what_it_needs(tmp_path):
    (tmp_path / "labels.jsonl").write_text('{"label": "top-grip"}\n' * 2)
    commands = [[str(word) for word in words] for words in WORKING + REFUSED]
    child = [sys.executable, "-c", AS_ON_WINDOWS, json.dumps(commands)]
    done = subprocess.run(child, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert [status for status, _ in results] == [0] * len(WORKING) + [2] * len(REFUSED), results
    assert all("needs Linux or macOS" in message for _, message in results[len(WORKING) :])
