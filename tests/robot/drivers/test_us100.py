from unittest.mock import Mock

from robocsl.config.robot import load_robot
from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.us100 import Us100


def test_a_reply_that_follows_stale_bytes_is_not_trusted():
    clock, replies = VirtualClock(), [b"\x01\x2c", b"\x01\xf4"]  # 300 mm, then 500 mm
    unread, arriving = [b"\x01"], []

    def read():
        clock.sleep(0.02)
        return arriving.pop() if arriving else b""

    port = Mock(
        read=read,
        write=lambda _: arriving.append(replies.pop(0)),
        discard_input=lambda: unread.pop() if unread else b"",
    )
    assert Us100(port, load_robot("lekiwi").sonar, clock).ping() == 0.5
