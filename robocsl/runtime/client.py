"""`robocsl.connect` and the robot that it gives. Only plain values cross this boundary."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from robocsl.config.scene import load_scene
from robocsl.config.settings import SIMULATOR, Settings
from robocsl.decide.case import scalars
from robocsl.decide.loop import Learner
from robocsl.errors import InputError, require_extra
from robocsl.mission.kinds import describe_kinds, set_destination
from robocsl.mission.results import describe
from robocsl.mission.supervision import questions
from robocsl.mission.supervision.supervisors import Proposal, Teacher
from robocsl.runtime.base_session import BaseSession
from robocsl.runtime.roles import SEARCH, TRIAL, RunOptions
from robocsl.runtime.session import Session
from robocsl.sim.physics_choice import Engine, PhysicsChoice

Entry = dict[str, Any]


class Robot:
    """A real or simulated robot with its learner, from `connect`. Close it, or use `with`."""

    def __init__(self, session: BaseSession) -> None:
        self._session = session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(
        self,
        objects: int | None = None,
        *,
        supervise: Literal["all", "doubts", "none"] = "all",
        teach: int = 0,
        locator: Iterable[Mapping[str, Any]] | Literal["search"] | None = None,
        teacher: Callable[[Entry], str | None] | Literal["trial"] | None = None,
        wait: bool = False,
        minutes: float | None = None,
    ) -> Iterator[Entry]:
        """Sort objects. Each step of the iterator handles one object, and yields its entry.

        A fault raises HardwareError, and so does every later run until `reset`.
        """
        is_items = isinstance(locator, Iterable) and not isinstance(locator, str | Mapping)
        if not (is_items or locator is None or locator == SEARCH):
            raise InputError(
                f'locator takes dictionaries, as in a list, or "search": {locator!r:.60}'
            )
        if not (callable(teacher) or teacher is None or teacher == TRIAL):
            raise InputError(f'teacher takes a function or "trial", not {teacher!r:.60}')
        options = RunOptions(
            supervise=supervise,
            teach=teach,
            locator=locator,
            teacher=self._teacher(teacher) if callable(teacher) else teacher,
            wait=wait,
            minutes=minutes,
        )
        records = self._session.run(objects, options)
        return (describe(record) for record in records if not record.skipped)

    def stop(self) -> None:
        """Stop the wheels and hold the arm, until `reset`. Any thread may call this."""
        self._session.stop()

    def reset(self) -> None:
        """Release a stop or a fault. Nothing moves until the next run."""
        self._session.reset()

    def questions(self) -> list[Entry]:
        """The objects that were left for a person to label, as in `robocsl questions --json`."""
        self._session.journal.catch_up()
        return questions.describe_questions(self._session.journal)

    def answer(
        self, number: int, label: str | None, *, look_alikes: bool = False, new: bool = False
    ) -> None:
        """Label an object, as `robocsl correct` does. The learner has it before its next object."""
        journal = self._session.open_journal()
        if label is not None:
            label = questions.checked_label(_text(label), journal, is_new=new, hint="new=True")
        questions.answer(journal, number, label, with_look_alikes=look_alikes)

    def kinds(self) -> list[Entry]:
        """Each kind, with its lessons and where it goes, as in `robocsl kinds --json`."""
        self._session.journal.catch_up()
        return describe_kinds(self._session.journal)

    def send(self, kind: str, goes_in: str) -> None:
        """Say which bin a kind goes in, or `leave`, as `robocsl kinds KIND BIN` does."""
        set_destination(self._session.open_journal(), _text(kind), _text(goes_in))

    def close(self) -> None:
        """Free the ports and the state folder. The arm holds where it is."""
        self._session.close()

    def _teacher(self, function: Callable[[Entry], str | None]) -> Teacher:
        read = self._session.label_reader()

        def teach(proposal: Proposal) -> str | None:
            number = self._session.journal.last_number + 1
            entry = describe(proposal.record) | {
                "number": proposal.record.number or number,
                "readings": scalars(proposal.record.values),
                "beliefs": proposal.beliefs,
            }
            label = function(entry)
            return None if label is None else read(_text(label))

        return teach


def connect(
    robot: str | Path | None = None,
    *,
    port: str | None = None,
    sonar_port: str | None = None,
    scene: str | Path | None = None,
    state: str | Path | None = None,
    learner: str = "tcsc",
    seed: int = 0,
    noise: float = 1.0,
    deadline: float | None = None,
    physics: Engine = "builtin",
    physics_model: str | Path | None = None,
    record: bool = True,
    world: str | Path | None = None,
    map: str | Path | None = None,
) -> Robot:
    """The robot on a port or, with none, in the simulator. Connecting moves nothing.

    The arguments are the options of `robocsl run`.
    """
    settings = settings_for(robot, port, sonar_port)
    choice = PhysicsChoice(physics, physics_model)
    return Robot(
        open_session(
            settings, scene, state, learner, seed, noise, deadline, choice, record, world, map
        )
    )


def settings_for(robot: str | Path | None, port: str | None, sonar_port: str | None) -> Settings:
    """Unlike the setup commands, a run is simulated unless it is given a port."""
    name = None if robot is None else str(robot)
    return Settings(name, SIMULATOR if port is None else str(port), sonar_port and str(sonar_port))


def open_session(
    settings: Settings,
    scene: str | Path | None,
    state: str | Path | None,
    learner: str | Callable[[], Learner],
    seed: int,
    noise: float,
    deadline: float | None,
    physics: PhysicsChoice,
    record: bool,
    world: str | Path | None = None,
    map: str | Path | None = None,
) -> BaseSession:
    spec, port = settings.spec(), settings.port
    folder = Path(state) if state is not None else settings.state_folder if port else None
    if spec.cameras and scene is None:
        extra = "vision" if port else "world"  # which includes the other
        require_extra(spec.name, extra, "cv2", "onnxruntime", "gtsam", "skimage")
        from robocsl.runtime.sight_session import SightSession

        return SightSession(
            spec,
            learner,
            port=port,
            state=folder,
            seed=seed,
            noise=noise,
            deadline=deadline,
            world=world,
            map=map,
            record=record,
        )
    if spec.cameras:
        raise InputError(f"{spec.name} needs no scene; leave out --scene, or give --world")
    if world is not None or map is not None:
        raise InputError(f"{spec.name} has no cameras to see a world or a map by; use lekiwi-stock")
    setting = load_scene(spec, scene)
    if deadline is not None:
        setting = setting.changed(costs=dict(setting.costs) | {"deadline": deadline})
    return Session(
        spec,
        setting,
        learner,
        port=port,
        sonar_port=settings.sonar_port,
        state=folder,
        seed=seed,
        noise=noise,
        physics=physics,
        record=record,
    )


def _text(label: object) -> str:
    if not isinstance(label, str):
        raise InputError(f"a label is text, or None for no label, not {label!r:.60}")
    return label
