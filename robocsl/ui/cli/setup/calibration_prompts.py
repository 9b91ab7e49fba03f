"""Runs a calibration at the terminal: prompts the operator, and prints the result."""

import sys
import textwrap
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from robocsl.config.calibration import PARTS, Part, parts_for
from robocsl.config.scene import load_scene
from robocsl.config.settings import Settings, leaves
from robocsl.config.units import ANGLES, LENGTHS, Angle, Offset
from robocsl.errors import InputError
from robocsl.runtime import assembly, setup
from robocsl.runtime.client import open_session
from robocsl.sim.assistant import CalibrationAssistant
from robocsl.sim.assistant_channel import call_assistant, has_assistant
from robocsl.sim.deviations import with_random_deviations
from robocsl.sim.physics_choice import BUILT_IN
from robocsl.skills.calibration.procedure import (
    CalibrationProcedure,
    CalibrationResult,
    Operator,
    SimulatedOperator,
)
from robocsl.ui.cli.output import print_json, print_table
from robocsl.ui.cli.setup.config import format_setting
from robocsl.ui.cli.streams import ask

_MAX_CHANGE_WIDTH = 40
"""An old and a new value with more characters than this are printed on two lines."""


@dataclass(frozen=True)
class TerminalOperator:
    """The person at the terminal, as a calibration's `Operator`.

    If the port is an emulator's, its assistant does each job and suggests each answer.
    """

    emulator_port: str | None

    def do(self, text: str, job: str, *values: float) -> None:
        _ask_or_fail(f"{text} [Enter]")
        if self.emulator_port:
            call_assistant(self.emulator_port, job, values)

    def read(self, text: str, unit: str, job: str, *values: float) -> float:
        default, prompt = "", f"{text} In {unit}"
        if self.emulator_port:
            suggested = call_assistant(self.emulator_port, job, values) / (ANGLES | LENGTHS)[unit]
            default = f"{suggested:.1f}"
            prompt += f" [{default}]"
        while True:
            typed = _ask_or_fail(f"{prompt}:") or default
            has_unit = typed[-1:].isalpha() or typed.endswith("°")
            try:
                quantity: TypeAdapter[float] = TypeAdapter(Angle if unit in ANGLES else Offset)
                return quantity.validate_python(typed if has_unit else f"{typed} {unit}")
            except ValidationError:
                print(f"Give a number of {unit}, such as 12.5 or -3.", file=sys.stderr)


def run_calibration(
    part: Part,
    calibrate: Callable[[CalibrationProcedure], CalibrationResult],
    settings: Settings,
    afresh: bool,
    as_json: bool,
) -> None:
    store = settings.calibration_store
    store.calibration()  # refuses another robot's file before any progress is forgotten
    if afresh:
        store.forget_progress(part)
    elif done := store.progress(part):
        print(f"Resuming after {len(done)} steps; --afresh starts again.", file=sys.stderr)
    origins = settings.origins()
    before = dict(leaves(settings.spec().model_dump()))
    result = _procedure(part, settings).run(calibrate)
    after = dict(leaves(settings.spec_with([result.changes]).model_dump()))
    changes = {
        key: {"from": origins.get(key, (None,))[0], "to": value}
        for key, value in leaves(result.changes)
        if after[key] != before.get(key)
    }
    if as_json:
        print_json({"residuals": result.residuals, "changes": changes, "file": str(store.path)})
        return
    print("\nResiduals")
    print_table(result.residuals.items(), indent="  ")
    print("Changes" if changes else "No change")
    rows = []
    for key, change in changes.items():
        old, new = format_setting(change["from"]), format_setting(change["to"])
        is_long = len(old + new) > _MAX_CHANGE_WIDTH
        rows += [(key, old), ("", f"-> {new}")] if is_long else [(key, f"{old} -> {new}")]
    print_table(rows, indent="  ")
    print(f"Saved in {store.path}")
    later = [p for p in parts_for(settings.spec(())) if PARTS.index(p) > PARTS.index(part)]
    steps = [f"robocsl calibrate {each}" for each in later[:1]]
    print("Next:", ", or ".join(steps if part == "joints" else [*steps, "robocsl teleop"]))


def calibrate_by_sight(settings: Settings, as_json: bool) -> None:
    """The same steps as the page's. A simulated owner, if there is one, stands the board."""
    operator: Operator = TerminalOperator(None)
    if settings.port is None:
        print("This is a rehearsal, on a simulated robot with hidden errors.", file=sys.stderr)
        operator = SimulatedOperator(lambda job, values: 0.0)
    elif settings.kind == "real":
        operator.do(
            "A camera cannot see a drop. Keep the robot well away from any stairs.", "stairs"
        )
    residuals, say = setup.prepare_arm(settings, operator), partial(print, file=sys.stderr)
    with TemporaryDirectory() as state:  # nothing is learned, so no lessons need be loaded
        opened = open_session(settings, None, state, "tcsc", 0, 1.0, None, BUILT_IN, False)
        with closing(opened) as session:
            residuals |= setup.calibrate_on_board(session, settings, operator, say)
    path = settings.calibration_store.path
    if as_json:
        print_json({"residuals": residuals, "file": str(path)})
    else:
        print_table(residuals.items())
        print(f"Saved in {path}")


def _procedure(part: Part, settings: Settings) -> CalibrationProcedure:
    operator: Operator
    if settings.port is not None:
        operator = TerminalOperator(settings.port if has_assistant(settings.port) else None)
        connections = assembly.serial_connections(settings.port, settings.sonar_port)
        return CalibrationProcedure(part, settings, connections, operator)
    print("This is a rehearsal, on a simulated robot with hidden errors.", file=sys.stderr)
    truth = with_random_deviations(settings.spec(), seed=0)
    emulator = assembly.emulated_robot(truth, load_scene(truth))
    operator = SimulatedOperator(CalibrationAssistant(emulator, truth, noise=1.0, seed=0).carry_out)
    return CalibrationProcedure(part, settings, assembly.emulated_connections(emulator), operator)


def _ask_or_fail(prompt: str) -> str:
    answer = ask(textwrap.fill(prompt, 72) + " ")
    if answer is None:
        raise InputError("the input ended; run the command again to resume from here")
    return answer
