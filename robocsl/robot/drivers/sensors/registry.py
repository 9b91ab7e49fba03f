"""Finds each sensor's driver: the built-in camera, or a package's entry point."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path

from robocsl.config.hand import CAMERA, NONE, ROBOT, SONAR, SensorSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.site import is_pseudo_terminal
from robocsl.errors import HardwareError, InputError, MeasurementError
from robocsl.robot.clock import Clock
from robocsl.robot.drivers.plugins import load_plugin
from robocsl.robot.drivers.sensors.camera import Camera, is_device, open_source
from robocsl.robot.drivers.sensors.served import ServedFrames, socket_beside
from robocsl.robot.interfaces import Hardware, Sensor, SonarError
from robocsl.robot.sensors import ListedSensor, SimulatedSensor

_ENTRY_POINT_GROUP = "robocsl.sensors"

EmulatedFrames = Callable[[str], Sensor]
"""Given a camera's name, returns the emulator's source of its frames."""


def listed_sensors(spec: RobotSpec) -> dict[str, SensorSpec]:
    """Return the sensors that have drivers of their own. The sonar may be one."""
    sonar = spec.sonar
    if sonar.driver in (ROBOT, NONE):
        return spec.sensors
    described = SensorSpec(driver=sonar.driver, options=sonar.options, duration=sonar.ping_time)
    return {SONAR: described} | spec.sensors


def with_listed_sensors(
    hardware: Hardware, spec: RobotSpec, clock: Clock, emulated: EmulatedFrames | None = None
) -> Hardware:
    """Add the robot file's sensors to those of the back end. None is opened yet."""
    wrap = ListedSensor if emulated is None else SimulatedSensor
    listed = {
        name: wrap(name, partial(open_driver, name, sensor, emulated), sensor.duration, clock)
        for name, sensor in spec.sensors.items()
    }
    return replace(hardware, sensors={**hardware.sensors, **listed})


def with_listed_sonar(hardware: Hardware, spec: RobotSpec, clock: Clock) -> Hardware:
    """Remove the back end's sonar or replace it, if the robot file says so."""
    sonar = spec.sonar
    if sonar.driver in (ROBOT, NONE):
        return hardware if spec.has_sonar else replace(hardware, sonar=None)
    described = listed_sensors(spec)[SONAR]
    sensor = ListedSensor(SONAR, partial(open_driver, SONAR, described), sonar.ping_time, clock)
    sensors = {**hardware.sensors, SONAR: sensor}
    return replace(hardware, sonar=_RangeSensor(sensor, sonar.max_range), sensors=sensors)


def close_sensors(hardware: Hardware) -> None:
    for sensor in hardware.sensors.values():
        if isinstance(sensor, ListedSensor):
            sensor.close()


def served_camera(url: str) -> EmulatedFrames | None:
    """Return the frames of `robocsl emulate`, if this port is one of its own."""
    if is_pseudo_terminal(url) and (path := socket_beside(Path(url))).is_socket():
        return partial(ServedFrames, path)
    return None


def open_driver(name: str, spec: SensorSpec, emulated: EmulatedFrames | None = None) -> Sensor:
    """An emulator stands in for a camera device, but not for files or for another package."""
    if spec.driver != CAMERA:
        try:
            sensor: Sensor = load_plugin(_ENTRY_POINT_GROUP, spec.driver, spec, [CAMERA])
        except InputError as error:
            if isinstance(error.__cause__, OSError):  # its device is missing or busy
                raise HardwareError(str(error.__cause__)) from error
            raise
        return sensor
    if emulated is not None and (spec.source is None or is_device(spec.source)):
        return Camera(emulated(name))
    if spec.source is None:
        raise InputError(
            "the camera has no `source`; in the site file's `changes`, give its device, as in "
            f"`sensors: {{{name}: {{source: /dev/video0}}}}`"
        )
    return Camera(open_source(spec.source))


@dataclass(frozen=True)
class _RangeSensor:
    """Another package's sensor in the sonar's place."""

    sensor: Sensor
    max_range: float

    def ping(self) -> float | None:
        try:
            distance = self.sensor.read()
        except MeasurementError as error:
            raise SonarError(str(error)) from None
        if distance is None:
            return None
        if not isinstance(distance, Real) or not 0 < float(distance) <= math.inf:
            raise SonarError(f"the sonar's driver gave {distance!r:.40}, and not metres or None")
        return float(distance) if float(distance) <= self.max_range else None
