"""Builds a robot on its serial ports or on the simulator."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.errors import InputError
from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.connection import connected, stopping_on_error
from robocsl.robot.drivers.links import Connection, ConnectionFactory
from robocsl.sim.devices.servo_mechanics import MechanicsFactory
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.emulator import SceneEmulator, make_world
from robocsl.skills.scene.manipulator import Manipulator


def simulated_robot(
    spec: RobotSpec, scene: Scene, noise: float, seed: int, objects_met: int = 0
) -> tuple[Manipulator, Bench]:
    """The real driver, talking to an emulated device on a virtual clock."""
    robot, emulator = emulated_manipulator(spec, scene, noise, seed, objects_met)
    return robot, one_object_world(emulator)


def emulated_manipulator(
    spec: RobotSpec,
    scene: Scene,
    noise: float,
    seed: int,
    objects_met: int = 0,
    mechanics: MechanicsFactory | None = None,
) -> tuple[Manipulator, SceneEmulator]:
    """As `simulated_robot`, but it returns the whole emulator, so that faults can be injected."""
    world = make_world(spec, scene, noise, seed, objects_met)
    emulator = SceneEmulator(spec, world, VirtualClock(), mechanics=mechanics)
    robot = Manipulator(emulator.connect(), emulator.clock, spec, scene)
    if isinstance(world, Bench):
        world.on_new_object.append(robot.note_put_back)
    return robot, emulator


def one_object_world(emulator: SceneEmulator) -> Bench:
    if not isinstance(emulator.world, Bench):
        raise InputError("this works on one object at a time; give a scene that has no `room`")
    return emulator.world


def emulated_robot(
    spec: RobotSpec, scene: Scene, noise: float = 1.0, seed: int = 0, objects_met: int = 0
) -> SceneEmulator:
    return SceneEmulator(spec, make_world(spec, scene, noise, seed, objects_met), VirtualClock())


@contextmanager
def real_robot(
    spec: RobotSpec, scene: Scene, port: str, sonar_port: str | None = None
) -> Iterator[Manipulator]:
    """The robot on a serial port, guarded against signals and a crash. Connecting moves nothing."""
    with connected(spec, port, sonar_port) as (hardware, clock):
        robot = Manipulator(hardware, clock, spec, scene)
        with stopping_on_error(robot.limiter):
            if spec.has_sonar:
                robot.limiter.ping()  # finds a dead sonar before anything moves
            yield robot


def serial_connections(port: str, sonar_port: str | None = None) -> ConnectionFactory:
    @contextmanager
    def connect(spec: RobotSpec, needs_sonar: bool) -> Iterator[Connection]:
        with connected(spec, port, sonar_port, needs_sonar) as (hardware, clock):
            yield Connection(spec, hardware, clock)

    return ConnectionFactory(connect)


def emulated_connections(emulator: SceneEmulator) -> ConnectionFactory:
    return ConnectionFactory(
        lambda spec, _: nullcontext(Connection(spec, emulator.connect(spec), emulator.clock))
    )
