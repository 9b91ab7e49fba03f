"""A recording's camera frames. Each is a file, so that they can be deleted while a run goes on."""

import io
from collections import deque
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from robocsl.errors import InputError
from robocsl.storage.recording.files import FOLDER

MAX_BYTES = 64 << 20
REDUCTION = 2
"""Each side is kept at this fraction of its length."""

_QUALITY = 75


class FrameWriter:
    """Deletes the oldest frames to keep within the limit. The caller handles OSError."""

    def __init__(self, state: Path) -> None:
        self._folder, self._kept = _folder(state), deque[tuple[Path, int]]()
        for path in sorted(self._folder.glob("*.jpg")):
            with suppress(OSError):
                self._kept.append((path, path.stat().st_size))
        self._bytes, self._count = sum(size for _, size in self._kept), 0

    def save(self, file_number: int, picture: NDArray[np.uint8]) -> str:
        """Return its name. That holds the recording file's number, so it is never used again."""
        Image.fromarray(picture).reduce(REDUCTION).save(
            jpeg := io.BytesIO(), "JPEG", quality=_QUALITY
        )
        self._count, self._bytes = self._count + 1, self._bytes + jpeg.tell()
        while self._bytes > MAX_BYTES and self._kept:
            oldest, size = self._kept.popleft()
            oldest.unlink(missing_ok=True)
            self._bytes -= size
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{file_number:06}-{self._count:08}.jpg"
        path.write_bytes(jpeg.getvalue())
        self._kept.append((path, jpeg.tell()))
        return path.stem


def read_frame(state: Path, name: str) -> bytes | None:
    """None if it has been deleted, or was torn by a crash."""
    with suppress(OSError):
        jpeg = (_folder(state) / f"{name}.jpg").read_bytes()
        return jpeg if jpeg.endswith(b"\xff\xd9") else None
    return None


def delete_frames(state: Path) -> None:
    try:
        for path in _folder(state).glob("*.jpg"):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot delete {error.filename}: {error.strerror}") from None


def _folder(state: Path) -> Path:
    return state / FOLDER / "frames"
