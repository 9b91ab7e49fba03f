"""The part of a robot file that describes the cameras by which the robot finds its way."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from robocsl.config.units import DEGREE, Angle, Offset, Pause
from robocsl.io.documents import Schema

FRONT, WRIST = "front", "wrist"

_Pixels = Annotated[int, Field(ge=120, le=1920)]


class CameraMount(Schema):
    """Where the lens is, and how it is turned from looking along the link's x axis.

    The base's frame starts on the floor under its centre. The hand's starts at the wrist's pitch
    axis, and rolls with the hand.
    """

    link: Literal["base", "hand"]
    ahead: Offset = 0.0
    left: Offset = 0.0
    up: Offset = 0.0
    pitch: Angle = 0.0
    """Positive is up."""
    yaw: Angle = 0.0
    roll: Angle = 0.0


class LensSpec(Schema):
    """A calibration in OpenCV's terms, in pixels of the upright picture."""

    focal_length: float = Field(gt=50, lt=10_000)
    centre: tuple[float, float]
    distortion: tuple[float, float] = (0.0, 0.0)
    """The radial coefficients k1 and k2."""


class CameraSpec(Schema):
    source: str
    """The device."""
    size: tuple[_Pixels, _Pixels] = (640, 480)
    """The width and height that the device gives, before `rotation`."""
    rotation: Angle = 0.0
    """The clockwise turn that puts its pictures upright."""
    delay: Pause = 0.1
    """From an exposure to its arrival."""
    mount: CameraMount
    field_of_view: Angle = Field(65 * DEGREE, ge=20 * DEGREE, le=130 * DEGREE)
    """Across the device's width. It is the first guess, if there is no `lens`."""
    lens: LensSpec | None = None
    board_error: float | None = Field(None, ge=0)
    """In pixels, if the lens and the mount come from a calibration against the printed board."""

    @model_validator(mode="after")
    def _turns_by_quarters(self) -> Self:
        if round(self.rotation / DEGREE) % 90:
            raise ValueError("`rotation` must be 0, 90, 180 or 270 deg")
        return self

    @property
    def quarter_turns(self) -> int:
        return round(self.rotation / (90 * DEGREE)) % 4

    @property
    def upright_size(self) -> tuple[int, int]:
        width, height = self.size
        return (height, width) if self.quarter_turns % 2 else (width, height)


def is_board_calibrated(cameras: Mapping[str, CameraSpec]) -> bool:
    return bool(cameras) and all(each.board_error is not None for each in cameras.values())
