"""Keeps a robot ready between jobs. One thread does the jobs, and any other may ask for them."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, cast

from robocsl.config.settings import Settings
from robocsl.errors import HardwareError, InputError, MeasurementError, RobocslError
from robocsl.mission import overview
from robocsl.mission.channel import Command
from robocsl.mission.overview import Overview
from robocsl.robot.cameras.frames import Camera
from robocsl.robot.drivers.connection import stop_robot
from robocsl.runtime.base_session import BaseSession
from robocsl.storage import home
from robocsl.storage.history import History, owner_of
from robocsl.storage.journal import Journal
from robocsl.storage.status import RunState, is_pause_requested, read_state, request_pause

if TYPE_CHECKING:
    from robocsl.runtime.sight_session import SightSession

Opener = Callable[[Settings, Path], BaseSession]
Work = Callable[[], str | None]
"""A job. It returns what to tell the owner at its end."""

STOPPED = "stopped by the page"

_IDLE_SECONDS, _FRAME_SECONDS, _MAP_SECONDS, _WATCHED_SECONDS = 0.1, 0.4, 0.25, 3.0
_SIMULATOR_SPEED_UP = 10.0  # Any faster, and nobody could follow it.
_LOG = logging.getLogger(__name__)


class Station:
    """With no `settings` there is no robot yet. `scratch` holds a simulator's state."""

    def __init__(
        self, opener: Opener, settings: Settings | None, state: Path | None, scratch: Path
    ) -> None:
        self.settings, self._opener, self._state, self._scratch = settings, opener, state, scratch
        self.session: BaseSession | None = None
        self.job: str | None = None
        self.last_job: tuple[str, float] = "", 0.0
        """Its name, and when it ended."""
        self.outcome = self.problem = self.prompt = self.stopped_by = ""
        self.camera_faults: dict[str, str] = {}
        self.errand: Callable[[], None] | None = None
        """Called while there is no job, until the owner asks for anything else."""
        self._jobs, self._is_answered = queue.SimpleQueue[Work](), threading.Event()
        self._claim, self._books, self._resting = (threading.RLock() for _ in range(3))
        self._history: History | None = None
        self._live: Overview | None = None
        self._watched_at = self._framed_at = self._mapped_at = self._robot_time = 0.0
        self._since = 0

    @property
    def folder(self) -> Path:
        if self._state or self.settings is None:
            return self._state or self._scratch
        own = self.settings.state_folder
        return own if self.settings.port else self._scratch / own.name

    @property
    def cameras(self) -> dict[str, Camera]:
        return session.robot.cameras if (session := self.session) else {}

    # For any thread. None of these waits for the robot, and the robot waits for none of them.

    def state(self) -> RunState:
        if self.stopped_by:
            return "stopped"
        if (session := self.session) is None:
            return "working" if self.job else read_state(self.folder)
        if self.job and session.channel.events()[-1].state == "paused":
            return "paused"
        return "working" if self.job else "waiting"

    def activity(self) -> str:
        session = self.session
        return session.channel.events()[-1].activity if session and self.job else ""

    def is_pausing(self) -> bool:
        return self.state() == "working" and is_pause_requested(self.folder)

    def history(self) -> History:
        with self._books:
            if self._history is None and (owner := owner_of(self.folder)):
                try:
                    self._history = Journal(self.folder, owner[0], simulated=owner[1])
                except InputError:  # the folder may be only for reading
                    self._history = History(self.folder)
            history = self._history or History(None)
            history.catch_up()
            return history

    @contextmanager
    def journal(self) -> Iterator[Journal]:
        with self._books:
            if not isinstance(journal := self.history(), Journal):
                raise InputError("nothing can be saved here; connect a robot first")
            yield journal

    def overview(self) -> Overview | None:
        if (live := self._live) is None:
            return overview.kept(self.folder, self.history())
        return replace(live, zones=home.load_zones(self.folder).no_go)

    def watch(self, camera: str) -> bytes:
        """The camera's latest JPEG. While somebody watches, a resting robot takes new ones."""
        self._watched_at = time.monotonic()
        return self.cameras[camera].latest if camera in self.cameras else b""

    def begin(self, name: str, work: Work, *, despite_stop: bool = False) -> None:
        with self._claim:
            if self.stopped_by and not despite_stop:
                raise InputError("the robot is stopped; release it first")
            if self.job is not None:
                raise InputError("the robot is busy; send it home, or wait until it is done")
            self.job, self.errand, self.outcome, self.problem = name, None, "", ""
            self._jobs.put(work)

    def submit(self, command: Command) -> None:
        if self.session is not None:
            self.session.channel.submit(command)
        elif command == "home":
            raise InputError("this page has no robot to send home")
        else:
            request_pause(self.folder, command == "pause")

    def stop(self) -> None:
        settings = self.settings
        if self.session is None and self.job is None:
            if settings is None or settings.port is None:
                raise InputError("this page has no robot; stop one with `robocsl stop`")
            stop_robot(settings.spec(()), settings.port)  # another program may be driving it
            return
        with self._claim:
            self.stopped_by, self.errand = self.stopped_by or STOPPED, None
        with self._resting:
            if self.session is not None:
                self.session.stop(STOPPED)

    def release(self) -> None:
        """Release a stop, or try again to connect. Nothing moves."""

        def work() -> None:
            self.stopped_by = ""
            self.start_afresh() if self.session else self.open()

        self.begin("connect", work, despite_stop=True)

    def proceed(self) -> None:
        self._is_answered.set()

    # For the robot's own thread.

    def serve(self, should_end: Callable[[], bool] = lambda: False) -> None:
        while not should_end():
            try:
                self._do_next()
            except RobocslError as error:
                self._note_failure(error)
            except Exception as error:  # the page, and its stop, must outlive a bug
                _LOG.exception("Error: a job has failed")
                self._note_failure(error)

    def open(self) -> BaseSession:
        self.close()
        if self.settings is None:
            raise InputError("no robot has been chosen; go to Set-up")
        session = self._opener(self.settings, self.folder)
        session.limiter.on_motion = self._on_motion
        with self._books:
            self._forget_history()
            self.session, self._history = session, session.journal
        self._since = len(session.journal.records)
        if self.stopped_by:
            session.stop(STOPPED)
        return session

    def close(self) -> None:
        with self._resting, self._books:
            session, self.session, self._live = self.session, None, None
            self._forget_history()
            if session is not None:
                session.close()

    def connected(self) -> BaseSession:
        if self.session is None:
            raise InputError("no robot is connected; go to Set-up")
        return self.session

    def start_afresh(self) -> None:
        """The robot may have been carried elsewhere, so it is to take its bearings again."""
        session = self.connected()
        with self._resting:
            self._require_running()
            session.stop(STOPPED)
            session.reset()
        self._live, self._since = None, len(session.journal.records)

    def do(self, text: str, job: str, *values: float) -> None:
        """As a calibration's `Operator`: show the instruction, and wait until it is done."""
        self._is_answered.clear()
        self.prompt = text
        try:
            while not self._is_answered.wait(_IDLE_SECONDS):
                self._require_running()
                with self._resting:
                    self.take_frames()
            self._require_running()
        finally:
            self.prompt = ""

    def read(self, text: str, unit: str, job: str, *values: float) -> NoReturn:
        raise InputError("this robot is calibrated by measuring; run `robocsl calibrate`")

    def take_frames(self) -> None:
        now = time.monotonic()
        if now - self._watched_at > _WATCHED_SECONDS or now - self._framed_at < _FRAME_SECONDS:
            return
        faults = {}
        for name, camera in self.cameras.items():
            try:
                camera.read(self.connected().robot.clock.now() - _FRAME_SECONDS)
            except MeasurementError as error:
                faults[name] = str(error)
        self.camera_faults, self._framed_at = faults, time.monotonic()

    def _do_next(self) -> None:
        try:
            work = self._jobs.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            with self._resting:
                self.take_frames()
            with self._claim:
                if self.errand is not None:
                    self.errand()
            return
        try:
            if self.session is not None:
                self.session.channel.submit("resume")
                self.session.channel.say("")
            self.camera_faults, self.outcome = {}, work() or ""
            self._draw()
        except Exception as error:
            self._note_failure(error)  # before the next job can be asked for
            if not isinstance(error, RobocslError):
                raise
        finally:
            self.last_job, self.job = (self.job or "", time.monotonic()), None

    def _note_failure(self, error: Exception) -> None:
        session, reason = self.session, str(error) or type(error).__name__
        self.errand = None
        if session is not None and session.limiter.stopped_by:
            self.stopped_by = self.stopped_by or reason
        self.problem = "" if self.stopped_by else reason
        if "`robocsl stop`" in self.stopped_by:  # which waits for the port
            self.close()

    def _on_motion(self, name: str, target: object) -> None:
        if name == "stop":  # perhaps from another thread
            return
        if self.settings is not None and self.settings.port is None:
            before, self._robot_time = self._robot_time, self.connected().channel.now()
            end = time.monotonic() + (self._robot_time - before) / _SIMULATOR_SPEED_UP
            while not self.stopped_by and (left := end - time.monotonic()) > 0:
                time.sleep(min(left, 0.02))
        if time.monotonic() - self._mapped_at > _MAP_SECONDS:
            self._draw()

    def _draw(self) -> None:
        self._mapped_at = time.monotonic()
        if not self.cameras or self.job in ("calibrate", "connect", "bin"):
            return
        session = cast("SightSession", self.session)
        senses = session.skills.senses
        origin = session.atlas.origin_in(senses.world)
        if origin is None and not (self.folder / home.MAP).exists():
            origin = senses.world.home
        if origin is None or not senses.world.grid.is_free.any():
            self._live = None
        else:
            self._live = overview.live(
                senses.world, senses.pose, origin, session.journal, self._since
            )

    def _require_running(self) -> None:
        if self.stopped_by:
            raise HardwareError(self.stopped_by)

    def _forget_history(self) -> None:
        history, self._history = self._history, None
        if isinstance(history, Journal):
            history.close()
