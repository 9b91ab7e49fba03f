"""Finds another process that has a port open, whether or not it has locked it."""

import os
import re
from contextlib import suppress
from pathlib import Path

_PROCESSES = Path("/proc")


def other_user(url: str) -> str | None:
    """Return such a process's name and ID, or None.

    Only Linux can tell, and only of processes that this user may inspect.
    """
    device = os.path.realpath(url)
    if not device.startswith("/dev/"):
        return None
    for folder in _PROCESSES.glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if int(folder.name) != os.getpid() and _uses(folder, device):
                name = (folder / "comm").read_text(errors="replace").strip()
                return f"{name} (process {folder.name})"
    return None


def _uses(process: Path, device: str) -> bool:
    files = {}
    for link in (process / "fd").iterdir():
        with suppress(OSError):
            files[link] = str(link.readlink())
    # In a container, the same name may be another device.
    if not any(name == device and link.samefile(device) for link, name in files.items()):
        return False
    # The program that serves a pseudo-terminal holds both ends, and is the device.
    masters = [link for link, name in files.items() if name.endswith("/ptmx")]
    return not any(_serves(process / "fdinfo" / link.name, device) for link in masters)


def _serves(details: Path, device: str) -> bool:
    number = re.search(r"tty-index:\s*(\d+)", details.read_text())
    return device == f"/dev/pts/{number[1]}" if number else device.startswith("/dev/pts/")
