import signal

import pytest

from robocsl.robot.signals import stopping_on_signals


def test_a_second_signal_does_not_cut_the_stop_short():
    steps = []

    def stop(reason):
        steps.append("began")
        if len(steps) == 1:
            signal.raise_signal(signal.SIGINT)
        steps.append("ended")

    with pytest.raises(KeyboardInterrupt), stopping_on_signals(stop):
        signal.raise_signal(signal.SIGINT)
    assert steps == ["began", "ended"]
