"""Versioned JSON files: saved atomically, and refused by name if they are of another kind."""

import json
from pathlib import Path
from typing import Any

from robocsl.core.errors import InputError
from robocsl.files.text import read_text, write_text

MOST_BYTES = 1 << 30


def save_json(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    document = {"format": f"robocsl-{kind}", "version": version, **content}
    write_text(Path(path), json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n")


def load_json(path: Path, kind: str, newest: int) -> dict[str, Any]:
    """The file's content, without its format and version."""
    try:
        document = json.loads(read_text(Path(path), MOST_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a robocsl {kind} file: bad JSON ({error})") from None
    found = document.pop("format", None) if isinstance(document, dict) else None
    if found != f"robocsl-{kind}":
        instead = f", but a {found} file" if isinstance(found, str) else ""
        raise InputError(f"{path} is not a robocsl {kind} file{instead}")
    version = document.pop("version", None)
    if version not in range(1, newest + 1):
        raise InputError(
            f"{path} has format version {version}, and this robocsl reads up to {newest}; "
            "upgrade robocsl"
        )
    return dict(document)
