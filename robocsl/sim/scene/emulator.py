"""A robot in a scene, with any sensors that its file lists."""

from dataclasses import replace

from robocsl.config.dialect import load_dialect
from robocsl.config.hand import CAMERA, ROBOT
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.errors import InputError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.sensors.registry import with_listed_sensors
from robocsl.robot.interfaces import Hardware, Joints
from robocsl.robot.kinematics.arm import Aim, sonar_joints
from robocsl.robot.sensors import SimulatedSensor
from robocsl.sim.devices.camera import CameraEmulator
from robocsl.sim.devices.console import ConsoleEmulator
from robocsl.sim.devices.console_mechanics import ConsoleMechanics
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.servo_bus import ServoBusEmulator
from robocsl.sim.devices.servo_mechanics import IdealMechanics, MechanicsFactory, RobotServos
from robocsl.sim.emulator import Device, Emulator
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.room import Room


def make_world(
    spec: RobotSpec, scene: Scene, noise: float, seed: int, objects_met: int = 0
) -> Bench | Room:
    if scene.room is None:
        return Bench(spec, scene, noise, seed, objects_met)
    if spec.base is None:
        raise InputError(f"{spec.name} has no base, so it cannot work in a room")
    return Room(spec, scene, scene.room, noise, seed)


class SceneEmulator(Emulator):
    """A robot whose driver comes from another package becomes a console robot of the same shape."""

    world: Bench | Room

    def __init__(
        self,
        spec: RobotSpec,
        world: Bench | Room,
        clock: Clock,
        has_wire_time: bool = False,
        mechanics: MechanicsFactory | None = None,
    ) -> None:
        self._spec = spec = _as_emulated(spec)
        moved_by = mechanics or IdealMechanics

        def new_device(faults: Faults) -> Device:
            if spec.driver == "sts" and spec.servos:
                return ServoBusEmulator(
                    spec,
                    spec.servos,
                    lambda: world.noise,
                    clock,
                    faults,
                    lambda servos: moved_by(_as_parked(servos, world), world),
                )
            body = ConsoleMechanics(spec, world)
            body.joints = _parked(spec, world) or body.joints
            return ConsoleEmulator(load_dialect(spec.dialect), body, clock, faults)

        super().__init__(spec, world, clock, new_device, has_wire_time)
        self.sensors: dict[str, SimulatedSensor] = {}
        """Those of the latest connection, which a test may script."""
        self.cameras = {
            name: CameraEmulator(spec, sensor, world, self._joints, self.faults)
            for name, sensor in spec.sensors.items()
            if sensor.driver == CAMERA
        }

    def connect(self, believed: RobotSpec | None = None) -> Hardware:
        hardware = super().connect(believed and _as_emulated(believed))
        hardware = with_listed_sensors(hardware, self._spec, self.clock, self.cameras.__getitem__)
        self.sensors = {
            name: s if isinstance(s, SimulatedSensor) else SimulatedSensor.of(name, s, self.clock)
            for name, s in hardware.sensors.items()
        }
        return replace(hardware, sensors=self.sensors)

    def close(self) -> None:
        for sensor in self.sensors.values():
            sensor.close()

    def _joints(self) -> Joints:
        device = self.device
        return device.joints if isinstance(device, ServoBusEmulator) else device.body.joints


def _parked(spec: RobotSpec, world: Bench | Room) -> Joints | None:
    """A robot is set down in a room with its arm drawn in, since anything may stand near it."""
    if not isinstance(world, Room) or (raised := spec.sonar.raised) is None:
        return None
    return Joints(*spec.deviations.readings(sonar_joints(spec, Aim(raised.reach, raised.height))))


def _as_parked(servos: RobotServos, world: Bench | Room) -> RobotServos:
    places = zip(
        servos.arm, servos.servo_spec.centres, _parked(servos.spec, world) or (), strict=False
    )
    for servo, centre, angle in places:
        servo.angle = centre + round(angle / TICK)
        servo.advance(0.0)
    return servos


def _as_emulated(spec: RobotSpec) -> RobotSpec:
    """Another package's robot or sonar is replaced by one that has an emulator."""
    driver = "sts" if spec.driver == "sts" else "console"
    sonar = spec.sonar.model_copy(update={"driver": ROBOT}) if spec.has_sonar else spec.sonar
    return spec.model_copy(update={"driver": driver, "sonar": sonar})
