"""JSON files that carry a format name and a version. Another format or a newer one is refused."""

import json
from pathlib import Path
from typing import Any

from robocsl.errors import InputError
from robocsl.io.text import read_text, write_text

MAX_BYTES = 1 << 30


def save_json(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    write_text(path, to_json(kind, version, content))


def load_json(path: Path, kind: str, newest: int) -> dict[str, Any]:
    return from_json(read_text(path, MAX_BYTES), kind, newest, str(path))


def to_json(kind: str, version: int, content: dict[str, Any]) -> str:
    document = {"format": f"robocsl-{kind}", "version": version, **content}
    return json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n"


def from_json(text: str, kind: str, newest: int, origin: str) -> dict[str, Any]:
    """The content, without its format and version."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not a robocsl {kind} file: bad JSON ({error})") from None
    found = document.pop("format", None) if isinstance(document, dict) else None
    if found != f"robocsl-{kind}":
        instead = f", but a {found} file" if isinstance(found, str) else ""
        raise InputError(f"{origin} is not a robocsl {kind} file{instead}")
    require_version(document.pop("version", None), newest, origin)
    return dict(document)


def require_version(version: object, newest: int, origin: str) -> None:
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{origin} is damaged: its version is {version!r:.40}; use a backup")
    if version > newest:
        raise InputError(
            f"{origin} has format version {version}, and this robocsl reads up to {newest}; "
            "upgrade robocsl"
        )
