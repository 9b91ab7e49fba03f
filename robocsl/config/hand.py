"""The parts of a robot file that describe the hand, the sensors, and the bulk of each link.

The hand's frame starts at the wrist's pitch axis, with x along the hand, y to its left and z up.
"""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from robocsl.config.units import DEGREE, Angle, Length, Offset, Pause, Speed
from robocsl.errors import InputError
from robocsl.io.documents import Schema

Link = Literal["base", "torso", "upper_arm", "forearm", "wrist", "sonar", "hand", "moving_finger"]
Extent = tuple[Offset, Offset]

SONAR = "sonar"
ROBOT, NONE = "robot", "none"
"""The sonar's `driver` if the robot's own driver reads it, and if there is no sonar."""
CAMERA = "camera"
"""The `driver` of the built-in camera."""


class LinkBox(Schema):
    """A box that encloses part of a link, from and to along each of the link's axes.

    x runs from the link's joint to the next. `base` and `torso` start at the shoulder's height on
    the torso's axis, `sonar` at the sonar's face, and `moving_finger` at its hinge when it is shut.
    """

    x: Extent
    y: Extent
    z: Extent
    tilt: Angle = 0.0
    """How far the box's x axis points above the link's."""


class HingeSpec(Schema):
    """A jaw whose right finger is fixed, and whose left finger swings on a hinge."""

    ahead: Length
    left: Offset
    """Where the hinge is, in the hand's frame."""
    fixed_finger: Offset
    """How far left of the hand's axis the fixed fingertip's inner face is; negative is right."""


class GripperSpec(Schema):
    opening: Length
    """Between the fingertips, at its widest."""
    speed: Speed
    palm: Length
    """From the wrist's pitch axis, along the hand."""
    palm_width: Length
    finger_length: Length
    finger_width: Length
    finger_thickness: Length
    hinge: HingeSpec | None = None
    """Without one, both fingers slide, and meet on the hand's axis."""

    @model_validator(mode="after")
    def _opens_that_far(self) -> Self:
        if self.hinge is not None:
            along, across = self.shut_finger
            widest = math.hypot(along, across) - across
            if along <= 0 or self.opening > widest:
                raise ValueError("a finger on this `hinge` cannot reach `opening`; check both")
        return self

    @property
    def tip(self) -> float:
        return self.palm + self.finger_length

    @property
    def shut_finger(self) -> tuple[float, float]:
        """The x and y from the hinge to the moving fingertip, when the jaw is shut."""
        assert self.hinge is not None
        return self.tip - self.hinge.ahead, self.hinge.fixed_finger - self.hinge.left

    def hinge_angle(self, opening: float) -> float:
        """Return how far the moving finger swings from shut to give this opening."""
        along, across = self.shut_finger
        sine = (opening + across) / math.hypot(along, across)
        return math.asin(max(-1.0, min(sine, 1.0))) - math.atan2(across, along)

    def opening_at(self, hinge_angle: float) -> float:
        along, across = self.shut_finger
        return along * math.sin(hinge_angle) + across * (math.cos(hinge_angle) - 1)


class SonarPose(Schema):
    """Where the sonar's face is in the hand's frame. It tilts with the hand, but does not roll."""

    ahead: Offset
    left: Offset = 0.0
    up: Offset = 0.0
    pitch: Angle = Field(0.0, ge=-90 * DEGREE, le=90 * DEGREE)
    """How far it points above the hand's axis."""
    yaw: Angle = Field(0.0, ge=-15 * DEGREE, le=15 * DEGREE)
    """How far it points to the left of the hand's axis."""

    def beam_left(self, distance: float) -> float:
        """Return how far left of the hand's axis the beam's centre is, at this range."""
        return self.left + distance * math.sin(self.yaw)


class SonarPlace(Schema):
    reach: Offset
    """From the torso's axis."""
    height: Length


class SonarSpec(Schema):
    driver: str = ROBOT
    """`robot`, `none`, or a package's sensor that reads a range. With `none`, the keys that place
    the sonar still say how the hand rests.
    """
    options: dict[str, Any] = Field(default_factory=dict)
    pose: SonarPose
    rest_reach: Length
    """Where the sonar waits between procedures, looking level: this far from the torso's axis."""
    rest_height: Length
    draw_back: Offset = 0.0
    """How far it is drawn back from rest to centre on an object that is near enough to grasp."""
    raised: SonarPlace | None = None
    """In a room, where it is while the base moves: drawn in, and above all objects."""
    searching: SonarPlace | None = None
    """In a room, where it looks for objects from: as low as keeps the hand above them."""
    min_range: Length
    max_range: Length
    step: Length
    accuracy: Length | None = None
    """How far a range may be out, if that is more than a step."""
    half_angle: Angle = Field(gt=0, le=45 * DEGREE)
    glancing_limit: Angle = Field(gt=0, le=90 * DEGREE)
    ping_time: Pause

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_range >= self.max_range:
            raise ValueError("`min_range` must be below `max_range`")
        return self

    def __hash__(self) -> int:
        """It is a key of caches, and `options` cannot be hashed."""
        return hash((self.pose, self.half_angle, self.min_range, self.max_range))

    @property
    def mount(self) -> float:
        return self.pose.ahead

    @property
    def tolerance(self) -> float:
        return self.accuracy or self.step


class Mount(Schema):
    """Where a sensor is. The base's frame starts on the floor, under the torso's axis."""

    link: Literal["base", "hand"] = "hand"
    ahead: Offset = 0.0
    left: Offset = 0.0
    up: Offset = 0.0
    pitch: Angle = 0.0
    """How far it points above the link's x axis. On the hand it tilts, but does not roll."""
    yaw: Angle = 0.0


class SensorSpec(Schema):
    """A sensor other than the sonar."""

    driver: str
    """`camera`, or one that another package offers."""
    mount: Mount = Mount()
    duration: Pause = 0.0
    """The time that one reading takes."""
    source: str | None = None
    """A camera's device, video, image file or folder of images."""
    field_of_view: Angle = Field(60 * DEGREE, ge=DEGREE, le=150 * DEGREE)
    """A camera's, from its left edge to its right."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Passed to a driver from another package."""


def expand_mount(sonar: Any) -> None:
    """Rewrite the sonar's `mount` as its `pose`. A length is a place on the hand's axis."""
    if isinstance(sonar, dict) and "mount" in sonar and "pose" not in sonar:
        mount = sonar.pop("mount")
        if not isinstance(mount, dict):
            mount = dict.fromkeys(SonarPose.model_fields, 0) | {"ahead": mount}
        elif mount.pop("link", "hand") != "hand":
            raise InputError("sensors.sonar.mount.link: the arm aims the sonar, so give `hand`")
        sonar["pose"] = mount
