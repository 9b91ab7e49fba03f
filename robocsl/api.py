"""The public API for tables: policies, models and the simulator.

Only plain values cross it, so everything behind it is free to change.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from robocsl.config.problem_schema import LabelledTaskSpec
from robocsl.config.tasks import measurements_of, task_of
from robocsl.decide import loop
from robocsl.decide.background import Start, Wait
from robocsl.decide.case import Case, Queue, Reading, Started, Value
from robocsl.decide.labels import require_label
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.planning.aostar.anytime import SearchLimits, seconds_allowed
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.planning.policy import AnyPolicy
from robocsl.decide.sources import FunctionSource, values_of
from robocsl.decide.task import Task
from robocsl.decide.values import plain_value
from robocsl.errors import InputError, describe_unknown, require_non_negative
from robocsl.io.documents import validate
from robocsl.io.tables.headers import Header
from robocsl.io.tables.layout import TableSchema
from robocsl.storage import models, policies, release_1_pickles
from robocsl.tables.pictures import reading_pictures, with_pictures
from robocsl.tables.problem import load_problem


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one case was decided."""

    decision: str
    measurements: tuple[str, ...]
    """The measurements that were tried, in the order of their starts."""
    abandoned: tuple[str, ...] = ()
    """Those of them whose results had not come by the decision."""
    values: dict[str, Value]
    """The values that they gave, by column."""
    price: float
    seconds: float
    """From the case's arrival to its decision, its wait included."""
    _case: Case = field(repr=False, compare=False)
    _source: loop.Source = field(repr=False, compare=False)


