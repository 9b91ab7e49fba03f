"""Turns a scene's procedures and viewpoints into measurements.

One procedure function serves to run a measurement, to estimate its time and to check its limits.
"""

import importlib
import inspect
import logging
import math
import runpy
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise, product
from numbers import Real
from typing import Any, NamedTuple

from pydantic import create_model

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import ProcedureSpec, ProcedureTerms, Scene
from robocsl.decide.case import Value
from robocsl.decide.durations import Normal
from robocsl.decide.task import Measurement, Side
from robocsl.errors import InputError, RobocslError, describe_unknown
from robocsl.io.documents import Schema, validate
from robocsl.perception.procedures.camera import camera
from robocsl.perception.procedures.dry_run import DryRun, Needs
from robocsl.perception.procedures.sweeps import BUILT_IN
from robocsl.perception.procedures.touch import heft, touch
from robocsl.perception.procedures.view import Commands, View, as_commanded, extended_by
from robocsl.perception.sonar.centring import typical_pings
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.arm import Aim, rest_joints, sonar_joints
from robocsl.robot.kinematics.frames import Viewpoint
from robocsl.robot.limiter import LimitError, SafetyLimiter

_BEYOND_THE_SONAR = {"camera": camera, "touch": touch, "heft": heft}
_LOG = logging.getLogger(__name__)

_Procedure = partial[Mapping[str, object]]


@dataclass(frozen=True)
class BoundProcedure:
    """A sensing procedure, bound to its parameters and to one viewpoint."""

    procedure_name: str
    viewpoint: Viewpoint
    procedure: _Procedure
    view: Callable[[Callable[[Aim], float | None]], View]
    terms: ProcedureTerms
    needs: Needs = Needs()  # noqa: RUF009 (it is immutable)

    @cached_property
    def name(self) -> str:
        return self.procedure_name + ("" if self.terms.anywhere else f"@{self.viewpoint.name}")

    @cached_property
    def place(self) -> str:
        """Where the planner takes it to be. Centring counts as travel, so it makes a new place."""
        return self.viewpoint.name if self.needs.is_centred else f"uncentred {self.viewpoint.name}"

    def seen_from(self, viewpoint: Viewpoint, rise: float = 0.0) -> "BoundProcedure":
        """Return the procedure as it runs from another place, with the sonar `rise` higher."""

        def view(ping: Callable[[Aim], float | None]) -> View:
            moved = replace(self.view(ping), distance=viewpoint.distance)
            return extended_by(moved, 0.0, rise)

        return replace(self, viewpoint=viewpoint, view=view)

    def run(
        self,
        ping: Callable[[Aim], float | None],
        reach: float = 0.0,
        measured: Callable[[Aim], Aim] = as_commanded,
        commands: Commands | None = None,
    ) -> dict[str, Value]:
        """Return the features by full name. `ping` may be the robot, a dry run or a replay."""
        view = replace(self.view(ping), measured=measured, _commands=commands)
        try:
            with redirect_stdout(sys.stderr):  # what it prints must not land in the JSON
                features = self.procedure(extended_by(view, reach))
            return {
                f"{self.name}.{key}": _to_value(key, value, self.terms.decimals)
                for key, value in features.items()
            }
        except RobocslError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(
                f"the procedure of {self.name} failed: {error!r}; it must return the same named "
                "features every time, with None where there was no echo or reading"
            ) from error


class _Rehearsal(NamedTuple):
    features: tuple[str, ...]
    """The procedure's own names for them, without the measurement's prefix."""
    duration: Normal
    needs: Needs

    def measurement(self, bound: BoundProcedure) -> Measurement:
        name, at = bound.name, bound.viewpoint
        side = Side(f"{bound.procedure_name}@{at.inches:g}in", at.degrees)
        features = tuple(f"{name}.{feature}" for feature in self.features)
        price, duration, given = bound.terms.price, self.duration, _parameters(bound.procedure)
        if bound.terms.anywhere:
            return Measurement(name, features, price, duration, repeatable=True, parameters=given)
        # With nothing moved, a second frame would share the first one's light and its errors.
        is_repeatable = self.needs.is_centred or self.needs.hand
        return Measurement(
            name,
            features,
            price,
            duration,
            place=bound.place,
            repeatable=is_repeatable,
            side=side,
            parameters=given,
        )


def _parameters(procedure: _Procedure) -> tuple[tuple[str, str], ...]:
    """The function's name and its parameters, as texts that are the same in every run."""

    def text(value: object) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(text, value))
        if isinstance(value, float | int):
            return f"{value:.6g}"
        return value if isinstance(value, str) else type(value).__name__

    given = {"function": getattr(procedure.func, "__name__", ""), **procedure.keywords}
    return tuple((name, text(value)) for name, value in given.items())


