"""A session of a robot that works in a scene, whose labels are grasps."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.control.controller import Controller
from robocsl.decide.loop import Learner
from robocsl.errors import InputError
from robocsl.mission.queueing import QueueRunner
from robocsl.mission.supervision.labels import LabelReader
from robocsl.robot.interfaces import Hardware
from robocsl.robot.signals import stopping_on_signals
from robocsl.runtime.assembly import emulated_manipulator, make_manipulator
from robocsl.runtime.base_session import BaseSession, Step
from robocsl.runtime.recorder import Recorder
from robocsl.runtime.roles import Roles, RunOptions, room_locator
from robocsl.sim.emulator import EmulatedRobot
from robocsl.sim.physics_choice import BUILT_IN, PhysicsChoice
from robocsl.sim.scene.room import Room
from robocsl.storage.records import Record


class Session(BaseSession):
    """The constructor moves nothing."""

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
        super().__init__(spec, learner, port, sonar_port, seed)
        if port is not None and physics != BUILT_IN:
            raise InputError(
                "--physics is for a simulated robot; leave it out, or give it to `robocsl emulate`"
            )
        self.physics = physics.load(spec, scene, restarts=True)
        self.emulator: EmulatedRobot | None = None
        with ExitStack() as stack:
            if self._connection is not None:
                self.robot = make_manipulator(
                    *stack.enter_context(closing(self._connection)).open(), spec, scene
                )
                self.limiter = self.robot.limiter
                stack.enter_context(stopping_on_signals(self._halt))
                if spec.has_sonar:
                    self.limiter.ping()  # finds a dead sonar before anything moves
            status = self._open_state(stack, state)
            self._earlier = len(self.journal.records)
            if self._connection is None:
                self.robot, self.emulator = emulated_manipulator(
                    spec, scene, noise, seed, self.journal.last_number, self.physics
                )
                stack.callback(self.emulator.close)
            self.controller = Controller(
                self.robot, self._new_learner, self._learner_name, self.journal, status
            )
            self.limiter, self.channel = self.robot.limiter, self.controller.channel
            if state and record:
                stack.enter_context(closing(Recorder(state, self.controller)))
            self._room = room_locator(self.controller, state, is_new_room=port is None)
            self.queue = QueueRunner(self.controller, 0.0)
            self._publish_idle_state()
            self._stack = stack.pop_all()

    def label_reader(self) -> Callable[[str], str]:
        reader = LabelReader(self.controller.training.task.labels)
        return lambda label: reader.read(label, "the teacher")

    def truths(self) -> dict[str, Mapping[str, float]]:
        found: dict[str, Mapping[str, float]] = {}
        if self.emulator is not None and isinstance(room := self.emulator.world, Room):
            seconds = {"seconds": round(self.channel.now(), 3)}
            claims = [r.bin for r in self.journal.records[self._earlier :] if r.bin]
            found = {
                "room": {**room.outcome(), **seconds},
                "world": {**room.score(claims), **seconds},
            }
        if self.physics is not None:
            fates = self.physics.outcomes.fates
            found["physics"] = {
                "lifted": sum(fate.was_lifted for fate in fates),
                "in_bin": sum(fate.bin is not None for fate in fates),
                "knocked_over": sum(fate.is_knocked_over for fate in fates),
            }
        return found

    def is_endless(self, options: RunOptions) -> bool:
        return self.emulator is not None and self._room is None

    def _begin_run(self, options: RunOptions) -> Step:
        world = self.emulator.world if self.emulator else None
        roles = Roles(options, self.controller, world, self._room)
        queue = self.queue = QueueRunner(self.controller, options.arrival_rate, self._seed)
        began = self.channel.now()

        def step() -> Record | None:
            if self.channel.is_recalled or options.is_late(self.channel.now() - began):
                return None
            record = queue.handle_next(roles.locator, roles.supervisor)
            if record is not None:
                self.limiter.on_event("finished", record.number)
            roles.finish_object(record)
            return record

        return step

    def _reset(self, hardware: Hardware | None) -> None:
        self.controller.reset(hardware)
