"""A session of a robot that works in a scene, whose labels are grasps."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.decide.loop import Learner
from robocsl.errors import InputError
from robocsl.mission.channel import Channel
from robocsl.mission.context import Context
from robocsl.mission.scene.room import RoomWork
from robocsl.mission.scene.room_atlas import RoomAtlas
from robocsl.mission.scene.visit import task_of
from robocsl.mission.scene.work import SceneWork
from robocsl.mission.supervision.labels import LabelReader
from robocsl.mission.supervision.supervisors import Supervisor
from robocsl.mission.supervision.training import Training
from robocsl.mission.supervision.trial import Trial
from robocsl.mission.work import Work
from robocsl.robot.interfaces import Hardware
from robocsl.robot.signals import stopping_on_signals
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.runtime.base_session import BaseSession
from robocsl.runtime.recorder import Recorder
from robocsl.runtime.roles import TRIAL, Roles, RunOptions
from robocsl.sim.physics_choice import BUILT_IN, PhysicsChoice
from robocsl.sim.scene.emulator import SceneEmulator
from robocsl.sim.scene.room import Room
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.skills.sonar.skill_set import RoomSkills
from robocsl.world.world import World

_NO_GRASP = "Warning: this scene has no grasp for %s; such objects are left"
_LOG = logging.getLogger(__name__)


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
        self.emulator: SceneEmulator | None = None
        with ExitStack() as stack:
            if self._connection is not None:
                hardware, clock = stack.enter_context(closing(self._connection)).open()
                self.manipulator = Manipulator(hardware, clock, spec, scene)
                self.limiter = self.manipulator.limiter
                stack.enter_context(stopping_on_signals(self._halt))
                if spec.has_sonar:
                    self.limiter.ping()  # finds a dead sonar before anything moves
            status = self._open_state(stack, state)
            self._earlier = len(self.journal.records)
            if self._connection is None:
                self.manipulator, self.emulator = emulated_manipulator(
                    spec, scene, noise, seed, self.journal.last_number, self.physics
                )
                stack.callback(self.emulator.close)
            self.robot, self.limiter = self.manipulator.robot, self.manipulator.limiter
            self.channel = Channel(self.limiter, self.robot.clock, self.journal, status)
            self.training = Training(self._new_learner, self.journal, task_of(self.manipulator))
            if unknown := self.training.task.labels[len(scene.labels) :]:
                names = ", ".join(map(repr, unknown))
                _LOG.warning(_NO_GRASP, names)
            self.skills = RoomSkills(self.manipulator, scene.room) if scene.room else None
            self.atlas: RoomAtlas | None = None
            if self.skills is not None:
                self.atlas = RoomAtlas(
                    state, scene, self.skills, self.journal, is_new_room=not port
                )
            if state and record:
                stack.enter_context(closing(Recorder(state, self, scene)))
            self._publish_idle_state()
            self._stack = stack.pop_all()

    @property
    def world(self) -> World:
        return self.manipulator.world

    def label_reader(self) -> Callable[[str], str]:
        reader = LabelReader(self.training.task.labels)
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
        return self.emulator is not None and self.skills is None

    def _work(self, context: Context, options: RunOptions) -> Work:
        truth = self.emulator.world if self.emulator else None
        roles = Roles(options, context, truth, lambda: self.met)
        if self.skills is None or self.atlas is None:
            locator = roles.for_one_object(self.manipulator)
            return SceneWork(context, self.manipulator, locator, is_put_back=truth is not None)
        return roles.in_room(RoomWork(context, self.manipulator, self.skills, self.atlas))

    def _consulted(self, options: RunOptions) -> Supervisor:
        return Trial(self.manipulator) if options.teacher == TRIAL else super()._consulted(options)

    def _reset(self, hardware: Hardware | None) -> None:
        self.manipulator.reset(hardware)
