"""LeRobot's calibration file for a LeKiwi or an SO-101."""

import json
import os
from pathlib import Path

from pydantic import Field

from robocsl.config.robot import HomingOffset, ServoId
from robocsl.errors import InputError
from robocsl.io.documents import MAX_BYTES, Schema, validate
from robocsl.io.text import read_text

NAMES = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")


class Motor(Schema):
    """One motor's entry. A servo that counts turns gives a range past the encoder's end."""

    id: ServoId
    drive_mode: int = Field(ge=0, le=1)
    homing_offset: HomingOffset
    range_min: int = Field(ge=-0xFFFF, le=0xFFFF)
    range_max: int = Field(ge=-0xFFFF, le=0xFFFF)


def lerobot_files() -> list[Path]:
    """The robots' calibration files where LeRobot keeps them, the newest first."""
    hub = Path(os.environ.get("HF_HOME") or Path.home() / ".cache/huggingface")
    home = Path(os.environ.get("HF_LEROBOT_HOME") or hub / "lerobot")
    folder = Path(os.environ.get("HF_LEROBOT_CALIBRATION") or home / "calibration").expanduser()
    files = (path for path in folder.glob("robots/*/*.json") if path.is_file())
    return sorted(files, key=lambda path: -path.stat().st_mtime)


def read_motors(path: Path) -> dict[str, Motor]:
    """The motors from the torso out, then the jaw. LeKiwi's wheels need no calibration."""
    try:
        document = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path} is not a LeRobot calibration: bad JSON ({error})") from None
    entries = document.items() if isinstance(document, dict) else ()
    found = {name.removeprefix("arm_"): entry for name, entry in entries}
    if missing := [name for name in NAMES if name not in found]:
        raise InputError(f"{path} is not a LeRobot arm's calibration: it has no {missing[0]}")
    return {name: validate(_known_keys(found[name]), Motor, f"{path}: {name}") for name in NAMES}


def _known_keys(entry: object) -> object:
    """Drop the keys that other programs add."""
    if not isinstance(entry, dict):
        return entry
    return {key: value for key, value in entry.items() if key in Motor.model_fields}
