"""The schema of a robot file: dimensions, limits and speeds, in metres, radians and seconds."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from robocsl.config.cameras import FRONT, WRIST, CameraSpec
from robocsl.config.hand import (
    NONE,
    SONAR,
    GripperSpec,
    Link,
    LinkBox,
    SensorSpec,
    SonarSpec,
    expand_mount,
)
from robocsl.config.presets import Document, find, read_layers
from robocsl.config.units import DEGREE, Angle, Length, Offset, Pause, Speed, TurnSpeed
from robocsl.errors import InputError
from robocsl.io.documents import Schema, validate

ServoId = Annotated[int, Field(ge=0, le=252)]
Ticks = Annotated[int, Field(ge=0, le=4095)]
HomingOffset = Annotated[int, Field(ge=-2047, le=2047)]
Scale = Annotated[float, Field(ge=0.5, le=2)]
DurationScale = Annotated[float, Field(ge=0.05, le=20)]

_REST_HEIGHT = 0.1
_UNUSED_BEAM = {"min_range": 0.01, "max_range": 1, "step": 0.01, "ping_time": 0}
_UNUSED_BEAM |= {"half_angle": 12 * DEGREE, "glancing_limit": 22 * DEGREE}
"""Fills in the sonar's section for a robot that has none."""


class BaseSpec(Schema):
    radius: Length
    speed: Speed
    turn_speed: TurnSpeed
    height: Length | None = None
    """Of the deck that the arm stands on. If it is given, the arm is kept clear of the base."""


class JointSpec(Schema):
    min: Angle
    max: Angle
    speed: TurnSpeed
    zero: Angle = 0.0
    """Where the link points, from the line of the link before it, when the joint reads zero."""
    reversed: bool = False
    """Whether a rising reading turns the link down or clockwise."""

    @model_validator(mode="after")
    def _has_travel(self) -> Self:
        if self.min >= self.max:
            raise ValueError("`min` must be below `max`")
        return self

    @property
    def middle(self) -> float:
        return (self.min + self.max) / 2

    def allows(self, angle: float, slack: float) -> bool:
        return self.min - slack <= angle <= self.max + slack

    def clamp(self, angle: float) -> float:
        return min(max(angle, self.min), self.max)


class ArmSpec(Schema):
    torso_ahead: Offset = 0.0
    """From the base's centre to the torso's upright axis."""
    shoulder_ahead: Offset
    """From the torso's axis."""
    shoulder_height: Length
    upper_arm: Length
    forearm: Length
    torso: JointSpec
    arm: JointSpec
    elbow: JointSpec
    pitch: JointSpec
    roll: JointSpec
    stowed: tuple[Angle, Angle, Angle, Angle, Angle] | None = None
    """The joints' angles when the arm is folded, and safe to switch off."""
    sags: bool = False
    """Whether a joint may rest away from its goal. If so, it is corrected and read at each ping."""
    loaded_pace: float = Field(1.0, ge=0.1, le=1)
    """The share of their speeds at which the joints move while the jaw is closed on something."""
    floor_touch: Offset = Field(0.0, ge=0, le=0.01)
    """How far below the floor the hand's boxes may be sent. The joints' give takes that up."""
    shapes: dict[Link, tuple[LinkBox, ...]] = Field(default_factory=dict)
    """The bulk of each link. Without any, the links are lines, checked against the floor only."""

    @property
    def joints(self) -> tuple[JointSpec, ...]:
        return self.torso, self.arm, self.elbow, self.pitch, self.roll


class WheelsSpec(Schema):
    ids: tuple[ServoId, ServoId, ServoId]
    angles: tuple[Angle, Angle, Angle]
    """The way that each wheel drives the base when it turns forward, from straight ahead."""
    radius: Length
    from_centre: Length
    top_speed: int = Field(gt=0, lt=1 << 15)
    """In ticks a second."""

    @model_validator(mode="after")
    def _point_three_ways(self) -> Self:
        if len({round(angle / DEGREE) % 360 for angle in self.angles}) < 3:
            raise ValueError("give three different `angles`")
        return self


