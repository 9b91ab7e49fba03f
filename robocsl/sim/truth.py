"""The file in which an emulator tells checks and benchmarks what has really happened."""

import json
import time
from pathlib import Path

from robocsl.sim.emulator import Emulator

_PERIOD_SECONDS = 0.05


class TruthFile:
    def __init__(self, folder: Path, emulator: Emulator) -> None:
        self.path, self._emulator, self._written_at = folder / "truth.json", emulator, 0.0
        self.update(is_due=True)

    def update(self, is_due: bool = False) -> None:
        """Replace it whole, so that a reader never sees half of it."""
        if is_due or time.monotonic() - self._written_at > _PERIOD_SECONDS:
            score, base = self._emulator.outcome(), self._emulator.world.base
            known = {key: value for key, value in score.items() if key != "false_claims"}
            draft = self.path.with_suffix(".new")
            draft.write_text(json.dumps({"base": list(base), "world": known}), "ascii")
            draft.replace(self.path)
            self._written_at = time.monotonic()
