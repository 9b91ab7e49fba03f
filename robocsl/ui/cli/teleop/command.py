"""The `robocsl teleop` command."""

import logging
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from robocsl.errors import InputError, require_unix
from robocsl.ui.cli.options import PortOrSimulatorOption, RobotOption, SceneOption, SonarPortOption
from robocsl.ui.cli.output import print_state_folder

if TYPE_CHECKING:
    from robocsl.config.feed import Feed, FeedLine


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
) -> None:
    """Drive, measure, grasp and teach from the keyboard. Space stops the robot."""
    require_unix("`robocsl teleop`")
    from robocsl.config.feed import Feed
    from robocsl.config.scene import load_scene
    from robocsl.config.settings import Settings
    from robocsl.control.locators import FeedLocator
    from robocsl.control.teleop.actions import Teleop
    from robocsl.perception.sightings import Locator
    from robocsl.robot.drivers.connection import stopping_on_error
    from robocsl.runtime import assembly
    from robocsl.skills.scene.manipulator import Manipulator
    from robocsl.storage.journal import Journal
    from robocsl.ui.cli.teleop.keys import KeyLoop
    from robocsl.ui.cli.teleop.terminal import full_screen, require_terminal

    settings = Settings(robot, port, sonar_port)
    spec = settings.spec()
    scene_spec = load_scene(spec, scene)
    require_terminal()
    with ExitStack() as stack:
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
            if state is None:
                state = settings.state_folder
                print_state_folder(state)
        is_simulated = settings.port is None
        journal = partial(Journal, state, spec.name, simulated=is_simulated) if state else None
        teleop = Teleop(manipulator, settings.calibration_store, journal)
        terminal = stack.enter_context(full_screen())
        keys = KeyLoop(teleop, terminal, settings.calibration_store.owner, object_locator)
        logging.getLogger().addHandler(keys)
        stack.callback(logging.getLogger().removeHandler, keys)
        keys.run()


def _fresh_line(feed: "Feed") -> "FeedLine | None":
    feed.note_rest()  # the operator may have driven anywhere since the last line
    return feed.advance_to_fresh()
