"""robocsl run"""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from robocsl.cli.robot_options import (
    NoiseOption,
    RobotOption,
    SceneOption,
    SonarPortOption,
)
from robocsl.cli.shared import JsonOption, SeedOption
from robocsl.core.errors import InputError, require_non_negative

_SIMULATED_OBJECTS = 35


def command(
    robot: RobotOption = None,
    port: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A serial port, or `site`. Without one, it is simulated."),
    ] = None,
    sonar_port: SonarPortOption = None,
    locator: Annotated[
        str | None,
        typer.Option(
            metavar="FEED|operator|search",
            help="Who finds the objects: JSON lines in a file or pipe, you, or the sonar. "
            "By default, you or the simulator.",
        ),
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="FEED|operator|trial",
            help="Who gives the right grasp: a feed, you, or the gripper. "
            "By default, the locator's feed, you or the simulator.",
        ),
    ] = None,
    learner: Annotated[
        str, typer.Option(metavar="NAME", help="tcsc, cs-id3, cs-ibl, id3 or ibl.")
    ] = "tcsc",
    objects: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help=f"How many to sort. By default, all there are; {_SIMULATED_OBJECTS} if simulated.",
        ),
    ] = None,
    seed: SeedOption = 0,
    noise: NoiseOption = 1.0,
    deadline: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Deciding later than this costs extra.")
    ] = None,
    arrival_rate: Annotated[
        float,
        typer.Option(metavar="PER_SECOND", help="Objects arrive and queue; 0 is no queue."),
    ] = 0.0,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Keep the lessons here, and carry on. A real robot has a default."
        ),
    ] = None,
    scene: SceneOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort objects with the robot, learning which looks are worth their time."""
    from robocsl import assembly
    from robocsl.cli.roles import Roles
    from robocsl.cli.running import state_folder, work
    from robocsl.control.controller import Controller
    from robocsl.control.queueing import Shift
    from robocsl.files.journal import Journal
    from robocsl.files.scene import load_scene
    from robocsl.files.settings import SIMULATOR, Settings
    from robocsl.learn.registry import make_learner

    require_non_negative("--arrival-rate", arrival_rate)
    settings = Settings(robot, SIMULATOR if port is None else port, sonar_port)
    spec, port, sonar_port = settings.spec(), settings.port, settings.sonar_port
    setting = load_scene(spec, scene)
    if deadline is not None:
        if not 0 <= deadline < math.inf:
            raise InputError(f"--deadline must be 0 seconds or more, and finite, not {deadline}")
        setting = setting.changed(costs=dict(setting.costs) | {"deadline": deadline})
    pupil = make_learner(learner)
    with ExitStack() as stack:
        roles = Roles(locator, teacher, stack, simulated=port is None)
        journal = world = None
        if port is None:
            if state is not None:
                journal = stack.enter_context(closing(Journal(state, spec.name, simulated=True)))
            met = journal.last_number if journal else 0
            body, world = assembly.simulated_robot(spec, setting, noise, seed, met)
            objects = objects or _SIMULATED_OBJECTS
        else:
            body = stack.enter_context(assembly.real_robot(spec, setting, port, sonar_port))
            folder = state or state_folder(settings)
            journal = stack.enter_context(closing(Journal(folder, spec.name, simulated=False)))
        learned = [example.label for example in journal.examples] if journal else []
        controller = Controller(body, pupil, *roles.cast(body, world, learned), journal)
        shift = Shift(controller, arrival_rate, seed)
        work(shift, objects, as_json=as_json, may_prompt=roles.may_prompt)
