import os
import pty

import pytest
from prompt_toolkit.input import create_input
from prompt_toolkit.keys import Keys

from robocsl.ui.cli.teleop.terminal import Terminal


def test_a_split_arrow_is_one_key_and_the_end_of_input_interrupts():
    master, slave = pty.openpty()
    with os.fdopen(slave) as stdin, create_input(stdin).raw_mode():
        terminal = Terminal(create_input(stdin), display=None)
        os.write(master, b"\x1b")
        terminal.read_keys(5)
        terminal.read_keys(0.01)
        os.write(master, b"[A")
        terminal.read_keys(5)
        assert list(terminal.keys) == [Keys.Up]
        os.close(master)
        with pytest.raises(KeyboardInterrupt, match="closed"):
            terminal.read_keys(5)
