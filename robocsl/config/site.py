"""The site file: which robot this computer drives, on which ports, and with what changes."""

import json
import os
import textwrap
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from robocsl.config.hosts import emulator_port
from robocsl.config.presets import VERSION, read_versioned
from robocsl.errors import InputError
from robocsl.io.documents import Schema, validate
from robocsl.io.text import write_bytes

_TEMPLATE = """\
# This computer's robot. `robocsl config show` gives every value in effect, and its origin.
# Nothing here reaches a simulated run.
version: {version}

# A preset (lekiwi-stock, lekiwi, so101 or hero2000), or a robot file.
robot: {robot}

# `robocsl ports` finds these. Names under /dev/serial/by-id outlast a restart.
port: {port}
# Only for a sonar with a port of its own.
sonar_port: {sonar_port}

# True if the ports are `robocsl emulate`'s. An emulator and a real robot share no settings.
emulated: {emulated}

# Any keys of a robot file, laid over the robot's own. A calibration is laid over these.
changes:
{changes}"""
_EXAMPLES = """\
  # scene: my-objects.yaml
  # base: {speed: 50 mm/s}
  # sonar: {mount: 45 mm}
"""


class Site(Schema):
    robot: str
    port: str | None = None
    sonar_port: str | None = None
    emulated: bool = False
    changes: dict[str, Any] | None = None


def config_folder() -> Path:
    from platformdirs import user_config_path

    return Path(os.environ.get("ROBOCSL_CONFIG") or user_config_path("robocsl"))


def site_path() -> Path:
    return config_folder() / "site.yaml"


def load_site() -> Site | None:
    path = site_path()
    return validate(read_versioned(path), Site, str(path)) if path.exists() else None


def save_site(site: Site) -> None:
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in site}
    changes = site.changes and yaml.safe_dump(site.changes, allow_unicode=True, sort_keys=False)
    values["changes"] = textwrap.indent(changes, "  ") if changes else _EXAMPLES
    replace_keeping(site_path(), _TEMPLATE.format(version=VERSION, **values))


def replace_keeping(path: Path, text: str) -> None:
    """Write atomically, after copying what was there to `previous_of(path)`."""
    make_folder(path.parent)
    try:
        if path.exists():
            write_bytes(previous_of(path), path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def previous_of(path: Path) -> Path:
    return path.with_suffix(f".previous{path.suffix}")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from None


def is_pseudo_terminal(port: str) -> bool:
    """Whether the port is a pseudo-terminal, or a host on one, and so most likely emulated."""
    return os.path.realpath(emulator_port(port)).startswith(("/dev/pts/", "/dev/ttys"))


def default_folder(robot: str) -> Path:
    """The state folder of a real robot, when none is named."""
    from platformdirs import user_state_path

    return user_state_path("robocsl") / quote(robot, safe="").replace(".", "%2E")
