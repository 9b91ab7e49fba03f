"""A session of a robot that works by sight, and whose labels are the owner's kinds."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from robocsl.config.cameras import LensSpec, is_board_calibrated
from robocsl.config.robot import RobotSpec
from robocsl.config.world import load_world
from robocsl.decide.loop import Learner
from robocsl.errors import InputError
from robocsl.mission.channel import Channel
from robocsl.mission.context import Context
from robocsl.mission.kinds import kind_named
from robocsl.mission.sight.atlas import Atlas
from robocsl.mission.sight.views import reencoded, view_task
from robocsl.mission.sight.visit import Household
from robocsl.mission.sight.work import SightWork
from robocsl.mission.supervision.training import Training
from robocsl.mission.work import Work
from robocsl.perception.camera.features import load_encoder
from robocsl.robot.cameras.emulated import EmulatorLink
from robocsl.robot.cameras.frames import FrameSource
from robocsl.robot.clock import VirtualClock
from robocsl.robot.interfaces import Hardware
from robocsl.robot.robot import Robot
from robocsl.robot.signals import stopping_on_signals
from robocsl.runtime.base_session import BaseSession
from robocsl.runtime.owners import owner_for
from robocsl.runtime.recorder import Recorder
from robocsl.runtime.roles import RunOptions
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.storage.home import load_zones
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import Trace
from robocsl.world.world import World

if TYPE_CHECKING:
    from robocsl.sim.home.emulator import HomeEmulator


class SightSession(BaseSession):
    """The constructor moves nothing."""

    def __init__(
        self,
        spec: RobotSpec,
        learner: str | Callable[[], Learner],
        *,
        port: str | None = None,
        state: Path | None = None,
        seed: int = 0,
        noise: float = 1.0,
        deadline: float | None = None,
        world: str | Path | None = None,
        map: str | Path | None = None,
        record: bool = True,
    ) -> None:
        super().__init__(spec, learner, port, None, seed)
        if port is not None and world is not None:
            raise InputError("--world is for a simulated robot; give it to `robocsl emulate`")
        self.emulator: HomeEmulator | None = None
        self._link = EmulatorLink.beside(port) if port else None
        setting = None if port else load_world(world)
        if setting is not None:
            from robocsl.sim.rendering.opengl import require_opengl

            require_opengl()
        self.atlas, self._state = Atlas(state, None if map is None else Path(map)), state
        load_encoder()  # a missing model is found before any file is made
        with ExitStack() as stack:
            if self._connection is not None:
                self._connect(stack)
            status = self._open_state(stack, state)
            if setting is not None:
                from robocsl.sim.home import emulator

                met = self.journal.last_number
                self.emulator = emulator.HomeEmulator(
                    spec, setting, VirtualClock(), noise, seed, met
                )
                self._simulate(stack.enter_context(closing(self.emulator)))
            stack.callback(self.robot.close)
            self.channel = Channel(self.limiter, self.robot.clock, self.journal, status)
            self.skills, self._pictures = SkillSet(self.robot), PictureStore(state)
            task = view_task(self.skills, deadline, self.journal.wrong_bin)
            for lesson in reencoded(self.journal.records, self._pictures):
                self.journal.add_object(lesson, Trace(), task, self._learner_name)
            self.training = Training(self._new_learner, self.journal, task)
            if state and record:
                stack.enter_context(closing(Recorder(state, self)))
            self._publish_idle_state()
            self._stack = stack.pop_all()

    @property
    def world(self) -> World:
        return self.skills.senses.world

    def label_reader(self) -> Callable[[str], str]:
        return partial(kind_named, history=self.journal)

    def truths(self) -> dict[str, Mapping[str, float]]:
        return {"world": self.emulator.outcome()} if self.emulator else {}

    def is_endless(self, options: RunOptions) -> bool:
        if self._link is not None:
            return bool(self._link.ask("ready")[0].get("shows_objects"))
        return self.emulator is not None and self.emulator.world.spec.one_at_a_time

    def _connect(self, stack: ExitStack) -> None:
        assert self._connection is not None
        hardware, clock = stack.enter_context(closing(self._connection)).open()
        link, sources = self._link, dict[str, FrameSource]()
        for name in self._spec.cameras:
            source = self._connection.open_camera(name, link, clock)
            sources[name] = stack.enter_context(closing(source))
        lenses = link.ask("ready")[0].get("lenses", {}) if link else {}
        spec = _with_lenses(self._spec, {n: LensSpec.model_validate(v) for n, v in lenses.items()})
        self.robot = Robot(spec, hardware, sources, clock)
        self.limiter = self.robot.limiter
        stack.enter_context(stopping_on_signals(self._halt))

    def _simulate(self, emulator: "HomeEmulator") -> None:
        spec = _with_lenses(self._spec, emulator.lenses())
        self.robot = Robot(spec, emulator.connect(), emulator.sources, emulator.clock)
        self.limiter = self.robot.limiter

    def _work(self, context: Context, options: RunOptions) -> Work:
        is_real = self._connection is not None and self._link is None
        if is_real and not (self._state and load_zones(self._state).has_no_drops):
            raise InputError(
                "a camera cannot be trusted to see stairs. Fence off any drop that the robot "
                "could reach, and confirm that once with "
                f"`robocsl zones --no-stairs --state {self._state}`"
            )
        home = Household(
            self.skills,
            self._pictures,
            self.atlas,
            options.owner or owner_for(options, self.channel, self.emulator, self._link),
            options.ask_destination or (lambda kind: None),
            options.part,
        )
        return SightWork(context, home)

    def _reset(self, hardware: Hardware | None) -> None:
        """The robot may have been moved meanwhile, so it takes its bearings afresh."""
        self.limiter.reset(hardware)
        self.skills = SkillSet(self.robot)


def _with_lenses(spec: RobotSpec, lenses: Mapping[str, LensSpec]) -> RobotSpec:
    cameras = {
        name: camera.model_copy(update={"lens": lenses.get(name, camera.lens)})
        for name, camera in spec.cameras.items()
    }
    if is_board_calibrated(spec.cameras):
        return spec
    return spec.model_copy(update={"cameras": cameras})
