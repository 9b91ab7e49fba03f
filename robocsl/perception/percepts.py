"""What a perceiver reports of one observation. Places are in the base's frame at that moment."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robocsl.arrays import Floats
from robocsl.robot.cameras.frames import Picture
from robocsl.robot.kinematics.frames import Pose


@dataclass(frozen=True, eq=False)
class Measured:
    """A pose, with the covariance of its x, y and heading."""

    pose: Pose
    covariance: Floats


@dataclass(frozen=True, eq=False)
class Landmark(Measured):
    """A tag. Its heading is the way that it faces."""

    tag: int


@dataclass(frozen=True, eq=False)
class Motion(Measured):
    """How the base moved between two observations, as the floor shows it."""

    since: float
    """The time of the earlier one."""
    has_slipped: bool = False
    """Whether the wheels turned while the floor stood still."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A loose object on the floor."""

    place: Pose
    radius: float
    distance: float
    """From the sensor, along the floor."""
    picture: Picture | None = None
    is_cut: bool = False
    """Whether only part of it was in view, so that it may be part of something else."""
    colour: Floats | None = None
    """Log RGB with most of the brightness removed, so that a shadow changes it little."""
    is_faint: bool = False
    may_be_shade: bool = False
    """Whether it is small, near, and of the floor's colour, as the hand's own shadow is."""


class Echo(NamedTuple):
    sonar: Pose
    """Where the sonar was, and which way it faced."""
    range: float | None


def _no_points() -> Floats:
    return np.zeros((0, 3))


@dataclass(frozen=True, eq=False)
class Percept:
    time: float
    odometry: Pose
    free: Floats = field(default_factory=_no_points)
    """Spots of clear floor, as rows of x, y and how far to trust each, from 0 to 1."""
    occupied: Floats = field(default_factory=_no_points)
    """Likewise, spots at which something stands on the floor."""
    overhangs: Floats = field(default_factory=_no_points)
    """Likewise, spots over which something hangs lower than the arm."""
    has_loomed: bool = False
    """Whether one of those has come so near that it hides the floor ahead."""
    searched: Floats = field(default_factory=_no_points)
    """The spots that were seen from near enough to find a small object."""
    landmarks: tuple[Landmark, ...] = ()
    detections: tuple[Detection, ...] = ()
    motion: Motion | None = None
    echoes: tuple[Echo, ...] = ()
    """From above the objects, for finding the robot's place on a map."""
