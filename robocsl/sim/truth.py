"""The file in which an emulator tells checks and benchmarks what has really happened."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from robocsl.robot.kinematics.frames import Pose

_PERIOD_SECONDS = 0.05

Truth = tuple[Pose, Mapping[str, float]]
"""The base's pose, and the world's score."""


class TruthFile:
    def __init__(self, folder: Path, read: Callable[[], Truth]) -> None:
        self.path, self._read, self._written_at = folder / "truth.json", read, 0.0
        self.update(is_due=True)

    def update(self, is_due: bool = False) -> None:
        """Replace it whole, so that a reader never sees half of it."""
        if is_due or time.monotonic() - self._written_at > _PERIOD_SECONDS:
            base, score = self._read()
            known = {key: value for key, value in score.items() if key != "false_claims"}
            draft = self.path.with_suffix(".new")
            draft.write_text(json.dumps({"base": list(base), "world": known}), "ascii")
            draft.replace(self.path)
            self._written_at = time.monotonic()
