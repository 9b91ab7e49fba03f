"""A robot's description: its dimensions, limits and speeds."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from robocsl.files.documents import Schema, validate
from robocsl.files.presets import Document, find, read_layers
from robocsl.files.units import DEGREE, Angle, Length, Offset, Seconds, Speed, TurnSpeed


class BaseSpec(Schema):
    radius: Length
    speed: Speed
    turn_speed: TurnSpeed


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

    @property
    def joints(self) -> tuple[JointSpec, ...]:
        return self.torso, self.arm, self.elbow, self.pitch, self.roll


class GripperSpec(Schema):
    opening: Length
    speed: Speed
    palm: Length
    """From the wrist's pitch axis, along the hand."""
    palm_width: Length
    finger_length: Length
    finger_width: Length
    finger_thickness: Length

    @property
    def tip(self) -> float:
        return self.palm + self.finger_length


class SonarSpec(Schema):
    mount: Length
    """From the wrist's pitch axis, along the hand."""
    rest_reach: Length
    """Where the sonar waits between procedures, looking level: this far from the torso's axis."""
    rest_height: Length
    draw_back: Offset = 0.0
    """How far it is drawn back from rest to centre on an object that is near enough to grasp."""
    min_range: Length
    max_range: Length
    step: Length
    accuracy: Length | None = None
    """How far a range may be out, if that is more than a step."""
    half_angle: Angle = Field(gt=0, le=45 * DEGREE)
    glancing_limit: Angle = Field(gt=0, le=90 * DEGREE)
    ping_time: Seconds

    @property
    def tolerance(self) -> float:
        return self.accuracy or self.step


class RobotSpec(Schema):
    name: str
    dialect: str
    scene: str
    """The scene that suits this robot's size, and that other scenes extend."""
    settle_time: Seconds
    """Added to every motion."""
    motion_spread: float = Field(ge=0, le=1)
    """The standard deviation that is expected of a motion's duration, as a share of it."""
    base: BaseSpec
    arm: ArmSpec
    gripper: GripperSpec
    sonar: SonarSpec


def load_robot(name: str | Path = "hero2000") -> RobotSpec:
    """A preset by name, or a file."""
    path = find("robot", str(name))
    return validate(read_layers("robot", path, _anchor), RobotSpec, str(path))


def _anchor(document: Document, folder: Path) -> None:
    for kind in ("dialect", "scene"):
        if isinstance(document.get(kind), str):
            document[kind] = str(find(kind, document[kind], folder))
