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
from robocsl.mission.atlas import Atlas
from robocsl.mission.channel import Channel
from robocsl.mission.episode import Context
from robocsl.mission.kinds import kind_named
from robocsl.mission.mission import Mission
from robocsl.mission.owner import Known
from robocsl.mission.skill_set import SkillSet
from robocsl.mission.supervision.supervisors import AskTeacher, Directive, Proposal, supervisor_for
from robocsl.mission.supervision.training import Training
from robocsl.mission.views import reencoded, view_task
from robocsl.perception.camera.features import load_encoder
from robocsl.robot.cameras.choice import open_camera
from robocsl.robot.cameras.emulated import EmulatorLink
from robocsl.robot.cameras.frames import FrameSource
from robocsl.robot.clock import VirtualClock
from robocsl.robot.interfaces import Hardware
from robocsl.robot.robot import Robot
from robocsl.robot.signals import stopping_on_signals
from robocsl.runtime.base_session import BaseSession, Step
from robocsl.runtime.owners import owner_for
from robocsl.runtime.roles import RunOptions
from robocsl.storage.home import load_zones
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import Record, Trace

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
    ) -> None:
        super().__init__(spec, learner, port, None, seed)
        if port is not None and world is not None:
            raise InputError("--world is for a simulated robot; give it to `robocsl emulate`")
        self.emulator: HomeEmulator | None = None
        self._link = EmulatorLink.beside(port) if port else None
        setting = None if port else load_world(world)
        if setting is not None:
            from robocsl.sim.home.opengl import require_opengl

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
            task = view_task(self.skills, deadline)
            for record in reencoded(self.journal.records, self._pictures):
                self.journal.add_object(record, Trace(), task, self._learner_name)
            self.training = Training(self._new_learner, self.journal, task)
            self._publish_idle_state()
            self._stack = stack.pop_all()

    def label_reader(self) -> Callable[[str], str]:
        return partial(kind_named, history=self.journal)

    def truths(self) -> dict[str, Mapping[str, float]]:
        return {"world": self.emulator.outcome()} if self.emulator else {}

    def is_endless(self, options: RunOptions) -> bool:
        if self._link is not None:
            return bool(self._link.ask("ready")[0].get("shows_objects"))
        return self.emulator is not None and self.emulator.household.world.one_at_a_time

    def _connect(self, stack: ExitStack) -> None:
        assert self._connection is not None
        hardware, clock = stack.enter_context(closing(self._connection)).open()
        link, sources = self._link, dict[str, FrameSource]()
        for name, camera in self._spec.cameras.items():
            sources[name] = stack.enter_context(closing(open_camera(name, camera, link, clock)))
        lenses = link.ask("ready")[0].get("lenses", {}) if link else {}
        spec = _with_lenses(self._spec, {n: LensSpec.model_validate(v) for n, v in lenses.items()})
        self.robot = Robot(spec, hardware, sources, clock)
        self.limiter = self.robot.limiter
        stack.enter_context(stopping_on_signals(self._halt))

    def _simulate(self, emulator: "HomeEmulator") -> None:
        spec = _with_lenses(self._spec, emulator.lenses())
        self.robot = Robot(spec, emulator.connect(), emulator.sources, emulator.clock)
        self.limiter = self.robot.limiter

    def _begin_run(self, options: RunOptions) -> Step:
        is_real = self._connection is not None and self._link is None
        if is_real and not (self._state and load_zones(self._state).has_no_drops):
            raise InputError(
                "a camera cannot be trusted to see stairs. Fence off any drop that the robot "
                "could reach, and confirm that once with "
                f"`robocsl zones --no-stairs --state {self._state}`"
            )
        began, met = self.channel.now(), 0
        context = Context(
            self.skills,
            self.training,
            self.journal,
            self._pictures,
            self.atlas,
            self._learner_name,
            options.owner or owner_for(options, self.channel, self.emulator, self._link),
            options.ask_destination or (lambda kind: None),
            lambda: self.channel.is_recalled or options.is_late(self.channel.now() - began),
            options.wait,
            self.channel.say,
            options.part,
        )
        mission = self.mission = Mission(context, self.channel)

        def consult(proposal: Proposal, known: Known) -> Directive:
            teacher = options.teacher if callable(options.teacher) else None

            def teach(proposal: Proposal) -> str | None:
                if teacher is None and (known.kind or options.fallback_teacher is None):
                    return known.lesson
                return (teacher or options.fallback_teacher)(proposal)  # type: ignore[misc]

            return supervisor_for(options.supervision_after(met), AskTeacher(teach)).rule(proposal)

        def step() -> Record | None:
            nonlocal met
            with self.limiter.stopping_on_error():
                record = mission.handle_next(consult, options.supervision_after(met) == "all")
            met += 1
            return record

        return step

    def _finish_run(self, is_all: bool) -> str:
        with self.limiter.stopping_on_error():
            return self.mission.finish() or super()._finish_run(is_all)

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
