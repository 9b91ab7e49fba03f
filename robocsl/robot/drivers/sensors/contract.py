"""The tests that every sensor's driver must pass. They are run by pytest, and move nothing."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from robocsl.config.robot import load_robot
from robocsl.errors import InputError, describe_unknown
from robocsl.robot.drivers.sensors.registry import listed_sensors, open_driver

_READINGS = 3
_SLACK_SECONDS = 0.1  # A reading may take twice its stated duration, plus this.


class SensorContract:
    """Subclass this under a name like `TestMine`. Set `robot`, and `sensor` to a name in it."""

    robot: str | Path
    sensor: str

    def setup_method(self) -> None:
        listed = listed_sensors(load_robot(self.robot))
        if self.sensor not in listed:
            raise InputError(describe_unknown("sensor", self.sensor, listed))
        self._spec = listed[self.sensor]
        self._driver = open_driver(self.sensor, self._spec)

    def teardown_method(self) -> None:
        self._close()

    def test_its_readings_are_of_one_type(self) -> None:
        readings = [self._driver.read() for _ in range(_READINGS)]
        forms = {(type(r), getattr(r, "shape", ())) for r in readings if r is not None}
        assert len(forms) == 1, f"its readings are {forms or 'all None'}"

    def test_a_reading_takes_about_its_stated_duration(self) -> None:
        self._driver.read()  # the first may warm it up
        began = time.monotonic()
        for _ in range(_READINGS):
            self._driver.read()
        seconds = (time.monotonic() - began) / _READINGS
        limit = 2 * self._spec.duration + _SLACK_SECONDS
        assert seconds < limit, f"a reading takes {seconds:.2f} s; give that as its `duration`"

    def test_another_thread_can_read_it(self) -> None:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._driver.read).result()

    def test_it_opens_again_after_it_is_closed(self) -> None:
        self._close()
        self._driver = open_driver(self.sensor, self._spec)
        self._driver.read()

    def _close(self) -> None:
        getattr(self._driver, "close", lambda: None)()
