"""Times travel, centring and each sensing procedure, to correct the planner's time costs."""

from collections.abc import Callable, Sequence
from functools import partial

from robocsl.config.robot import DurationScales
from robocsl.config.scene import load_scene
from robocsl.config.units import DEGREE
from robocsl.decide.durations import Normal
from robocsl.perception.procedures.binding import BoundProcedure, bind_procedures, centring_seconds
from robocsl.perception.procedures.dry_run import DryRun
from robocsl.perception.sonar.centring import typical_pings
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.kinematics import timing
from robocsl.robot.kinematics.frames import PolarOffset
from robocsl.skills.calibration.procedure import (
    CalibrationProcedure,
    CalibrationResult,
    PoorFitError,
)

_DRIVES = (0.15, -0.15, 0.3, -0.3)
_TURNS = tuple(angle * DEGREE for angle in (90, -90, 180, -180))
"""The drives (metres) and turns that are timed. They end where they began."""
_MAX_RESIDUAL = 0.3
"""A fit is refused if one trial differs from the fitted time by more than this fraction."""
_MIN_SCALE, _MAX_SCALE = 0.05, 20

_TimedAction = tuple[float, Callable[[], object]]
"""An action's expected duration in seconds, and the action."""


def calibrate(procedure: CalibrationProcedure) -> CalibrationResult:
    spec = procedure.spec()
    spec = spec.model_copy(update={"paces": DurationScales()})
    scene, residuals = load_scene(spec), {}

    def fit_scale(name: str, trials: Sequence[_TimedAction]) -> float:
        """Return the measured time of the trials divided by their expected time."""

        def run() -> list[float]:
            return [seconds for expected, act in trials for seconds in (expected, timed(act))]

        times = procedure.step(name, run)
        nominal, measured = times[::2], times[1::2]
        ratio = sum(measured) / sum(nominal)
        pairs = zip(nominal, measured, strict=True)
        error = max(abs(took / (ratio * expected) - 1) for expected, took in pairs)
        if error > _MAX_RESIDUAL or not _MIN_SCALE <= ratio <= _MAX_SCALE:
            raise PoorFitError(
                f"{name} took {ratio:.2f} times as long as expected, and one trial is {error:.0%} "
                "from that; check the battery, the link and the computer's load"
            )
        residuals[name] = f"{error:.1%}"
        return round(ratio, 3)

    def timed(act: Callable[[], object]) -> float:
        began = connection.clock.now()
        act()
        return connection.clock.now() - began

    def sense(sensing: BoundProcedure) -> None:
        sensing.run(scanner.ping, commands=DryRun(sensing.name, spec, scene, limiter))
        scanner.rest(PolarOffset())

    def centre(sensing: BoundProcedure) -> None:
        for aim in typical_pings(sensing.view(lambda _: None)):
            scanner.ping(aim)
        scanner.rest(PolarOffset())

    with procedure.connections.for_motion(spec, needs_sonar=True) as connection:
        limiter, scanner, scales = connection.limiter, SonarScanner(spec, connection.limiter), {}
        procedures: dict[str, list[tuple[float, BoundProcedure]]] = {}
        for measurement, sensing in bind_procedures(spec, scene, limiter).items():
            if not sensing.needs.is_sonar_only or sensing.terms.duration is not None:
                continue  # it cannot be rehearsed with no object, or its time is stated
            assert isinstance(measurement.duration, Normal)
            expected = measurement.duration.mean
            procedures.setdefault(sensing.procedure_name, []).append((expected, sensing))
        procedure.operator.do(
            "Clear 1 m all round. The robot will rehearse its motions, with no object.", "clear"
        )
        scanner.rest(PolarOffset())
        if spec.base:
            drives = [(timing.drive_seconds(spec, x), partial(limiter.drive, x)) for x in _DRIVES]
            turns = [(timing.turn_seconds(spec, x), partial(limiter.turn, x)) for x in _TURNS]
            scales = {"drive": fit_scale("drive", drives), "turn": fit_scale("turn", turns)}
        first_and_last = {name: (found[0], found[-1]) for name, found in procedures.items()}
        views = [sensing for _, sensing in next(iter(first_and_last.values()), ())]
        if centrings := [(centring_seconds(view, spec), partial(centre, view)) for view in views]:
            scales["centring"] = fit_scale("centring", centrings)
        by_procedure = {
            name: fit_scale(f"procedure {name}", [(mean, partial(sense, s)) for mean, s in pair])
            for name, pair in first_and_last.items()
        }
    return CalibrationResult({"paces": scales | {"procedures": by_procedure}}, residuals)