class ServosSpec(Schema):
    baud: int = Field(gt=0, le=10_000_000)
    volts: float = Field(gt=0, le=25)
    """What the supply should give."""
    arm: tuple[ServoId, ServoId, ServoId, ServoId, ServoId]
    centres: tuple[Ticks, Ticks, Ticks, Ticks, Ticks]
    """What each joint's servo reads when the joint is at zero."""
    jaw: ServoId
    jaw_closed: Ticks
    jaw_open: Ticks
    """At `gripper.opening`. For a hinged jaw, it only tells which way the jaw opens."""
    jaw_torque: float = Field(gt=0.1, lt=0.8)
    """A share of full torque. At 0.8 the servo's overload protection would drop the object."""
    jaw_follow: int = Field(0, ge=0, le=1000)
    """Ticks by which the jaw goes on closing, at `jaw_torque`, if what it holds shifts."""
    wheels: WheelsSpec | None = None
    homing_offsets: tuple[HomingOffset, ...] | None = Field(None, min_length=6, max_length=6)
    """What the joints' and the jaw's servos held when `centres` was measured."""
    ranges: tuple[tuple[Ticks, Ticks], ...] | None = Field(None, min_length=6, max_length=6)
    """The ticks at each end of LeRobot's scale for those servos. Its host needs them."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = [*self.arm, self.jaw, *(self.wheels.ids if self.wheels else ())]
        if len(set(ids)) < len(ids):
            raise ValueError("a servo's ID is repeated; give each its own")
        if self.jaw_closed == self.jaw_open:
            raise ValueError("`jaw_closed` and `jaw_open` must differ")
        return self


class Deviations(Schema):
    """How one robot differs from its design. Drivers correct for it; the simulator adds it."""

    joint_offsets: tuple[Angle, Angle, Angle, Angle, Angle] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """Each joint's true angle when it reads zero."""
    joints_flipped: tuple[bool, bool, bool, bool, bool] = (False, False, False, False, False)
    sonar_scale: Scale = 1.0
    sonar_offset: Offset = 0.0
    """The sonar reads the true range times its scale, plus this."""
    sonar_tilt: Angle = 0.0
    """How far it points above the hand's axis."""
    drive_scale: Scale = 1.0
    turn_scale: Scale = 1.0
    """How far the base goes, over how far it is told to."""

    def true_angles(self, readings: Iterable[float]) -> list[float]:
        joints = zip(readings, self.joint_offsets, self.joints_flipped, strict=True)
        return [offset - read if flipped else offset + read for read, offset, flipped in joints]

    def readings(self, angles: Iterable[float]) -> list[float]:
        joints = zip(angles, self.joint_offsets, self.joints_flipped, strict=True)
        return [offset - angle if flipped else angle - offset for angle, offset, flipped in joints]


class DurationScales(Schema):
    """Measured durations divided by those that the speeds imply. They affect costs, not motion."""

    drive: DurationScale = 1.0
    turn: DurationScale = 1.0
    centring: DurationScale = 1.0
    procedures: dict[str, DurationScale] = Field(default_factory=dict)