class Policy:
    """A plan of what to measure and when to stop, from `plan_policy` or `load_policy`."""

    def __init__(self, planned: AnyPolicy, layout: TableSchema) -> None:
        self._planned, self._task, self._layout = planned, planned.task, layout
        self._read = reading_pictures(planned.task, layout.read)

    @property
    def measurements(self) -> dict[str, tuple[str, ...]]:
        """Each measurement's name, with its columns in order."""
        return _columns(self._task)

    def decide(
        self,
        measure: Callable[[str], object],
        *,
        waited: float = 0.0,
        waiting: Callable[[], Iterable[float]] = tuple,
        clock: Callable[[], float] = time.monotonic,
    ) -> Outcome:
        """Call `measure(name)` for each measurement that is wanted, and decide.

        Before each step, `waiting()` gives the seconds that each case in the queue has waited.
        """
        source = FunctionSource(measure, clock, self._read)
        return _decide(self._planned, self._task, source, waited, lambda: _queue(waiting()))

    async def decide_async(
        self,
        measure: Callable[[str], object],
        *,
        waited: float = 0.0,
        waiting: Callable[[], Iterable[float]] = tuple,
        clock: Callable[[], float] = time.monotonic,
    ) -> Outcome:
        """As `decide`, but `measure` may be an async function, and waiting blocks no other task."""
        from robocsl.decide.async_source import AsyncSource  # asyncio is slow to import

        require_non_negative("waited", waited)
        source, case = AsyncSource(measure, clock, self._read), Case(self._task, elapsed=waited)
        decided, label = await source.decide(self._planned, case, lambda: _queue(waiting()))
        return _outcome(decided, label, source)

    def step(
        self,
        known: Mapping[str, object],
        *,
        seconds: float = 0.0,
        waiting: Iterable[float] = (),
        running: Mapping[str, float] | None = None,
    ) -> tuple[Literal["measure", "decide", "start", "wait"], str]:
        """The next action, given the results so far and the `seconds` since the case arrived.

        `running` has the seconds since each background measurement was started. Without it, the
        caller is taken to finish each measurement before the next.
        """
        require_non_negative("seconds", seconds)
        task, started = self._task, []
        for name, age in (running or {}).items():
            require_non_negative(f"the seconds of {name}", age)
            if name not in (names := [m.name for m in task.measurements if m.background]):
                raise InputError(describe_unknown("background measurement", name, names))
            started.append(Started(name, seconds - age, 0))
        readings = self._readings(known)
        case = Case(task, readings, elapsed=seconds, queue=_queue(waiting), started=tuple(started))
        action = self._planned.act(case)
        if isinstance(action, loop.Decision):
            return "decide", action.label or task.safest_label
        if isinstance(action, Wait):
            return "wait", ""
        if isinstance(action, Start):
            return "measure" if running is None else "start", action.measurement.name
        return "measure", case.steps_to(action)[0].name

    def probabilities(self, known: Mapping[str, object] | Outcome) -> dict[str, float]:
        """Each label's probability, given the results so far or those of a decided case."""
        readings = known._case.readings if isinstance(known, Outcome) else self._readings(known)
        chances = self._planned.probabilities(Case(self._task, readings))
        return dict(zip(self._task.labels, chances.tolist(), strict=True))

    def save(self, path: str | Path) -> None:
        policies.save_policy(Path(path), self._planned, self._layout)

    def _readings(self, known: Mapping[str, object]) -> tuple[Reading, ...]:
        by_name, read = self._task.by_name, self._read
        known = dict(known)  # a Series would give its values, not its names
        for name in known:
            if name not in by_name:
                raise InputError(describe_unknown("measurement", name, by_name))
        return tuple(Reading(n, values_of(by_name[n], result, read)) for n, result in known.items())

    def __getstate__(self) -> dict[str, str]:
        """A pickle holds the stored format, which later releases can open."""
        return {"json": policies.policy_to_json(self._planned, self._layout)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        text = state.get("json") or release_1_pickles.policy_json(state)
        Policy.__init__(self, *policies.policy_from_json(text, "the pickled policy"))


class Model:
    """An online learner with its costs and examples, from `new_model` or `load_model`."""

    def __init__(self, trained: models.TrainedModel) -> None:
        self._trained = trained

    @property
    def measurements(self) -> dict[str, tuple[str, ...]]:
        """Each measurement's name, with its columns in order."""
        return _columns(self._trained.task)

    def decide(
        self,
        measure: Callable[[str], object],
        *,
        waited: float = 0.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> Outcome:
        """Call `measure(name)` for each measurement that is wanted, and decide."""
        trained = self._trained
        read = trained.layout.read if trained.layout else plain_value
        source = FunctionSource(measure, clock, reading_pictures(trained.task, read))
        return _decide(trained.learner, trained.task, source, waited)

    def teach(self, outcome: Outcome, label: str) -> float:
        """Give the true label of a decided case. Returns the case's total cost.

        The learner may take more measurements of the case, to learn from.
        """
        trained, case = self._trained, outcome._case
        if case.task is not trained.task:
            raise InputError("this outcome is not this model's; teach it one from its `decide`")
        label = require_label(label, trained.task.labels)
        example, cost = loop.teach(trained.learner, outcome._source, case, outcome.decision, label)
        trained.examples.append(example)
        if trained.layout:
            self._trained = replace(trained, layout=trained.layout.including(example.values))
        return cost.total

    def save(self, path: str | Path) -> None:
        models.save_model(Path(path), self._trained)

    def __getstate__(self) -> dict[str, str]:
        return {"json": models.model_to_json(self._trained)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        text = state.get("json") or release_1_pickles.model_json(state)
        self._trained = models.model_from_json(text, "the pickled model")


def plan_policy(
    problem: str | Path, *, data: Any = None, time_limit: float | None = None
) -> Policy:
    """Plan from a problem file, as `robocsl plan` does. `data` is a path or a DataFrame."""
    seconds = seconds_allowed("time_limit", time_limit)
    loaded = load_problem(Path(problem), Path(data) if isinstance(data, str | PathLike) else data)
    return Policy(make_plan(loaded, SearchLimits(seconds)).policy, loaded.layout)


def load_policy(path: str | Path) -> Policy:
    return Policy(*policies.read_policy(Path(path)))


def new_model(
    measurements: Mapping[str, Any],
    *,
    labels: Sequence[str],
    error_cost: float | Mapping[str, Mapping[str, float]],
    time_cost: Mapping[str, Any] | None = None,
    weights: Mapping[str, float] | None = None,
    learner: str = "tcsc",
    images: Sequence[str] = (),
) -> Model:
    """A model that has seen nothing yet. The costs and `images` are as in a problem file."""
    given = {
        "measurements": measurements,
        "labels": labels,
        "error_cost": error_cost,
        "time_cost": time_cost,
        "weights": weights,
        "images": images,
    }
    keys = validate(given, LabelledTaskSpec, "new_model")
    header = Header(dict.fromkeys(keys.column_names), "new_model")
    task = task_of(keys, with_pictures(measurements_of(keys, header), keys.images), keys.labels)
    return Model(models.TrainedModel(learner, make_learner(learner), task))


def load_model(path: str | Path) -> Model:
    """The model as it was saved, ready to decide and to learn on."""
    return Model(models.load_model(Path(path)))


def simulate(
    objects: int,
    *,
    robot: str | Path = "hero2000",
    scene: str | Path | None = None,
    learner: str = "tcsc",
    noise: float = 1.0,
    seed: int = 0,
) -> Iterator[dict[str, Any]]:
    """Let a simulated robot sort objects. Yields the entries of `robocsl run --json`."""
    # Programs that only use tables need none of the robot.
    from robocsl.runtime.client import connect

    require_non_negative("objects", objects)
    return connect(robot, scene=scene, learner=learner, noise=noise, seed=seed).run(objects)


def _decide(
    decider: loop.Decider,
    task: Task,
    source: FunctionSource,
    waited: float,
    waiting: loop.QueueReader | None = None,
) -> Outcome:
    require_non_negative("waited", waited)
    try:
        case, label = loop.decide(decider, source, Case(task, elapsed=waited), waiting, source)
    finally:
        source.cancel()
    return _outcome(case, label, source)


def _outcome(case: Case, label: str | None, source: loop.Source) -> Outcome:
    return Outcome(
        decision=label or case.task.safest_label,
        measurements=tuple(measurement.name for measurement in case.tried),
        abandoned=tuple(case.running),
        values=dict(case.values),
        price=case.price,
        seconds=case.elapsed,
        _case=case,
        _source=source,
    )


def _columns(task: Task) -> dict[str, tuple[str, ...]]:
    return {measurement.name: measurement.features for measurement in task.measurements}


def _queue(waits: Iterable[float]) -> Queue:
    seconds = list(waits)
    for wait in seconds:
        require_non_negative("a wait in the queue", wait)
    return Queue(len(seconds), fmean(seconds)) if seconds else Queue()
