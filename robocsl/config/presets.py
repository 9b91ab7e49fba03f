"""Finds a robot, dialect or scene by name or path, and merges a file with those that it extends."""

import re
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from robocsl.errors import InputError, describe_unknown
from robocsl.io.documents import read_yaml
from robocsl.io.versioned import require_version

VERSION = 1
"""The format version of robot, dialect, scene, site and problem files. If absent, it is 1."""

_PRESETS = Path(__file__).parents[1] / "presets"

Document = dict[str, Any]
Prepare = Callable[[Document, Path], None]
"""Checks one file's keys, and makes the paths in it absolute."""


def find(kind: str, name: str, folder: Path = Path()) -> Path:
    """The preset of that name, or else the file, relative to `folder`."""
    presets = {path.stem: path for path in sorted((_PRESETS / f"{kind}s").glob("*.yaml"))}
    if name in presets:
        return presets[name]
    if "\0" not in name and (Path(name).suffix or "/" in name or (folder / name).is_file()):
        return folder / name
    raise InputError(f"{describe_unknown(kind, name, presets)}, or give a YAML file")


def read_versioned(path: Path) -> Document:
    """A file's keys, without `version`. That is checked first: a newer file may have new keys."""
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected `key: value` entries")
    version = str(document.pop("version", 1))
    if not re.fullmatch(r"[1-9]\d{0,8}", version):
        raise InputError(f"{path}: version: give {VERSION} or leave it out, not {version!r:.40}")
    require_version(int(version), VERSION, str(path))
    return document


def read_layers(kind: str, path: Path, prepare: Prepare, base: str | None = None) -> Document:
    """Read a file, merged over all that it `extends`. Without that key, it extends `base`.

    The top-level keys that a file lists under `replace` inherit nothing.
    """
    layers: dict[Path, Document] = {}
    while path.resolve() not in layers:
        document = deepcopy(_preset(path)) if _PRESETS in path.parents else read_versioned(path)
        layers[path.resolve()] = document
        is_base = base is not None and path.resolve() == find(kind, base).resolve()
        if is_base or _PRESETS in path.parents:  # a preset is complete with what it names
            base = None
        parent = document.pop("extends", base)
        try:
            prepare(document, path.resolve().parent)
            if parent is None:
                break
            path = find(kind, str(parent), path.parent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    else:
        raise InputError(f"{path} extends itself; remove one `extends`")
    return _merge_all(layers)


@cache
def _preset(path: Path) -> Document:
    """Cached, since a command reads its robot several times and presets do not change."""
    return read_versioned(path)


def _merge_all(layers: dict[Path, Document]) -> Document:
    merged: Document = {}
    for path, layer in reversed(layers.items()):
        replaced = layer.pop("replace", None) or []
        for key in replaced if isinstance(replaced, list) else [replaced]:
            if str(key) not in layer:
                raise InputError(f"{path}: replace: {describe_unknown('key', str(key), layer)}")
            merged.pop(key, None)
        merged = merge(merged, layer)
    return merged


def merge(lower: Document, upper: Document) -> Document:
    """Mappings merge key by key, `null` removes an inherited key, and all else replaces."""
    merged = dict(lower)
    for key, value in upper.items():
        if value is None and key in lower:
            del merged[key]
        elif isinstance(value, dict) and _same_shape(lower.get(key), value):
            merged[key] = merge(lower[key], value)
        else:
            merged[key] = value
    return merged


def _same_shape(lower: object, upper: Document) -> bool:
    """An object given another `shape` keeps none of the old one's dimensions."""
    return isinstance(lower, dict) and upper.get("shape") in (None, lower.get("shape"))
