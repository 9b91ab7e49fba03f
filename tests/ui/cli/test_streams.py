"""A failed write is never a success, and a closed terminal ends a command as a signal does."""

import os
import select
from pathlib import Path

import pytest

from tests.child import child
from tests.paths import SAMPLES

POLICY = SAMPLES / "version-1/policy.json"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_output_is_an_error(tmp_path):
    with child(("--help",), os.devnull, "/dev/full", tmp_path / "err") as process:
        process.join(30)
        assert process.exitcode == 2
    (message,) = (tmp_path / "err").read_text().strip().splitlines()
    assert "cannot write to standard output: No space" in message


def test_closing_the_terminal_gives_status_130():
    ours, theirs = os.openpty()
    with child(("decide", POLICY), *[os.ttyname(theirs)] * 3) as process:
        assert select.select([ours], [], [], 30)[0]
        os.close(theirs)
        os.close(ours)
        process.join(30)
        assert process.exitcode == 130
