"""The two small files through which other processes see and pause a state folder's run."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from robocsl.errors import InputError
from robocsl.io.shared_files import FolderLock, open_state_file

RunState = Literal["working", "waiting", "paused", "stopped", "idle"]

_STATUS, _PAUSE = "status", "pause"
_LOCK_TIMEOUT = 0.25
"""`read_state` holds the lock for an instant, which must not turn a starting run away."""


class StatusFile:
    """Publishes a run's state, and keeps other runs out of its folder until `close`."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, FolderLock(folder / _STATUS)
        open_state_file(folder / _STATUS).close()
        self._lock.acquire(_LOCK_TIMEOUT)
        try:
            (folder / _PAUSE).unlink(missing_ok=True)  # left by a run that was killed
            self.publish("working")
        except BaseException:
            self._lock.release()
            raise

    def close(self) -> None:
        (self._folder / _PAUSE).unlink(missing_ok=True)
        with suppress(InputError):
            self.publish("idle")
        self._lock.release()

    def publish(self, state: RunState) -> None:
        """It is padded to one width and written in place, so a reader never sees half of it."""
        try:
            with (self._folder / _STATUS).open("r+b") as file:
                file.write(state.ljust(8).encode())
        except OSError as error:
            raise InputError(f"cannot write {self._folder / _STATUS}: {error.strerror}") from None

    @property
    def is_pause_requested(self) -> bool:
        return is_pause_requested(self._folder)

    def request_pause(self, paused: bool) -> None:
        request_pause(self._folder, paused)


def read_state(folder: Path) -> RunState:
    try:
        word = (folder / _STATUS).read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return "idle"
    except OSError as error:
        raise InputError(f"cannot read the state folder {folder}: {error.strerror}") from None
    # A run that was killed leaves its last state behind, but not its lock.
    if word != "idle" and (lock := FolderLock(folder / _STATUS)).try_acquire(0.02):
        lock.release()
        return "idle"
    # A waiting run checks for a pause before it moves, so it is as good as paused already.
    if word in ("waiting", "paused"):
        resumed: RunState = "waiting" if word == "waiting" else "working"
        return "paused" if is_pause_requested(folder) else resumed
    states: tuple[RunState, ...] = get_args(RunState)
    return next((state for state in states if state == word), "working")


def is_pause_requested(folder: Path) -> bool:
    return (folder / _PAUSE).exists()


def request_pause(folder: Path, paused: bool) -> None:
    if read_state(folder) == "idle":
        raise InputError(f"no run is using {folder}; give the --state or --robot of the run")
    try:
        if paused:
            (folder / _PAUSE).touch()
        else:
            (folder / _PAUSE).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write in {folder}: {error.strerror}; use the account that started the run"
        ) from None
