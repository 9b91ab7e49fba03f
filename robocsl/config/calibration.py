"""Stores one robot's calibration, the progress of an unfinished calibration, and named poses."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

from robocsl.config.presets import Document
from robocsl.config.robot import RobotSpec
from robocsl.config.site import make_folder, replace_keeping
from robocsl.config.units import Angle
from robocsl.errors import InputError
from robocsl.io.documents import Schema, validate
from robocsl.io.versioned import load_json, save_json

Part = Literal["joints", "sonar", "base", "timing", "board"]
PARTS: tuple[Part, ...] = get_args(Part)
VERSION = 1


def parts_for(robot: RobotSpec) -> list[Part]:
    """The parts that this robot has, in the order in which they are calibrated."""
    lacks = {"sonar": not robot.has_sonar, "base": robot.base is None, "board": True}
    return ["joints", "board"] if robot.cameras else [p for p in PARTS if not lacks.get(p)]


class _CalibrationFile(Schema):
    robot: str
    parts: dict[Part, dict[str, Any]]


class _ProgressFile(Schema):
    steps: dict[str, list[float]]


class _PosesFile(Schema):
    poses: dict[str, tuple[Angle, Angle, Angle, Angle, Angle]]


class CalibrationStore:
    """One robot's calibration folder. `owner` is its kind and name, such as `real lekiwi`."""

    def __init__(self, folder: Path, owner: str) -> None:
        self.folder, self.owner = folder, owner
        self.path = folder / "calibration.json"

    def calibration(self) -> dict[Part, Document]:
        """For each calibrated part, the keys of the robot file that it overrides."""
        if not self.path.exists():
            return {}
        found = validate(
            load_json(self.path, "calibration", VERSION), _CalibrationFile, str(self.path)
        )
        if found.robot != self.owner:
            raise InputError(
                f"{self.path} is the calibration of a {found.robot}, and this is a {self.owner}; "
                "remove it, and run `robocsl calibrate`"
            )
        return found.parts

    def save(self, part: Part, changes: Document) -> None:
        """Save one part. Unfinished later parts depended on the old values, so they are dropped."""
        parts = self.calibration() | {part: changes}
        if part in ("joints", "base"):  # the board's result would override them
            parts.pop("board", None)
        self._write(parts)
        for later in PARTS[PARTS.index(part) :]:
            self.forget_progress(later)

    def forget(self, part: Part) -> None:
        if (parts := self.calibration()).pop(part, None) is not None:
            self._write(parts)

    def step(self, part: Part, name: str, measure: Callable[[], list[float]]) -> list[float]:
        """A step's results: saved ones from an interrupted attempt, or else newly measured and
        saved.
        """
        steps = self.progress(part)
        if name not in steps:
            steps[name] = [float(number) for number in measure()]
            make_folder(self.folder)
            save_json(self._progress(part), "progress", VERSION, {"steps": steps})
        return steps[name]

    def forget_step(self, part: Part, name: str) -> None:
        steps = {each: numbers for each, numbers in self.progress(part).items() if each != name}
        save_json(self._progress(part), "progress", VERSION, {"steps": steps})

    def progress(self, part: Part) -> dict[str, list[float]]:
        if not (path := self._progress(part)).exists():
            return {}
        return validate(load_json(path, "progress", VERSION), _ProgressFile, str(path)).steps

    def forget_progress(self, part: Part) -> None:
        try:
            self._progress(part).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot remove {self._progress(part)}: {error.strerror}") from None

    def poses(self) -> dict[str, tuple[float, ...]]:
        if not (path := self.folder / "poses.json").exists():
            return {}
        return dict(validate(load_json(path, "poses", VERSION), _PosesFile, str(path)).poses)

    def save_pose(self, name: str, joints: tuple[float, ...]) -> None:
        make_folder(self.folder)
        save_json(
            self.folder / "poses.json", "poses", VERSION, {"poses": self.poses() | {name: joints}}
        )

    def _write(self, parts: dict[Part, Document]) -> None:
        header = {"format": "robocsl-calibration", "version": VERSION, "robot": self.owner}
        replace_keeping(self.path, json.dumps(header | {"parts": parts}, indent=1) + "\n")

    def _progress(self, part: Part) -> Path:
        return self.folder / f"{part}.progress.json"
