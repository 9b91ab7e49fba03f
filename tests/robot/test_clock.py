import threading

import pytest

from robocsl.errors import HardwareError
from robocsl.robot.clock import InterruptibleClock, VirtualClock


def test_an_interrupt_ends_one_sleep_and_leaves_the_clock_usable():
    interrupt = threading.Event()
    clock = InterruptibleClock(VirtualClock(), interrupt)
    interrupt.set()
    with pytest.raises(HardwareError, match="interrupted"):
        clock.sleep(60)
    clock.sleep(1)
    assert clock.now() == pytest.approx(1)
