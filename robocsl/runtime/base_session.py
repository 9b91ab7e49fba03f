"""What every session has: a connection, a journal, runs one after another, and a way to stop."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from robocsl.config.robot import RobotSpec
from robocsl.decide.learners.registry import make_robot_learner
from robocsl.decide.loop import Learner
from robocsl.errors import HardwareError, InputError, require_count
from robocsl.mission.channel import Channel
from robocsl.mission.context import Context
from robocsl.mission.lifecycle import Lifecycle
from robocsl.mission.mission import Mission
from robocsl.mission.queueing import QueueRunner
from robocsl.mission.supervision.supervisors import AskTeacher, Supervisor, supervisor_for
from robocsl.mission.supervision.training import Training
from robocsl.mission.work import Work
from robocsl.robot.interfaces import Hardware
from robocsl.robot.limiter import SafetyLimiter
from robocsl.robot.robot import Robot
from robocsl.runtime.connection import ReopenableConnection
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.warnings import journalling_warnings
from robocsl.sim.emulator import Emulator
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record
from robocsl.storage.status import StatusFile
from robocsl.world.world import World

_STOP_TIMEOUT = 1.0
"""Seconds that `stop` waits for the running thread to halt the robot."""
_BY_REQUEST = "stopped by "
"""How the reason begins for every stop that somebody asked for."""

T = TypeVar("T")


class BaseSession(ABC):
    """With no port, the robot is simulated. `learner` is a name, or a function that makes one."""

    robot: Robot
    limiter: SafetyLimiter
    training: Training
    mission: Mission
    """Of the latest run."""
    channel: Channel
    journal: Journal
    emulator: Emulator | None
    _stack: ExitStack

    def __init__(
        self,
        spec: RobotSpec,
        learner: str | Callable[[], Learner],
        port: str | None,
        sonar_port: str | None,
        seed: int,
    ) -> None:
        require_count("the seed", seed)
        self._learner_name = learner if isinstance(learner, str) else "scripted"
        self._new_learner = (
            partial(make_robot_learner, learner) if isinstance(learner, str) else learner
        )
        if isinstance(learner, str):
            self._new_learner()  # a misspelt name is refused before any file is made
        self._spec, self._seed = spec, seed
        self._connection = None if port is None else ReopenableConnection(spec, port, sonar_port)
        self.lifecycle, self._busy = Lifecycle(), threading.RLock()
        self.queue: QueueRunner | None = None
        self.met = 0
        """How many objects the latest run has dealt with."""
        self._run: Generator[Record, None, None] | None = None
        self._is_handling = self._is_closed = False

    @abstractmethod
    def label_reader(self) -> Callable[[str], str]:
        """Return a function that checks a teacher's label, and gives it as it is stored."""

    @abstractmethod
    def truths(self) -> dict[str, Mapping[str, float]]:
        """What a simulator knows to have happened, under the keys of `robocsl run --json`."""

    @abstractmethod
    def is_endless(self, options: RunOptions) -> bool:
        """Whether a simulator would go on setting objects down for ever."""

    @property
    @abstractmethod
    def world(self) -> World:
        """What the robot believes of its surroundings."""

    @abstractmethod
    def _work(self, context: Context, options: RunOptions) -> Work:
        """Check the options. Nothing moves."""

    @abstractmethod
    def _reset(self, hardware: Hardware | None) -> None: ...

    def _consulted(self, options: RunOptions) -> Supervisor:
        """Whoever gives a label, when anybody does."""
        return AskTeacher(options.lesson)

    def _open_state(self, stack: ExitStack, state: Path | None) -> StatusFile | None:
        status = stack.enter_context(closing(StatusFile(state))) if state else None
        spec, simulated = self._spec, self._connection is None
        journal = Journal(
            state, spec.name, simulated=simulated, labels_are_kinds=bool(spec.cameras)
        )
        self.journal = stack.enter_context(closing(journal))
        return status

    def run(self, objects: int | None, options: RunOptions) -> Iterator[Record]:
        """Handle so many objects, or all that there are, each when its record is requested."""
        if objects is not None:
            require_count("objects", objects)
        self._require_open()
        self.limiter.require_running()
        if self._connection is not None:
            self._connection.require_calibrated_jaw()  # now, and not after the first measurements
        began = self.channel.now()
        context = Context(
            self.limiter,
            self.channel,
            self.lifecycle,
            self.journal,
            self.training,
            self._learner_name,
            lambda: options.seconds_left(self.channel.now() - began),
            options.wait,
        )
        mission = Mission(context, self._work(context, options))
        queue = QueueRunner(mission, options.arrival_rate, self._seed)
        self._end_run()
        self.mission, self.queue, self.met, self.channel.is_recalled = mission, queue, 0, False
        self._run = self._records(objects, options, queue)
        return self._run

    def perform(self, work: Callable[[], T]) -> T:
        """Move the robot outside a run, as in calibrating. `stop` ends that as it ends a run."""
        self._require_open()
        self.limiter.require_running()

        def stopping_on_error() -> T:
            with self.limiter.stopping_on_error():
                return work()

        return self._guarded(stopping_on_error)

    def stop(self, reason: str = f"{_BY_REQUEST}the program") -> None:
        """Halt the robot until `reset`. Any thread may call this."""
        self._require_open()
        limiter = self.limiter
        limiter.stopped_by = limiter.stopped_by or reason
        if self._connection is not None:
            self._connection.interrupt_motion()
        # A thread that keeps the lock is in the user's own code, where the robot is at rest.
        if self._busy.acquire(timeout=_STOP_TIMEOUT):
            try:
                self._halt(reason)
            finally:
                self._busy.release()
        self.channel.publish("stopped")

    def reset(self) -> None:
        """Release a stop. The ports are opened afresh, in case a cable was pulled."""
        self._require_open()
        if self.limiter.stopped_by is not None:
            with self._busy:
                self._reset(self._connection.open()[0] if self._connection else None)
                self.lifecycle.fire("stop")
                self.lifecycle.fire("reset")
                self._publish_idle_state()

    def open_journal(self) -> Journal:
        self._require_open()
        return self.journal

    def close(self) -> None:
        if not self._is_closed:
            if self._is_handling:
                self.stop()
            with self._busy, self._stack:
                self._end_run()
                self._is_closed = True

    def _records(
        self, objects: int | None, options: RunOptions, queue: QueueRunner
    ) -> Generator[Record, None, None]:
        self.journal.note("start", supervise=options.supervise, teach=options.teach)
        reason, asked = "all objects are done", self._consulted(options)
        try:
            while self.met != objects:
                supervisor = supervisor_for(options.supervision_after(self.met), asked)
                if (record := self._guarded(partial(queue.handle_next, supervisor))) is None:
                    reason = self._why_no_more(queue.mission.context)
                    break
                self.met += 1
                options.note_rest()
                yield record
            self._guarded(queue.mission.finish)
        except BaseException as error:
            self._note_stop(*self._cause_of(error))
            raise
        self._note_stop("finished", reason)

    def _why_no_more(self, context: Context) -> str:
        if self.channel.is_recalled:
            return "it was sent home"
        return "the time is up" if context.is_late() else "there are no more objects"

    def _guarded(self, work: Callable[[], T]) -> T:
        limiter = self.limiter
        with self._busy, journalling_warnings(self.journal):
            try:
                self._is_handling = True
                self.channel.publish("working")
                return work()
            except HardwareError as error:
                if str(limiter.stopped_by).startswith(_BY_REQUEST):
                    raise HardwareError(limiter.stopped_by) from error
                raise
            finally:
                self._is_handling = False
                with suppress(InputError):
                    self._publish_idle_state()

    def _cause_of(self, error: BaseException) -> tuple[str, str]:
        reason = str(error) or type(error).__name__
        if isinstance(error, GeneratorExit):
            return "request", self.limiter.stopped_by or "the program ended the run"
        if isinstance(error, KeyboardInterrupt) or reason.startswith(_BY_REQUEST):
            return "request", str(error) or f"{_BY_REQUEST}Ctrl-C"
        return "fault" if isinstance(error, HardwareError) else "error", reason

    def _note_stop(self, cause: str, reason: str) -> None:
        with suppress(InputError):  # a full disk must not hide why the run ended
            self.journal.note("stop", cause=cause, reason=reason)

    def _halt(self, reason: str) -> None:
        if self._connection is not None:
            self._connection.interrupt.clear()
        if self._connection is None or self._connection.is_open:
            self.limiter.stop(reason)

    def _publish_idle_state(self) -> None:
        self.channel.publish("stopped" if self.limiter.stopped_by else "waiting")

    def _end_run(self) -> None:
        if self._run is not None and not self._is_handling:
            self._run.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise InputError("this robot is closed; connect again")
