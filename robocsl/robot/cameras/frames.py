"""A camera's frame with its time and pose, and the checks that it must pass to be evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats
from robocsl.config.cameras import CameraSpec, LensSpec
from robocsl.errors import InputError, MeasurementError
from robocsl.io.pictures import read_picture
from robocsl.robot.cameras import lens as optics
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.kinematics.transforms import apply, inverse

Picture = NDArray[np.uint8]
"""Rows, columns, and red, green and blue."""

_MAX_BYTES = 4 << 20
_STALE_SECONDS = 0.05  # A frame may be exposed this long before it was asked for.
_DARK, _BRIGHT = 20, 250  # Out of 255.
_DARK_SHARE, _BRIGHT_SHARE = 0.9, 0.6  # With more of its pixels like that, a frame shows nothing.


class Capture(NamedTuple):
    """A frame as the device gives it."""

    jpeg: bytes
    time: float
    """Of the exposure, on the robot's clock."""


class FrameSource(Protocol):
    def capture(self, not_before: float) -> Capture | None:
        """Wait for a frame exposed at this time or later. A faulty device gives another or none."""

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright picture, and where it was taken from."""

    camera: str
    picture: Picture
    time: float
    lens: LensSpec
    joints: Joints
    base_from_camera: Floats
    odometry: Pose

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]

    def pixels_of(self, points: Floats) -> Floats:
        """Where points in the base's frame appear."""
        return optics.project(self.lens, apply(inverse(self.base_from_camera), points))

    def contains(self, pixels: Floats, margin: float = 0.0) -> NDArray[np.bool_]:
        is_within = (pixels >= margin) & (pixels <= np.array(self.size) - 1 - margin)
        return np.asarray(is_within.all(axis=-1))

    def floor_points(self, pixels: Floats, height: float = 0.0) -> Floats:
        """Where each pixel's ray meets a level plane, in the base's frame; NaN if it does not."""
        origin = self.base_from_camera[:3, 3]
        rays = optics.rays(self.lens, pixels) @ self.base_from_camera[:3, :3].T
        drop = np.where(rays[..., 2:] < -1e-3, rays[..., 2:], np.nan)
        return np.asarray(origin + rays * (height - origin[2]) / drop)


class Camera:
    """Gives only fresh, well exposed pictures. Any other is a MeasurementError."""

    def __init__(self, name: str, spec: CameraSpec, source: FrameSource) -> None:
        self.name, self.spec, self.source = name, spec, source
        self._last = b""
        self.on_picture: Callable[[Picture], None] = lambda picture: None

    @property
    def latest(self) -> bytes:
        """The newest JPEG, for a person to watch. Any thread may ask, and it never waits."""
        streamed: Capture | None = getattr(self.source, "latest", None)
        return streamed.jpeg if streamed else self._last

    def read(self, not_before: float) -> tuple[Picture, float]:
        """Return an upright picture, and the time of its exposure."""
        capture = self.source.capture(not_before)
        if capture is None:
            raise self._failure("gave no frame; check its cable and its `source`")
        last, self._last = self._last, capture.jpeg
        if capture.jpeg == last:  # a live one has fresh noise
            raise self._failure("is frozen on one frame; unplug it and plug it in again")
        if (age := not_before - capture.time) > _STALE_SECONDS:
            raise self._failure(f"gave a frame {age:.1f} s stale; give it a USB port of its own")
        picture = self._decoded(capture.jpeg)
        sample = picture[::8, ::8]
        if np.mean(sample.max(axis=2) < _DARK) > _DARK_SHARE:
            raise self._failure("sees only black; uncover it, or put a light on")
        if np.mean(sample.min(axis=2) > _BRIGHT) > _BRIGHT_SHARE:
            raise self._failure("is burnt out; shade it from direct light")
        upright = np.ascontiguousarray(np.rot90(picture, -self.spec.quarter_turns))
        self.on_picture(upright)
        return upright, capture.time

    def _decoded(self, jpeg: bytes) -> Picture:
        if len(jpeg) > _MAX_BYTES:
            raise self._failure(f"gave an oversized frame, past {_MAX_BYTES >> 20} MiB")
        try:
            picture = read_picture(jpeg)
        except InputError as error:
            raise self._failure(f"gave a frame that cannot be used: {error}") from None
        if picture.shape[1::-1] != self.spec.size:
            raise self._failure(
                "gave {} x {} pixels, where its `size` is {} x {}; correct that".format(
                    *picture.shape[1::-1], *self.spec.size
                )
            )
        return picture

    def _failure(self, problem: str) -> MeasurementError:
        return MeasurementError(f"the {self.name} camera {problem}")
