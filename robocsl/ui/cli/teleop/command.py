"""The `robocsl teleop` command."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from robocsl.errors import InputError, require_unix
from robocsl.ui.cli.options import (
    PortOrSimulatorOption,
    RobotOption,
    SceneOption,
    SonarPortOption,
    WorldOption,
)
from robocsl.ui.cli.output import print_state_folder

if TYPE_CHECKING:
    from robocsl.config.feed import Feed, FeedLine
    from robocsl.config.settings import Settings
    from robocsl.mission.demonstration import Demonstration
    from robocsl.robot.clock import Clock
    from robocsl.robot.limiter import SafetyLimiter
    from robocsl.runtime.sight_session import SightSession
    from robocsl.ui.cli.teleop.console import Console
    from robocsl.ui.cli.teleop.terminal import Terminal

NewLoop = Callable[["Terminal", str], "Console"]


def command(
    robot: RobotOption = None,
    port: PortOrSimulatorOption = None,
    sonar_port: SonarPortOption = None,
    scene: SceneOption = None,
    locator: Annotated[
        Path | None,
        Option(
            metavar="FEED",
            help="A file or pipe of object positions, as JSON lines. By default, you type them.",
        ),
    ] = None,
    state: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save examples in this folder. A real robot has a default one."),
    ] = None,
    world: WorldOption = None,
    leader: Annotated[
        str | None, Option(metavar="PORT", help="Follow the SO-100 or SO-101 leader arm here.")
    ] = None,
    gamepad: Annotated[bool, Option("--gamepad", help="Drive with a gamepad too.")] = False,
) -> None:
    """Drive, grasp and teach with the keys, a gamepad or a leader arm. Space stops the robot."""
    require_unix("`robocsl teleop`")
    from robocsl.config.settings import Settings
    from robocsl.ui.cli.teleop.terminal import full_screen, require_terminal

    settings = Settings(robot, port, sonar_port)
    spec = settings.spec()
    is_live = bool(leader or gamepad or spec.cameras)
    if is_live and (scene or locator):
        raise InputError("--scene and --locator do not go with cameras, --leader or --gamepad")
    if world is not None and not spec.cameras:
        raise InputError(f"{spec.name} has no cameras to see a world by; use lekiwi-stock")
    if is_live and spec.servos is None:
        raise InputError(f"--leader and --gamepad need a LeKiwi or an SO-101, not {spec.name}")
    require_terminal()
    if state is None and settings.port is not None:
        state = settings.state_folder
        print_state_folder(state)
    with ExitStack() as stack:
        if is_live:
            new_loop = _live(stack, settings, state, world, leader, gamepad)
        else:
            new_loop = _in_steps(stack, settings, state, scene, locator)
        loop = new_loop(stack.enter_context(full_screen()), settings.calibration_store.owner)
        logging.getLogger().addHandler(loop)
        stack.callback(logging.getLogger().removeHandler, loop)
        loop.run()


def _live(
    stack: ExitStack,
    settings: "Settings",
    state: Path | None,
    world: str | None,
    leader: str | None,
    has_gamepad: bool,
) -> NewLoop:
    from robocsl.config.scene import load_scene
    from robocsl.mission.teleop.live import LiveControl
    from robocsl.robot.drivers.connection import stopping_on_error
    from robocsl.robot.drivers.gamepad import Gamepad
    from robocsl.robot.drivers.leader import open_leader
    from robocsl.runtime import assembly
    from robocsl.ui.cli.teleop.live import LiveLoop

    if leader and settings.port and Path(leader).resolve() == Path(settings.port).resolve():
        raise InputError("--leader is the robot's own port; `robocsl ports` lists the others")
    arm = stack.enter_context(open_leader(leader)) if leader else None
    gamepad = stack.enter_context(closing(Gamepad())) if has_gamepad else None
    spec, lesson = settings.spec(), None
    if spec.cameras:
        limiter, clock, lesson = _by_sight(stack, settings, state, world)
    else:
        connections = (
            assembly.serial_connections(settings.port)
            if settings.port
            else assembly.emulated_connections(assembly.emulated_robot(spec, load_scene(spec)))
        )
        connection = stack.enter_context(connections.connect(spec, False))
        limiter, clock = connection.limiter, connection.clock
    stack.enter_context(stopping_on_error(limiter))
    stack.callback(limiter.stop, "teleop has ended")
    return partial(
        LiveLoop, LiveControl(spec, limiter, clock), leader=arm, gamepad=gamepad, lesson=lesson
    )


def _by_sight(
    stack: ExitStack, settings: "Settings", state: Path | None, world: str | None
) -> tuple["SafetyLimiter", "Clock", "Demonstration | None"]:
    from robocsl.decide.learners.registry import DEFAULT_LEARNER
    from robocsl.runtime.client import open_session
    from robocsl.sim.physics_choice import PhysicsChoice

    opened = open_session(
        settings,
        None,
        state,
        DEFAULT_LEARNER,
        0,
        1.0,
        None,
        PhysicsChoice("builtin", None),
        True,
        world,
    )
    session = cast("SightSession", stack.enter_context(closing(opened)))
    from robocsl.mission.demonstration import Demonstration  # now that its extras are known
    from robocsl.storage.pictures import PictureStore

    journal, task = session.journal, session.training.task
    learner = journal.learner or DEFAULT_LEARNER
    lesson = Demonstration(session.skills, journal, task, PictureStore(state), learner)
    return session.limiter, session.robot.clock, lesson if state else None


def _in_steps(
    stack: ExitStack,
    settings: "Settings",
    state: Path | None,
    scene: Path | None,
    locator: Path | None,
) -> NewLoop:
    from robocsl.config.feed import Feed
    from robocsl.config.scene import load_scene
    from robocsl.mission.scene.locators import FeedLocator
    from robocsl.mission.teleop.actions import Teleop
    from robocsl.perception.sightings import Locator
    from robocsl.robot.drivers.connection import stopping_on_error
    from robocsl.runtime import assembly
    from robocsl.skills.scene.manipulator import Manipulator
    from robocsl.storage.journal import Journal
    from robocsl.ui.cli.teleop.keys import KeyLoop

    spec = settings.spec()
    scene_spec = load_scene(spec, scene)
    object_locator: Locator | None
    if settings.port is None:
        if locator is not None:
            raise InputError("the simulator places its own objects; leave out --locator")
        emulator = assembly.emulated_robot(spec, scene_spec)
        manipulator = Manipulator(emulator.connect(), emulator.clock, spec, scene_spec)
        object_locator = assembly.one_object_world(emulator)
        stack.enter_context(stopping_on_error(manipulator.limiter))
    else:
        feed = stack.enter_context(closing(Feed(locator))) if locator else None
        object_locator = FeedLocator(partial(_fresh_line, feed)) if feed else None
        ports = settings.port, settings.sonar_port
        manipulator = stack.enter_context(assembly.real_robot(spec, scene_spec, *ports))
    journal = partial(Journal, state, spec.name, simulated=settings.port is None) if state else None
    teleop = Teleop(manipulator, settings.calibration_store, journal)
    return partial(KeyLoop, teleop, locator=object_locator)


def _fresh_line(feed: "Feed") -> "FeedLine | None":
    feed.note_rest()  # the operator may have driven anywhere since the last line
    return feed.advance_to_fresh()
