"""robocsl run"""

import math
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robocsl.cli.shared import JsonOption, SeedOption, print_json, progress
from robocsl.core.errors import InputError

if TYPE_CHECKING:
    from robocsl.control.controller import Controller, Record

RobotOption = Annotated[str, typer.Option(metavar="NAME|FILE", help="A preset or a robot file.")]
SceneOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Objects, obstacles, procedures and grasps.")
]
NoiseOption = Annotated[
    float, typer.Option(metavar="SCALE", help="Scales the simulator's noise; 0 is none.")
]


def command(
    robot: RobotOption = "hero2000",
    port: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A serial port. Without one, the robot is simulated."),
    ] = None,
    learner: Annotated[
        str, typer.Option(metavar="NAME", help="tcsc, cs-id3, cs-ibl, id3 or ibl.")
    ] = "tcsc",
    objects: Annotated[int, typer.Option(min=1, metavar="N", help="How many to sort.")] = 35,
    seed: SeedOption = 0,
    noise: NoiseOption = 1.0,
    deadline: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Deciding later than this costs extra.")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the lessons here, and carry on.")
    ] = None,
    scene: SceneOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort objects with the robot, learning which looks are worth their time."""
    from robocsl import assembly
    from robocsl.files.journal import Journal
    from robocsl.files.robot import load_robot
    from robocsl.files.scene import load_scene
    from robocsl.learn.registry import make_learner

    spec = load_robot(robot)
    setting = load_scene(spec, scene)
    if deadline is not None:
        if not 0 <= deadline < math.inf:
            raise InputError(f"--deadline must be 0 seconds or more, and finite, not {deadline}")
        setting = setting.changed(costs=dict(setting.costs) | {"deadline": deadline})
    pupil = make_learner(learner)
    with ExitStack() as stack:
        if port is not None:
            stack.enter_context(assembly.real_robot(spec, setting, port))
            raise InputError(
                f"the robot on {port} answers, but this version can locate and label objects only "
                "in the simulator; leave out --port"
            )
        journal = None
        if state is not None:
            journal = stack.enter_context(closing(Journal(state, spec.name, simulated=True)))
        controller = assembly.simulated_controller(pupil, spec, setting, noise, seed, journal)
        (_print_json if as_json else _print_lines)(controller, objects)


def _print_json(controller: "Controller", objects: int) -> None:
    from robocsl.control.results import describe, summarise

    records: list[Record] = []
    with progress("Sorting", objects) as step:
        while len(records) < objects and (record := controller.handle_next()):
            records.append(record)
            step(record.kind or "")
    summary = summarise(records, controller.examples_seen)
    print_json({"objects": [describe(record) for record in records], "summary": summary})


def _print_lines(controller: "Controller", objects: int) -> None:
    from robocsl.control.results import Screen

    screen = Screen(controller.robot.scene, list(controller.task.by_name))
    print(screen.heading())
    records: list[Record] = []
    while len(records) < objects and (record := controller.handle_next()):
        records.append(record)
        print(screen.lines(controller.examples_seen, record), flush=True)
    print(f"\n{screen.summary(records, controller.examples_seen)}")
