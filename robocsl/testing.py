"""Mock hardware for your own tests: the real drivers, talking to emulated devices in this process.

With pytest, the fixture `mock_robot` calls `connect_mock` and closes the robot afterwards.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from robocsl.config.feed import Position
from robocsl.config.scene import ObjectSpec
from robocsl.decide.case import Case
from robocsl.decide.loop import Decision, Example, Miss
from robocsl.decide.task import Measurement
from robocsl.errors import InputError, describe_unknown, require_count
from robocsl.io.documents import validate
from robocsl.mission.scene.locators import sighting_at
from robocsl.robot.limiter import Target
from robocsl.runtime.base_session import BaseSession
from robocsl.runtime.client import Robot, open_session, settings_for
from robocsl.runtime.session import Session
from robocsl.sim.devices.faults import CLEAR, checked_fault
from robocsl.sim.physics_choice import Engine, PhysicsChoice
from robocsl.sim.scene.bench import Bench, Placement
from robocsl.sim.scene.emulator import SceneEmulator

__all__ = ["Mock", "MockRobot", "Motion", "ScriptedLearner", "connect_mock"]


class Motion(NamedTuple):
    """A command that passed the safety limits and went to the driver."""

    name: str
    """`turn`, `drive`, `slide`, `move`, `jaw` or `stop`."""
    target: Target
    """Radians, metres, metres ahead and left, the five joint angles, the jaw's opening, or None."""


class Mock:
    """Controls the emulated robot and its world from a test."""

    motions: list[Motion]
    """Every motion that was sent, in order. Clear the list to start afresh."""

    def __init__(self, session: BaseSession) -> None:
        assert session.emulator is not None
        self.motions = []
        self._session, self._emulator = session, session.emulator
        session.limiter.on_motion = lambda *motion: self.motions.append(Motion(*motion))

    def truth(self) -> dict[str, Mapping[str, float]]:
        """What has really happened so far, under the keys of `robocsl run --json`, as `world`."""
        return self._session.truths()

    def place(self, kind: str | Mapping[str, Any], **position: float | str) -> None:
        """Make this the next object: a kind from the scene, or the keys that would describe one.

        `x`, `y` and `heading` are as in a feed. Several calls queue several objects.
        """
        session, emulator = self._in_scene()
        objects, world = session.manipulator.scene.objects, emulator.world
        if not isinstance(world, Bench):
            raise InputError("a room's objects are all there at the start; list them in the scene")
        if not isinstance(kind, str):
            spec = validate(dict(kind), ObjectSpec, "place")
            kind = "placed"
        elif kind in objects:
            spec = objects[kind]
        else:
            raise InputError(describe_unknown("object", kind, objects))
        target = sighting_at(validate(position, Position, "place")).target if position else None
        world.place(Placement(kind, spec, target))

    def script_sonar(self, ranges: Iterable[float | None]) -> None:
        """Make the next pings return these ranges, in metres or None for no echo."""
        self._in_scene()[1].world.scripted_ranges = iter(ranges)

    def script_sensor(self, name: str, readings: Iterable[object]) -> None:
        """Make a named sensor give these next. A MeasurementError among them is raised."""
        sensors = self._in_scene()[1].sensors
        if name not in sensors:
            raise InputError(describe_unknown("sensor", name, sensors))
        sensors[name].script = iter(readings)

    def fault(self, name: str, *, after: int = 0) -> None:
        """Switch a fault on, now or after so many more commands. `clear` switches all off."""
        require_count("after", after)
        wire = self._emulator.wire
        if name == CLEAR:
            wire.planned.clear()
        if after and name != CLEAR:
            wire.plan(checked_fault(name), wire.commands + after + 1)
        else:
            self._emulator.faults.switch_on(name)

    def _in_scene(self) -> tuple[Session, SceneEmulator]:
        if not isinstance(self._session, Session) or self._session.emulator is None:
            raise InputError("this robot works by sight; put its objects in a world file")
        return self._session, self._session.emulator


class MockRobot(Robot):
    """A robot from `connect_mock`."""

    mock: Mock

    def __init__(self, session: BaseSession) -> None:
        super().__init__(session)
        self.mock = Mock(session)


class ScriptedLearner:
    """A learner that takes the measurements in `measure`, and always makes the same decision.

    A decision of None asks. Once it is given a label, it takes those in `extra` too.
    """

    def __init__(
        self, decision: str | None, *, measure: Sequence[str] = (), extra: Sequence[str] = ()
    ) -> None:
        self._script = _Script(decision, measure, extra)

    @property
    def taught(self) -> list[str]:
        """The labels that it has been taught, in order."""
        return [example.label for example in self._script.examples]


class _Script:
    """The learner behind a `ScriptedLearner`. It keeps all that it is shown."""

    def __init__(self, decision: str | None, measure: Sequence[str], extra: Sequence[str]) -> None:
        self.decision, self._measure, self._extra = decision, measure, extra
        self.cases: list[Case] = []
        self.forget()

    def forget(self) -> "_Script":
        self.examples: list[Example] = []
        self.misses: list[Miss] = []
        return self

    def act(self, case: Case) -> Measurement | Decision:
        self.cases.append(case)
        if self.decision not in (None, *case.task.labels):
            raise InputError(describe_unknown("label", self.decision, case.task.labels))
        return _first_untried(self._measure, case) or Decision(self.decision)

    def beliefs(self, case: Case) -> dict[str, float]:
        labels = case.task.labels if self.decision is None else [self.decision]
        return dict.fromkeys(labels, 1 / len(labels))

    def extra_measurement(self, case: Case, example: Example) -> Measurement | None:
        return _first_untried(self._extra, case)

    def learn(self, example: Example) -> None:
        self.examples.append(example)

    def learn_miss(self, miss: Miss) -> None:
        self.misses.append(miss)


def _first_untried(names: Sequence[str], case: Case) -> Measurement | None:
    for name in names:
        if name not in case.task.by_name:
            raise InputError(describe_unknown("measurement", name, case.task.by_name))
        if name not in case.taken | case.failed:
            return case.task.by_name[name]
    return None


def connect_mock(
    robot: str | Path | None = None,
    *,
    port: str | None = None,
    sonar_port: str | None = None,
    scene: str | Path | None = None,
    state: str | Path | None = None,
    learner: str | ScriptedLearner = "tcsc",
    seed: int = 0,
    noise: float = 1.0,
    deadline: float | None = None,
    physics: Engine = "builtin",
    physics_model: str | Path | None = None,
    record: bool = True,
    world: str | Path | None = None,
    map: str | Path | None = None,
) -> MockRobot:
    """As `robocsl.connect`, but the ports are ignored, so that a test can move no real robot."""
    chosen = learner._script.forget if isinstance(learner, ScriptedLearner) else learner
    settings = settings_for(robot, None, None)
    choice = PhysicsChoice(physics, physics_model)
    return MockRobot(
        open_session(
            settings, scene, state, chosen, seed, noise, deadline, choice, record, world, map
        )
    )
