"""Wraps a sensor's driver, so that a reading can run in the background and cannot hang a run."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress

from robocsl.errors import HardwareError, MeasurementError, RobocslError, error_context
from robocsl.robot.clock import Clock
from robocsl.robot.interfaces import Sensor

PendingReading = Callable[[], object]
"""Waits for a reading that has been started, and returns it."""

_GRACE_SECONDS = 3.0  # A reading has failed if it is this much later than its stated duration.
_POLL_SECONDS = 0.02


class ListedSensor:
    """A sensor from the robot file. It is opened when first needed, and read in its own thread."""

    def __init__(
        self, name: str, open_driver: Callable[[], Sensor], duration: float, clock: Clock
    ) -> None:
        self._name, self._open_driver = name, open_driver
        self._duration, self._clock = duration, clock
        self._driver: Sensor | None = None
        self._busy = threading.Lock()

    def prepare(self) -> None:
        """Open it now, so that a missing one is found before anything moves."""
        self._open()

    def _open(self) -> Sensor:
        if self._driver is None:
            try:
                with error_context(f"sensors.{self._name}"):
                    self._driver = self._open_driver()
            except HardwareError as error:
                raise HardwareError(f"the sensor {self._name!r} does not open: {error}") from None
        return self._driver

    def read(self) -> object:
        return self.start()()

    def start(self) -> PendingReading:
        future: Future[object] = Future()
        limit = self._duration + _GRACE_SECONDS
        deadline = self._clock.now() + limit
        too_late = MeasurementError(f"the sensor {self._name!r} gave nothing within {limit:g} s")

        def work() -> None:
            if not self._busy.acquire(timeout=limit):  # an earlier reading has hung
                return
            try:
                future.set_result(self._read_now())
            except RobocslError as error:
                future.set_exception(error)
            finally:
                self._busy.release()

        def finish() -> object:
            # Reading the clock also notices a stop.
            while not wait([future], _POLL_SECONDS).done:
                if self._clock.now() > deadline:
                    raise too_late
            return future.result()

        threading.Thread(target=work, daemon=True).start()  # a hung one must not block the exit
        return finish

    def close(self) -> None:
        if self._busy.acquire(timeout=self._duration + _GRACE_SECONDS):
            driver, self._driver = self._driver, None
            with suppress(Exception):  # it must not hide why the run ended
                getattr(driver, "close", lambda: None)()
            self._busy.release()

    def _read_now(self) -> object:
        try:
            return self._open().read()
        except RobocslError:
            raise
        except Exception as error:
            raise MeasurementError(f"the sensor {self._name!r} raised {error!r}") from error


class SimulatedSensor(ListedSensor):
    """A reading takes its stated duration on the simulator's clock, and needs no thread."""

    script: Iterator[object] = iter(())
    """The next readings, which override the driver's. An exception among them is raised."""

    @classmethod
    def of(cls, name: str, driver: Sensor, clock: Clock) -> "SimulatedSensor":
        """Wrap a back end's own sensor, which keeps its own time."""
        return cls(name, lambda: driver, 0.0, clock)

    def prepare(self) -> None:
        """Another package's driver may lack its device here, and a script may take its place."""
        with suppress(HardwareError):
            super().prepare()

    def start(self) -> PendingReading:
        due = self._clock.now() + self._duration

        def finish() -> object:
            self._clock.sleep(max(due - self._clock.now(), 0.0))
            for scripted in self.script:  # takes just the next one, if there is any
                if isinstance(scripted, Exception):
                    raise scripted
                return scripted
            return self._read_now()

        return finish
