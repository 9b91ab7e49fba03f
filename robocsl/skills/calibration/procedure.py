"""What every part of a calibration uses: an operator, resumable steps and a result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from robocsl.config.calibration import PARTS, Part
from robocsl.config.presets import Document
from robocsl.config.robot import RobotSpec
from robocsl.config.settings import Settings
from robocsl.config.units import DEGREE
from robocsl.errors import InputError
from robocsl.robot.drivers.links import ConnectionFactory


class PoorFitError(InputError):
    """The measurements disagree, so nothing is saved and they must be taken again."""


class Operator(Protocol):
    """Whoever moves things and takes measurements by hand during a calibration.

    `text` is the instruction for a person. `job` and `values` say the same to a simulated one.
    """

    def do(self, text: str, job: str, *values: float) -> None:
        """Follow an instruction, and return when it is done."""

    def read(self, text: str, unit: str, job: str, *values: float) -> float:
        """Ask for a measurement in `unit`, and return it in metres or radians."""


@dataclass(frozen=True)
class SimulatedOperator:
    """An `Operator` that passes each job to the simulator's calibration assistant."""

    carry_out: Callable[[str, Sequence[float]], float]

    def do(self, text: str, job: str, *values: float) -> None:
        self.carry_out(job, values)

    def read(self, text: str, unit: str, job: str, *values: float) -> float:
        return self.carry_out(job, values)


@dataclass(frozen=True)
class CalibrationResult:
    """The robot-file keys that a calibration sets, and its residuals as text with units."""

    changes: Document
    residuals: dict[str, str]


@dataclass(frozen=True)
class CalibrationProcedure:
    """Runs the calibration of one part, such as the sonar, and saves its progress and result."""

    part: Part
    settings: Settings
    connections: ConnectionFactory
    operator: Operator

    def spec(self, *changes: Document) -> RobotSpec:
        """Return the robot's description with the earlier parts' results and `changes` applied."""
        saved = self.settings.calibration_store.calibration()
        earlier = [saved[part] for part in PARTS[: PARTS.index(self.part)] if part in saved]
        return self.settings.spec_with([*earlier, *changes])

    def step(self, name: str, measure: Callable[[], list[float]]) -> list[float]:
        """Call `measure` and save its result, unless an interrupted attempt has saved one."""
        return self.settings.calibration_store.step(self.part, name, measure)

    def forget(self, name: str) -> None:
        """Make the next attempt take this step again."""
        self.settings.calibration_store.forget_step(self.part, name)

    def run(
        self, calibrate: Callable[["CalibrationProcedure"], CalibrationResult]
    ) -> CalibrationResult:
        """Call `calibrate` and save its result. After a poor fit, forget the saved steps."""
        store = self.settings.calibration_store
        store.calibration()  # another robot's file is refused before any work is done
        try:
            result = calibrate(self)
        except PoorFitError as error:
            store.forget_progress(self.part)
            raise PoorFitError(f"{error}. Nothing was saved") from None
        self.spec(result.changes)  # refuses changes that would make the description invalid
        store.save(self.part, result.changes)
        return result


def deg_text(angle: float) -> str:
    return f"{round(angle / DEGREE, 2) + 0.0:g} deg"


def mm_text(length: float) -> str:
    return f"{round(length * 1000, 1) + 0.0:g} mm"
