"""Two named pipes beside the emulator's port, through which a calibration calls the assistant."""

import json
import math
import os
import select
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from robocsl.errors import HardwareError, InputError
from robocsl.sim.assistant import CalibrationAssistant

_TIMEOUT_SECONDS = 10.0
_NOBODY = b"nan"  # The answer of an emulator whose arm cannot be posed by hand.


class AssistantChannel:
    """The emulator's end of the pipes. Call `answer` when it is ready to read."""

    def __init__(self, port: Path, assistant: CalibrationAssistant | None) -> None:
        self._assistant = assistant
        for path in _pipes(str(port)):
            os.mkfifo(path)
        self._jobs, self._answers = map(_open, _pipes(str(port)))

    def fileno(self) -> int:
        return self._jobs

    def answer(self) -> None:
        with suppress(ValueError, TypeError, IndexError, BlockingIOError):
            job, *values = json.loads(os.read(self._jobs, 4096))
            if self._assistant is None:
                os.write(self._answers, _NOBODY)
            else:
                os.write(self._answers, b"%r" % float(self._assistant.carry_out(job, values)))

    def close(self) -> None:
        os.close(self._jobs)
        os.close(self._answers)


def has_assistant(port: str) -> bool:
    return all(path.is_fifo() for path in _pipes(port))


def call_assistant(port: str, job: str, values: Sequence[float]) -> float:
    """Call `CalibrationAssistant.carry_out` in the process that serves this port."""
    if math.isnan(answer := _ask(port, job, values)):
        raise InputError("nobody can pose MuJoCo's arm by hand; emulate with --physics builtin")
    return answer


def _ask(port: str, job: str, values: Sequence[float]) -> float:
    with suppress(OSError, ValueError):
        jobs, answers = map(_open, _pipes(port))
        try:
            with suppress(BlockingIOError):
                os.read(answers, 4096)  # left by a caller that was interrupted
            os.write(jobs, json.dumps([job, *values]).encode())
            select.select([answers], [], [], _TIMEOUT_SECONDS)
            return float(os.read(answers, 4096))
        finally:
            os.close(jobs)
            os.close(answers)
    raise HardwareError("the emulator does not answer; check that it is still running")


def _pipes(port: str) -> tuple[Path, Path]:
    return Path(f"{port}.jobs"), Path(f"{port}.answers")


def _open(path: Path) -> int:
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)
