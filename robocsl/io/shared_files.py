"""Creating and locking the files that several processes share in a state folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import IO

from robocsl.errors import InputError


class FolderLock:
    """A lock between processes on one file of a state folder. It ends when its process does."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock  # slow to import, and the table commands need no lock

        self._path, self._lock = path, FileLock(f"{path}.lock", thread_local=False)

    def try_acquire(self, seconds: float) -> bool:
        try:
            self._lock.acquire(seconds, poll_interval=0.005)
        except TimeoutError:
            return False
        except OSError as error:
            raise InputError(
                f"cannot lock {self._path}: {error.strerror}; use the account that started the run"
            ) from None
        return True

    def acquire(self, seconds: float) -> None:
        if not self.try_acquire(seconds):
            raise InputError(
                f"another run is using {self._path.parent}; wait for it, or choose another folder"
            )

    def release(self) -> None:
        self._lock.release()


def open_state_file(path: Path) -> IO[bytes]:
    """Open a file for unbuffered reading and appending. It and its folder are made if need be."""
    try:
        fresh = [name for name in (*path.parents, path) if not name.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b", buffering=0)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot keep state in {path.parent}: {cause}; choose another") from None
    for made in fresh:
        _sync_name(made)
    return file


def _sync_name(path: Path) -> None:
    """Sync a new file's folder. Otherwise a power cut could lose the file with all its contents."""
    with suppress(OSError):  # some file systems cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