class RobotSpec(Schema):
    name: str
    """Never inherited, since it names the folders of this robot's journal and calibration."""
    driver: str = "console"
    """`console`, `sts`, or one that another package offers."""
    dialect: str = "plain"
    servos: ServosSpec | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    """Passed to a driver from another package."""
    scene: str
    """The scene that suits this robot's size, and that other scenes extend."""
    settle_time: Pause
    """Added to every motion."""
    motion_spread: float = Field(ge=0, le=1)
    """The standard deviation that is expected of a motion's duration, as a share of it."""
    base: BaseSpec | None = None
    arm: ArmSpec
    gripper: GripperSpec
    sonar: SonarSpec = Field(default_factory=lambda: {"driver": NONE}, validate_default=True)
    """A file lists it under `sensors`. It is kept apart because the arm's poses refer to it."""
    sensors: dict[str, SensorSpec] = Field(default_factory=dict, max_length=20)
    cameras: dict[str, CameraSpec] = Field(default_factory=dict)
    """With `front` and `wrist`, the robot finds, recognises and grasps things by sight."""
    deviations: Deviations = Deviations()
    paces: DurationScales = DurationScales()

    @property
    def has_sonar(self) -> bool:
        return self.sonar.driver != NONE

    def require_sonar(self, purpose: str) -> None:
        if not self.has_sonar:
            raise InputError(f"{purpose} needs a sonar, and {self.name} has none")

    @field_validator("sonar", mode="before")
    @classmethod
    def _rests_without_a_sonar(cls, sonar: Any, info: ValidationInfo) -> Any:
        """Unless the file says otherwise, the palm rests low and ahead, with the elbow bent."""
        arm, gripper = info.data.get("arm"), info.data.get("gripper")
        if not (arm and gripper and isinstance(sonar, dict) and sonar.get("driver") == NONE):
            return sonar
        length = arm.upper_arm + arm.forearm
        drop = max(min(arm.shoulder_height - _REST_HEIGHT, length / 2), 0)
        reach = arm.shoulder_ahead + math.sqrt((0.7 * length) ** 2 - drop**2) + gripper.palm
        rest = {"rest_reach": reach, "rest_height": arm.shoulder_height - drop}
        return _UNUSED_BEAM | rest | {"pose": {"ahead": gripper.palm}} | sonar

    @field_validator("sensors", mode="before")
    @classmethod
    def _without_removed_sensors(cls, sensors: Any) -> Any:
        if not isinstance(sensors, dict):
            return {} if sensors is None else sensors
        return {name: sensor for name, sensor in sensors.items() if sensor is not None}

    @field_validator("cameras")
    @classmethod
    def _has_both_cameras(cls, cameras: dict[str, CameraSpec]) -> dict[str, CameraSpec]:
        links = {name: camera.mount.link for name, camera in cameras.items()}
        if links and links != {FRONT: "base", WRIST: "hand"}:
            raise ValueError(f"give two: `{FRONT}` on the base, and `{WRIST}` on the hand")
        return cameras

    @field_validator("name")
    @classmethod
    def _can_name_a_folder(cls, name: str) -> str:
        if not name.isprintable() or len(name.encode()) > 80:
            raise ValueError("give plain text, of 80 bytes at most")
        return name

    @model_validator(mode="after")
    def _suits_its_servos(self) -> Self:
        if self.driver != "sts":
            return self
        if self.servos is None or (self.base and not self.servos.wheels):
            raise ValueError("the `sts` driver needs `servos`, with `wheels` if there is a `base`")
        lows = self.deviations.readings(joint.min for joint in self.arm.joints)
        highs = self.deviations.readings(joint.max for joint in self.arm.joints)
        for centre, *ends in zip(self.servos.centres, lows, highs, strict=True):
            if not all(0 <= centre + end / math.tau * 4096 < 4096 for end in ends):
                raise ValueError(
                    f"servos.centres: from {centre}, a joint's range would cross the encoder's "
                    "end; set the servo's homing offset so that mid-travel reads about 2048"
                )
        return self


def load_robot(name: str | Path = "hero2000") -> RobotSpec:
    """A preset by name, or a file."""
    return validate(read_robot(name), RobotSpec, str(find("robot", str(name))))


def read_robot(name: str | Path) -> Document:
    """The robot file's keys as they are written, merged with those that it inherits."""
    return read_layers("robot", find("robot", str(name)), _prepare_layer)


def _prepare_layer(document: Document, folder: Path) -> None:
    if not document.get("name"):
        raise InputError(
            "name: this key is missing; give each robot its own, as its examples and its "
            "calibration are kept under it"
        )
    normalise_layer(document, folder)


def normalise_layer(document: Document, folder: Path) -> None:
    """Expand one file's short forms, and resolve its paths against its folder."""
    _separate_sonar(document)
    expand_mount(document.get(SONAR))
    sensors = document.get("sensors")
    for sensor in sensors.values() if isinstance(sensors, dict) else ():
        source = sensor.get("source") if isinstance(sensor, dict) else None
        if isinstance(source, str) and not source.isdecimal():  # a number names a device
            sensor["source"] = str(folder / source)
    for kind in ("dialect", "scene"):
        if isinstance(document.get(kind), str):
            document[kind] = str(find(kind, document[kind], folder))


def _separate_sonar(document: Document) -> None:
    """Move `sensors.sonar` to `sonar`, where release 1 and the calibration put it."""
    sensors, replaced = document.get("sensors", {}), document.get("replace")
    if isinstance(sensors, dict) and SONAR in sensors:
        if SONAR in document:
            raise InputError("the sonar is described twice; keep only `sensors.sonar`")
        document[SONAR] = sensors.pop(SONAR)
    elif sensors is None or "sensors" in (replaced if isinstance(replaced, list) else [replaced]):
        document.setdefault(SONAR, None)
    if document.get(SONAR, {}) is None:  # the inherited resting pose still suits the scenes
        document[SONAR] = {"driver": NONE}
