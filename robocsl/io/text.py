"""Reads text files in the common encodings, and writes files atomically."""

import os
import re
import tempfile
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import chardet

from robocsl.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ZIP = b"PK\x03\x04"
_WORKBOOKS = (_ZIP, b"\xd0\xcf\x11\xe0")


def read_text(path: Path, most_bytes: int) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ending."""
    data = read_bytes(path, most_bytes)
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a spreadsheet or an archive, not text")
    return decode(data, encoding_of(data), str(path))


def read_bytes(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            # The size is asked first to refuse quickly; the read is bounded too, for pipes.
            require_within(os.fstat(file.fileno()).st_size, most_bytes, str(path))
            return read_within(file, most_bytes, str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None


def read_within(file: IO[bytes] | BufferedIOBase, most_bytes: int, origin: str) -> bytes:
    data = file.read(most_bytes + 1)
    require_within(len(data), most_bytes, origin)
    return data


def require_within(size: int, most_bytes: int, origin: str) -> None:
    if size > most_bytes:
        raise InputError(f"{origin} is larger than the limit of {most_bytes >> 20} MiB")


def unpacked_limit(packed: int, most_bytes: int) -> int:
    """What `packed` bytes may unpack to. Data that shrinks by over 200 times is mostly padding."""
    return min(most_bytes, max(64 << 20, 200 * packed))


def unpack(data: bytes, most_bytes: int, origin: str) -> bytes:
    """Undo gzip, bzip2, xz or Zstandard, or a zip of one file. Other data is left as it is."""
    from xopen import xopen

    try:
        if not data.startswith(_ZIP):
            file: IO[bytes] = xopen(BytesIO(data), "rb", threads=0)
        else:
            archive = ZipFile(BytesIO(data))
            names = [n for n in archive.namelist() if not re.search(r"^__MACOSX/|/$", n)]
            file = archive.open(names[0]) if len(names) == 1 else BytesIO(data)
        return read_within(file, most_bytes, f"{origin}, unpacked,")
    except InputError:
        raise
    except Exception as error:  # each codec has errors of its own
        raise InputError(
            f"{origin} is a damaged spreadsheet or compressed file ({error}); "
            "save it again as xlsx, CSV or gzip"
        ) from None


def decode(data: bytes, encoding: str, origin: str, errors: str = "strict") -> str:
    """The text, with every line ending as a newline."""
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        text, line = "\0", data.count(b"\n", 0, error.start) + 1
        if b"\0" not in data:
            raise InputError(
                f"{origin}, line {line}: a byte does not fit the encoding {encoding}; "
                "save the file as UTF-8 text"
            ) from None
    if "\0" in text:
        raise InputError(f"{origin} is not a text file; save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252. A wider choice would misread short files."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or a device must not be replaced
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".robocsl-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def require_writable(path: Path, *inputs: Path | str | None) -> None:
    """Refuse an output path that cannot be written or is an input, before any long computation."""
    given = map(Path, filter(None, inputs))
    if path.is_file() and any(each.exists() and path.samefile(each) for each in given):
        raise InputError(f"writing {path} would overwrite an input; choose another name")
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    if not path.exists() and not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")
