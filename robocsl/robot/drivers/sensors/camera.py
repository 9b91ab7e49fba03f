"""The camera's driver. Its frames come from a device, a video or image files."""

import math
import re
import time
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from robocsl.errors import HardwareError, InputError, MeasurementError
from robocsl.io.pictures import MAX_PIXELS, read_picture
from robocsl.robot.interfaces import Sensor

Frame = np.ndarray[Any, np.dtype[np.uint8]]
"""Rows, then columns, then red, green and blue."""

_IMAGE_SUFFIXES = {
    ".bmp",
    ".gif",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
_BUFFERED_FRAMES = 4  # A device queues this many while nobody reads, and they are old.
_BLACK = 20  # A frame is black if 99% of it is darker than this, out of 255.
_WHITE = 245  # It is burnt out if 99% of it is brighter than this, in every colour.
_MAX_FILE_AGE = 60.0  # seconds


def opencv() -> ModuleType:
    try:
        import cv2
    except ImportError:
        raise InputError("the camera needs an extra: pip install 'robocsl[camera]'") from None
    return cv2


def is_device(source: str) -> bool:
    return source.isdecimal() or (source.startswith("/dev/") and not Path(source).is_file())


class Camera:
    """Refuses a frame that is black, burnt out or stale, or missing: `frames` then reads None."""

    def __init__(self, frames: Sensor) -> None:
        self._frames = frames
        self._last: Frame | None = None

    def read(self) -> Frame:
        frame = self._frames.read()
        if not isinstance(frame, np.ndarray):
            raise MeasurementError("the camera gave no frame; check its cable or its `source`")
        last, self._last = self._last, frame.copy()
        if np.mean(frame.max(axis=2) < _BLACK) > 0.99:
            raise MeasurementError("the camera's frame is black; uncover it, or light the scene")
        if np.mean(frame.min(axis=2) > _WHITE) > 0.99:
            raise MeasurementError("the camera's frame is burnt out; lower its exposure")
        if last is not None and np.array_equal(frame, last):  # a live one has fresh noise
            raise MeasurementError("the camera's frame is stale: it is the same as the last one")
        return frame

    def close(self) -> None:
        getattr(self._frames, "close", lambda: None)()


def open_source(source: str) -> Sensor:
    cv2, path = opencv(), Path(source)
    with suppress(AttributeError):  # its own messages would repeat ours, less clearly
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if is_device(source) and not path.is_dir():
        return _Capture(int(source) if source.isdecimal() else source, _BUFFERED_FRAMES)
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"source: there is no file or folder {path}")
    if path.is_dir() or path.suffix.lower() in _IMAGE_SUFFIXES:
        return _ImageFiles(path)
    return _Capture(source, 0)


class _Capture:
    """A device or a video. Each reading skips the `buffered` frames, and takes the next."""

    def __init__(self, source: int | str, buffered: int) -> None:
        self._source, self._buffered = source, buffered
        cv2 = opencv()
        self._capture = cv2.VideoCapture(source)
        if not self._capture.isOpened():
            if buffered:
                raise HardwareError(f"no camera at {source}; check its cable and its permissions")
            raise InputError(f"source: {source} is no image or video that OpenCV can read")
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        if not buffered and math.prod(map(self._capture.get, sides)) > MAX_PIXELS:
            raise InputError(f"source: {source} has over {MAX_PIXELS:,} pixels; scale it down")

    def read(self) -> Frame | None:
        if not self._capture.isOpened():
            self._capture.open(self._source)
        for _ in range(self._buffered):
            self._capture.grab()
        is_read, frame = self._capture.read()
        if not is_read and self._buffered:
            self._capture.release()  # it is opened again next time, in case it was unplugged
        return np.ascontiguousarray(frame[:, :, ::-1]) if is_read else None

    def close(self) -> None:
        self._capture.release()


class _ImageFiles:
    """A folder's images in turn, or one file that another program keeps replacing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._used: set[Path] = set()

    def read(self) -> Frame:
        try:
            return read_picture(self._next_in_folder() if self._path.is_dir() else self._fresh())
        except (InputError, OSError) as error:
            raise MeasurementError(str(error)) from None

    def _next_in_folder(self) -> Path:
        """A folder may be a recording, so its images may be of any age."""
        files = (p for p in self._path.iterdir() if not p.name.startswith("."))
        images = {p for p in files if p.suffix.lower() in _IMAGE_SUFFIXES} - self._used
        if not images:
            raise MeasurementError(f"{self._path} has no more images")
        self._used.add(path := min(images, key=_natural_order))
        return path

    def _fresh(self) -> Path:
        if (age := time.time() - self._path.stat().st_mtime) > _MAX_FILE_AGE:
            raise MeasurementError(
                f"the camera's frame is stale: {self._path} is {age:,.0f} s old, and the limit is "
                f"{_MAX_FILE_AGE:.0f} s; check the program that writes it"
            )
        return self._path


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Puts 2.png before 10.png."""
    parts = re.split(r"(\d+)", path.name)
    return [int(part) if part.isdecimal() else part for part in parts], path.name
