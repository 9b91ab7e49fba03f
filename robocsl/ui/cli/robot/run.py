"""The `robocsl run` command."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from robocsl.errors import InputError, require_non_negative
from robocsl.io.text import require_writable, write_bytes
from robocsl.ui.cli.options import (
    JsonOption,
    LearnerOption,
    NoiseOption,
    PhysicsModelOption,
    PhysicsOption,
    RobotOption,
    SceneOption,
    SeedOption,
    SonarPortOption,
    WorldOption,
)
from robocsl.ui.cli.output import print_state_folder

_SIMULATED_OBJECTS = 35


def command(
    robot: RobotOption = None,
    port: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="The robot's serial port, or `site` for the one saved by `robocsl init`. "
            "Without this option, the robot is simulated.",
        ),
    ] = None,
    sonar_port: SonarPortOption = None,
    locator: Annotated[
        str | None,
        Option(
            metavar="FEED|operator|search",
            help="Where object positions come from: a file or pipe of JSON lines, your typing, or "
            "a sonar search. By default, you on a real robot, or else the simulator.",
        ),
    ] = None,
    teacher: Annotated[
        str | None,
        Option(
            metavar="FEED|operator|trial",
            help="Where labels come from: a feed, your typing, or trial grasps. By default, the "
            "locator's feed and then you on a real robot, or else the simulator.",
        ),
    ] = None,
    learner: LearnerOption = "tcsc",
    objects: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help=f"How many objects to sort. By default all, or {_SIMULATED_OBJECTS} if simulated.",
        ),
    ] = None,
    seed: SeedOption = 0,
    noise: NoiseOption = 1.0,
    deadline: Annotated[
        float | None, Option(metavar="SECONDS", help="A decision that takes longer costs extra.")
    ] = None,
    arrival_rate: Annotated[
        float,
        Option(metavar="PER_SECOND", help="Objects arrive at this rate and queue; 0 is no queue."),
    ] = 0.0,
    state: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Save examples in this folder, and start from those already there. "
            "A real robot has a default folder.",
        ),
    ] = None,
    scene: SceneOption = None,
    world: WorldOption = None,
    map: Annotated[
        Path | None,
        Option(metavar="FILE", help="For lekiwi-stock: a ROS map of the home, to start from."),
    ] = None,
    minutes: Annotated[
        float | None,
        Option(metavar="M", help="Begin no object after this much of the robot's time."),
    ] = None,
    supervise: Annotated[
        Literal["all", "doubts", "none"],
        Option(
            help="When the teacher is consulted: on every object, when the robot is in doubt, or "
            "never. Otherwise the robot acts on its own decision."
        ),
    ] = "all",
    teach: Annotated[
        int, Option(min=0, metavar="N", help="Always consult the teacher on the first N objects.")
    ] = 0,
    wait: Annotated[
        bool, Option("--wait", help="When there are no more objects, wait for some.")
    ] = False,
    physics: PhysicsOption = "builtin",
    physics_model: PhysicsModelOption = None,
    film: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="With --physics mujoco, save the first grasp as a .gif, or as stills in a .png.",
        ),
    ] = None,
    record: Annotated[
        bool, Option(help="Keep the latest motions and pings in the state folder, for `export`.")
    ] = True,
    as_json: JsonOption = False,
) -> None:
    """Sort objects with the robot, learning which measurements are worth their time."""
    from robocsl.config.scene import load_scene
    from robocsl.robot.signals import stopping_on_signals
    from robocsl.runtime.client import open_session, settings_for
    from robocsl.runtime.roles import RunOptions
    from robocsl.runtime.session import Session
    from robocsl.sim.physics_choice import PhysicsChoice
    from robocsl.ui.cli.robot.run_output import run_and_print
    from robocsl.ui.cli.robot.run_roles import with_owner, with_roles

    require_non_negative("--arrival-rate", arrival_rate)
    require_non_negative("--deadline", deadline or 0)
    if film is not None:
        _require_filmable(film, physics)
    settings = settings_for(robot, port, sonar_port)
    simulated = settings.port is None
    by_sight = bool(settings.spec().cameras)
    if by_sight and film is not None:
        raise InputError(
            "--film is for a robot with a sonar; `robocsl report` has this one's pictures"
        )
    is_in_room = not by_sight and load_scene(settings.spec(), scene).room is not None
    options = RunOptions(
        supervise=supervise, teach=teach, wait=wait, arrival_rate=arrival_rate, minutes=minutes
    )
    with ExitStack() as stack:
        if by_sight:
            options = with_owner(options, locator, teacher, stack, simulated=simulated)
        else:
            options = with_roles(
                options, locator, teacher, stack, simulated=simulated, is_in_room=is_in_room
            )
        choice = PhysicsChoice(physics, physics_model)
        session = open_session(
            settings, scene, state, learner, seed, noise, deadline, choice, record, world, map
        )
        stack.enter_context(closing(session))
        if simulated:
            stack.enter_context(stopping_on_signals(lambda _: None))  # to print the summary
        elif state is None:
            print_state_folder(settings.state_folder)
        if session.is_endless(options) and not (wait or minutes):
            objects = objects or _SIMULATED_OBJECTS
        run_and_print(session, objects, options, as_json=as_json)
        engine = session.physics if isinstance(session, Session) else None
        if film is not None and engine and engine.outcomes.best_to_show:
            from robocsl.sim.physics.film import render

            write_bytes(film, render(engine.outcomes.best_to_show, film.suffix.lower()))


def _require_filmable(film: Path, physics: str) -> None:
    if physics != "mujoco":
        raise InputError("--film shows the physics engine's robot; add --physics mujoco")
    if film.suffix.lower() not in (".gif", ".png"):
        raise InputError(f"--film {film}: end the name with .gif or .png")
    require_writable(film)
