"""Keeps each object's pictures in the state folder, within a limit on their size."""

import io
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from robocsl.errors import InputError
from robocsl.io.pictures import read_picture
from robocsl.io.text import write_bytes
from robocsl.storage.records import Record

FOLDER = "pictures"
MAX_BYTES = 200 << 20
_QUALITY = 92


def picture_path(state: Path, number: int, view: str) -> Path:
    return state / FOLDER / f"{number}-{view}.jpg"


def pictures_of(state: Path, record: Record) -> dict[str, Path]:
    """Those of its pictures that are still kept, by view."""
    views = (reading.measurement for reading in record.readings if reading.failure is None)
    paths = {view: picture_path(state, record.number, view) for view in views if view.isalpha()}
    return {view: path for view, path in paths.items() if path.is_file()}


def main_picture(state: Path, record: Record) -> Path | None:
    """The one that best shows a person what the object is."""
    paths = pictures_of(state, record)
    return paths.get("near") or next(iter(paths.values()), None)


def delete_pictures(state: Path, numbers: Iterable[int]) -> None:
    wanted = set(map(str, numbers))
    try:
        for path in (state / FOLDER).glob("*.jpg"):
            if path.name.partition("-")[0] in wanted:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot delete from {state / FOLDER}: {error.strerror}") from None


class PictureStore:
    """With no state folder, it keeps nothing."""

    def __init__(self, state: Path | None) -> None:
        self._state = state
        files = (state / FOLDER).glob("*.jpg") if state else ()
        self._bytes = sum(file.stat().st_size for file in files)

    def save(self, number: int, pictures: Mapping[str, NDArray[np.uint8]]) -> None:
        if self._state is None:
            return
        with suppress(OSError):  # writing will say what is wrong
            (self._state / FOLDER).mkdir(exist_ok=True)
        for view, picture in pictures.items():
            Image.fromarray(picture).save(encoded := io.BytesIO(), "JPEG", quality=_QUALITY)
            write_bytes(picture_path(self._state, number, view), encoded.getvalue())
            self._bytes += encoded.tell()

    def load(self, record: Record) -> dict[str, NDArray[np.uint8]]:
        found = {}
        for view, path in (pictures_of(self._state, record) if self._state else {}).items():
            with suppress(InputError):
                found[view] = read_picture(path)
        return found

    def prune(self, records: Sequence[Record]) -> None:
        """Past the limit, delete the oldest pictures. Lessons and open questions go last."""
        if self._state is None or self._bytes <= MAX_BYTES:
            return
        for record in sorted(records, key=lambda r: r.taught is not None or r.is_open_question):
            for path in pictures_of(self._state, record).values():
                self._bytes -= path.stat().st_size
                path.unlink()
            if self._bytes <= 0.9 * MAX_BYTES:
                return
