"""Puts the parts together: the only place where the robot and the simulator meet."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from robocsl.control.controller import Controller, Record
from robocsl.core.loop import Learner
from robocsl.files.dialect import load_dialect
from robocsl.files.journal import Journal
from robocsl.files.robot import RobotSpec, load_robot
from robocsl.files.scene import Scene, load_scene
from robocsl.hal import console
from robocsl.hal.clock import RealClock, VirtualClock
from robocsl.hal.port import SerialPort
from robocsl.robot.robot import Robot
from robocsl.sim.body import Body
from robocsl.sim.console import ConsoleEmulator, InProcessPort
from robocsl.sim.world import World


def simulate(
    learner: Learner,
    objects: int,
    *,
    robot: RobotSpec | None = None,
    scene: Scene | None = None,
    noise: float = 1.0,
    seed: int = 0,
) -> Iterator[Record]:
    """Let a learner meet objects on a simulated robot: by default, the HERO in its scene."""
    spec = robot or load_robot()
    controller = simulated_controller(learner, spec, scene or load_scene(spec), noise, seed)
    for _ in range(objects):
        record = controller.handle_next()
        assert record is not None, "a simulated world never runs out"
        yield record


def simulated_controller(
    learner: Learner,
    spec: RobotSpec,
    scene: Scene,
    noise: float,
    seed: int,
    journal: Journal | None = None,
) -> Controller:
    """With a journal, the world carries on from the objects that are in it."""
    met = len(journal.examples) if journal else 0
    robot, world = simulated_robot(spec, scene, noise, seed, met)
    return Controller(robot, learner, locator=world, teacher=world, journal=journal)


def simulated_robot(
    spec: RobotSpec, scene: Scene, noise: float, seed: int, objects_met: int = 0
) -> tuple[Robot, World]:
    """The real driver, talking to an emulated device on a virtual clock."""
    clock, dialect = VirtualClock(), load_dialect(spec.dialect)
    world = World(spec, scene, noise, seed, objects_met)
    port = InProcessPort(ConsoleEmulator(dialect, Body(spec, world, clock)).receive, clock)
    hardware = console.connect(port, dialect, spec, clock)
    return Robot(hardware, clock, spec, scene, is_put_back=True), world


@contextmanager
def real_robot(spec: RobotSpec, scene: Scene, url: str) -> Iterator[Robot]:
    """The robot on a serial port. Connecting moves nothing."""
    clock, dialect = RealClock(), load_dialect(spec.dialect)
    with closing(SerialPort(url, dialect.baud)) as port:
        yield Robot(console.connect(port, dialect, spec, clock), clock, spec, scene)
