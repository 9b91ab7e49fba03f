"""The lines of a recording's files. Units are metres, radians and seconds."""

import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, TypeAdapter, model_validator

from robocsl.config.cameras import CameraMount
from robocsl.config.robot import RobotSpec
from robocsl.io.documents import Schema

_Pair = tuple[FiniteFloat, FiniteFloat]
_Triple = tuple[FiniteFloat, FiniteFloat, FiniteFloat]
_Angles = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
_Seconds = Annotated[float, Field(ge=0, lt=1 << 31)]
MOST_CELLS = 4000


class Shot(Schema):
    """A camera's frame, with its calibration at the time. Sizes are those of the kept picture."""

    camera: Literal["front", "wrist"]
    image: str = Field(pattern=r"^\d+-\d+$")
    size: tuple[int, int]
    focal_length: FiniteFloat
    centre: _Pair
    distortion: _Pair
    mount: CameraMount


class Occupancy(Schema):
    """A grid in ROS's order and values: rows along x, of 0 free, 100 occupied and -1 unknown."""

    origin: _Pair
    resolution: float = Field(gt=0, le=1)
    width: int = Field(gt=0, le=MOST_CELLS)
    height: int = Field(gt=0, le=MOST_CELLS)
    packed: str
    """A signed byte for each cell, through zlib and then base64."""

    @classmethod
    def of(cls, cells: NDArray[np.int8], origin: tuple[float, float], resolution: float) -> Self:
        (height, width), packed = cells.shape, b64encode(zlib.compress(cells.tobytes())).decode()
        return cls(origin=origin, resolution=resolution, width=width, height=height, packed=packed)

    def cells(self) -> bytes:
        return zlib.decompressobj().decompress(b64decode(self.packed), self.width * self.height)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        with suppress(zlib.error):
            if len(self.cells()) == self.width * self.height:
                return self
        raise ValueError("the cells are damaged")


Entry = (
    tuple[_Seconds, Literal["ping"], FiniteFloat | None]
    | tuple[_Seconds, Literal["move", "joints"], _Angles]
    | tuple[_Seconds, Literal["done", "stop", "home"], None]
    | tuple[_Seconds, Literal["turn", "drive", "jaw"], FiniteFloat]
    | tuple[_Seconds, Literal["slide"], _Pair]
    | tuple[_Seconds, Literal["pose", "odometry"], _Triple]
    | tuple[_Seconds, Literal["state"], str]
    | tuple[_Seconds, Literal["journalled", "finished"], int]
    | tuple[_Seconds, Literal["frame"], Shot]
    | tuple[_Seconds, Literal["grid"], Occupancy]
    | tuple[_Seconds, Literal["marks"], tuple[tuple[FiniteFloat, FiniteFloat, str], ...]]
)
"""A line after the header: the seconds since `Header.began`, a name and a value."""
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(union_mode="left_to_right")])


class Geometry(Schema):
    """What is needed to place the robot's links, so that an export needs no robot file."""

    base_radius: float | None
    torso_ahead: float
    shoulder_ahead: float
    shoulder_height: float
    upper_arm: float
    forearm: float
    hand: float
    """From the wrist's pitch axis to the fingertips."""
    zeros: _Angles
    signs: _Angles
    """A link's angle from the link before it is its joint's zero, plus sign times reading."""
    sonar_position: _Triple
    sonar_pitch: float
    sonar_yaw: float
    half_angle: float
    min_range: float
    max_range: float

    @classmethod
    def of(cls, spec: RobotSpec) -> Self:
        arm, sonar = spec.arm, spec.sonar
        return cls.model_validate(
            {
                "base_radius": spec.base.radius if spec.base else None,
                "torso_ahead": arm.torso_ahead,
                "shoulder_ahead": arm.shoulder_ahead,
                "shoulder_height": arm.shoulder_height,
                "upper_arm": arm.upper_arm,
                "forearm": arm.forearm,
                "hand": spec.gripper.tip,
                "zeros": [joint.zero for joint in arm.joints],
                "signs": [-1 if joint.reversed else 1 for joint in arm.joints],
                "sonar_position": (sonar.pose.ahead, sonar.pose.left, sonar.pose.up),
                "sonar_pitch": sonar.pose.pitch + spec.deviations.sonar_tilt,
                "sonar_yaw": sonar.pose.yaw,
                "half_angle": sonar.half_angle,
                "min_range": sonar.min_range,
                "max_range": sonar.max_range,
            }
        )


class Scenery(Schema):
    """What the robot was told of its surroundings."""

    object_radius: float
    bins: dict[str, tuple[float, float, float, float]] = {}
    """The x, y, radius and height of each."""
    room: _Pair | None = None
    """Its length and width."""


class Header(Schema):
    """The first line of each file, besides its format and version."""

    began: Annotated[float, Field(ge=0)]
    """The Unix time at which the robot was connected. All files of one connection share it."""
    last_number: int
    """That of the journal's last object, when the file was begun."""
    geometry: Geometry
    scenery: Scenery
