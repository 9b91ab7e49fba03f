"""A session: one robot with its learner and journal, on which runs are made one after another."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import count
from pathlib import Path

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.control.controller import Controller
from robocsl.control.queueing import QueueRunner
from robocsl.core.errors import HardwareError, InputError, require_count
from robocsl.core.loop import Learner
from robocsl.hal.signals import stopping_on_signals
from robocsl.learners.registry import make_robot_learner
from robocsl.runtime.assembly import emulated_manipulator, make_manipulator
from robocsl.runtime.connection import ReopenableConnection
from robocsl.runtime.recorder import Recorder
from robocsl.runtime.roles import Roles, RunOptions, room_locator
from robocsl.runtime.warnings import journalling_warnings
from robocsl.sim.emulator import EmulatedRobot
from robocsl.sim.physics_choice import BUILT_IN, PhysicsChoice
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record
from robocsl.storage.status import StatusFile

_STOP_TIMEOUT = 1.0
"""Seconds that `stop` waits for the running thread to halt the robot."""
_BY_REQUEST = "stopped by "
"""How the reason begins for every stop that somebody asked for."""


class Session:
    """A robot with its learner and journal. With no port, the robot is simulated.

    The constructor moves nothing. `learner` is a name, or a function that makes a new learner.
    """

    def __init__(
        self,
        spec: RobotSpec,
        scene: Scene,
        learner: str | Callable[[], Learner],
        *,
        port: str | None = None,
        sonar_port: str | None = None,
        state: Path | None = None,
        seed: int = 0,
        noise: float = 1.0,
        physics: PhysicsChoice = BUILT_IN,
        record: bool = True,
    ) -> None:
        require_count("the seed", seed)
        name = learner if isinstance(learner, str) else "scripted"
        new_learner = partial(make_robot_learner, learner) if isinstance(learner, str) else learner
        if isinstance(learner, str):
            new_learner()  # a misspelt name is refused before any file is made
        if port is not None and physics != BUILT_IN:
            raise InputError(
                "--physics is for a simulated robot; leave it out, or give it to `robocsl emulate`"
            )
        self.physics = physics.load(spec, scene, restarts=True)
        self.emulator: EmulatedRobot | None = None
        self._seed = seed
        self._connection = None if port is None else ReopenableConnection(spec, port, sonar_port)
        self._busy = threading.RLock()
        self._run: Generator[Record, None, None] | None = None
        self._is_handling = self._is_closed = False
        with ExitStack() as stack:
            if self._connection is not None:
                self.robot = make_manipulator(
                    *stack.enter_context(closing(self._connection)).open(), spec, scene
                )
                stack.enter_context(stopping_on_signals(self._halt))
                if spec.has_sonar:
                    self.robot.limiter.ping()  # finds a dead sonar before anything moves
            status = stack.enter_context(closing(StatusFile(state))) if state else None
            journal = Journal(state, spec.name, simulated=port is None)
            self.journal = stack.enter_context(closing(journal))
            if self._connection is None:
                self.robot, self.emulator = emulated_manipulator(
                    spec, scene, noise, seed, journal.last_number, self.physics
                )
                stack.callback(self.emulator.close)
            self.controller = Controller(self.robot, new_learner, name, journal, status)
            if state and record:
                stack.enter_context(closing(Recorder(state, self.controller)))
            self._room = room_locator(self.controller, state, is_new_room=port is None)
            self.queue = QueueRunner(self.controller, 0.0)
            self._publish_idle_state()
            self._stack = stack.pop_all()

    def run(self, objects: int | None, options: RunOptions) -> Iterator[Record]:
        """Handle so many objects, or all that there are. Each is handled when its record is
        requested.
        """
        if objects is not None:
            require_count("objects", objects)
        self._require_open()
        self.robot.limiter.require_running()
        if self._connection is not None:
            self._connection.require_calibrated_jaw()  # now, and not after the first measurements
        world = self.emulator.world if self.emulator else None
        roles = Roles(options, self.controller, world, self._room)
        self._end_run()
        self.queue = QueueRunner(self.controller, options.arrival_rate, self._seed)
        self._run = self._records(objects, options, roles)
        return self._run

    def stop(self, reason: str = f"{_BY_REQUEST}the program") -> None:
        """Halt the robot until `reset`. Any thread may call this."""
        self._require_open()
        limiter = self.robot.limiter
        limiter.stopped_by = limiter.stopped_by or reason
        if self._connection is not None:
            self._connection.interrupt.set()
        # A thread that keeps the lock is in the user's own code, where the robot is at rest.
        if self._busy.acquire(timeout=_STOP_TIMEOUT):
            try:
                self._halt(reason)
            finally:
                self._busy.release()
        self.controller.channel.publish("stopped")

    def reset(self) -> None:
        """Release a stop. The ports are opened afresh, in case a cable was pulled."""
        self._require_open()
        if self.robot.limiter.stopped_by is not None:
            with self._busy:
                self.controller.reset(self._connection.open()[0] if self._connection else None)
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
        self, objects: int | None, options: RunOptions, roles: Roles
    ) -> Generator[Record, None, None]:
        self.journal.note("start", supervise=options.supervise, teach=options.teach)
        try:
            for _ in count() if objects is None else range(objects):
                if (record := self._handle_next(roles)) is None:
                    break
                yield record
        except BaseException as error:
            self._note_stop(*self._cause_of(error))
            raise
        is_all = objects != 0 and record is None
        self._note_stop(
            "finished", "there are no more objects" if is_all else "all objects are done"
        )

    def _handle_next(self, roles: Roles) -> Record | None:
        limiter = self.robot.limiter
        with self._busy, journalling_warnings(self.journal):
            try:
                self._is_handling = True
                self.controller.channel.publish("working")
                record = self.queue.handle_next(roles.locator, roles.supervisor)
                if record is not None:
                    limiter.on_event("finished", record.number)
                roles.finish_object(record)
            except HardwareError as error:
                if str(limiter.stopped_by).startswith(_BY_REQUEST):
                    raise HardwareError(limiter.stopped_by) from error
                raise
            finally:
                self._is_handling = False
                with suppress(InputError):
                    self._publish_idle_state()
        return record

    def _cause_of(self, error: BaseException) -> tuple[str, str]:
        reason = str(error) or type(error).__name__
        if isinstance(error, GeneratorExit):
            return "request", self.robot.limiter.stopped_by or "the program ended the run"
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
            self.robot.limiter.stop(reason)

    def _publish_idle_state(self) -> None:
        self.controller.channel.publish("stopped" if self.robot.limiter.stopped_by else "waiting")

    def _end_run(self) -> None:
        if self._run is not None and not self._is_handling:
            self._run.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise InputError("this robot is closed; connect again")