def bind_procedures(
    spec: RobotSpec, scene: Scene, limiter: SafetyLimiter
) -> dict[Measurement, BoundProcedure]:
    """Return a measurement for each procedure at each viewpoint where the robot can run it.

    One that uses the hand and not the sonar runs from where the robot stands to grasp. One that
    runs `anywhere` gives a single measurement, which is timed as if from its first viewpoint.
    """
    procedures = {name: _load_procedure(name, entry) for name, entry in scene.procedures.items()}

    def bind_at(name: str, viewpoint: Viewpoint) -> BoundProcedure:
        view = partial(View, viewpoint.distance, scene.object_radius, spec.sonar)
        function, terms = procedures[name]
        return BoundProcedure(name, viewpoint, function, view, terms)

    # The arm does the same from every side, so one side's dry run serves for all.
    sides = scene.viewpoints.orientations
    dry_runs: dict[tuple[float, str], _Rehearsal] = {}
    refusals: dict[str, LimitError] = {}
    for distance, name in product(scene.viewpoints.distances, procedures):
        try:
            found = _rehearse(bind_at(name, Viewpoint(distance, sides[0])), spec, scene, limiter)
        except LimitError as refusal:
            refusals[name] = refusal
            continue
        if found.needs.is_at_grasp:
            distance = min(grasp.distance for grasp in scene.grasps.values())
        dry_runs[distance, name] = found
    if not dry_runs:
        reasons = "; ".join(f"{name}: {refusal}" for name, refusal in refusals.items())
        raise InputError(f"{spec.name} can run no procedure at any viewpoint ({reasons})")
    for name, reason in refusals.items():
        if not any(name == fitting for _, fitting in dry_runs):
            _LOG.warning("Warning: %s is left out, as it fits no viewpoint: %s", name, reason)
    measurements: dict[str, tuple[Measurement, BoundProcedure]] = {}
    for side, ((distance, name), found) in product(sides, dry_runs.items()):
        bound = replace(bind_at(name, Viewpoint(distance, side)), needs=found.needs)
        measurements.setdefault(bound.name, (found.measurement(bound), bound))
    return dict(measurements.values())


def centring_seconds(bound: BoundProcedure, spec: RobotSpec) -> float:
    """Return the expected time to centre on the object before this procedure."""
    if not bound.needs.is_centred:
        return 0.0
    aims = typical_pings(bound.view(lambda _: None))
    rest = rest_joints(spec)
    poses = [rest, *(sonar_joints(spec, aim) for aim in aims), rest]
    moves = [timing.move_seconds(spec, a, b) for a, b in pairwise(poses) if a != b]
    return spec.paces.centring * (sum(moves) + len(aims) * spec.sonar.ping_time)


def _rehearse(
    bound: BoundProcedure, spec: RobotSpec, scene: Scene, limiter: SafetyLimiter
) -> _Rehearsal:
    """Run a procedure with no robot and no echoes, to learn its features, needs and duration."""
    run = DryRun(bound.name, spec, scene, limiter)
    names = bound.run(run.ping, commands=run)
    features = tuple(name.removeprefix(f"{bound.name}.") for name in names)
    if not features:
        raise InputError(f"the procedure of {bound.name} returns no features; return one or more")
    if bound.terms.background and not run.can_run_in_background:
        raise InputError(
            f"procedures.{bound.procedure_name}.background: such a procedure may only read "
            "sensors that the robot file mounts on the base; leave the key out"
        )
    if bound.terms.anywhere and not run.needs.is_sonar_only:
        raise InputError(
            f"procedures.{bound.procedure_name}.anywhere: such a procedure may only ping; "
            "leave the key out"
        )
    moves = run.moves()
    if (stated := bound.terms.duration) is not None:
        return _Rehearsal(features, Normal(stated, 0.0), run.needs)
    scale = spec.paces.procedures.get(bound.procedure_name, 1.0)
    mean = scale * (sum(moves) + run.reading_seconds)
    duration = Normal(round(mean, 6), round(scale * spec.motion_spread * math.hypot(*moves), 6))
    return _Rehearsal(features, duration, run.needs)


def _to_value(feature: str, value: object, decimals: int) -> Value:
    if value is None or isinstance(value, str):
        return value
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{feature} is {value!r}, not a finite number, text or None")
    return round(float(value), decimals) + 0.0  # adding zero turns -0.0 into 0.0


def _load_procedure(name: str, entry: ProcedureSpec) -> tuple[_Procedure, ProcedureTerms]:
    """Load the function and bind its parameters, each converted and checked by its annotation.

    A key such as `duration` goes to the function if it has a parameter of that name.
    """
    where = f"procedures.{name}"
    try:
        with redirect_stdout(sys.stderr):
            function = _find_function(entry.function)
        _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            p.name: (
                float if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for p in parameters
        }
        schema = create_model("Parameters", __base__=Schema, **fields)
    except (Exception, SystemExit) as error:
        raise InputError(f"{where}: cannot load {entry.function}: {error}") from error
    given = dict(entry.model_extra or {})
    terms = {k: given.pop(k) for k in ProcedureTerms.model_fields if k in given and k not in fields}
    bound = partial(function, **dict(validate(given, schema, where)))
    return bound, validate(terms, ProcedureTerms, where)


def _find_function(reference: str) -> Callable[..., Mapping[str, object]]:
    source, _, name = reference.rpartition(":")
    found: dict[str, Any] = dict(BUILT_IN) | _BEYOND_THE_SONAR
    if source.endswith(".py"):
        found = runpy.run_path(source)
    elif source:
        found = vars(importlib.import_module(source))
    if name not in found:
        functions = [key for key, value in found.items() if inspect.isfunction(value)]
        raise InputError(f"{describe_unknown('function', name, functions)}, or give FILE.py:NAME")
    function: Callable[..., Mapping[str, object]] = found[name]
    return function
