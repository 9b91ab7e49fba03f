"""The file that keeps a room's map between runs. Lengths are metres, in the room's frame."""

from pathlib import Path
from typing import Literal

from robocsl.io.documents import Schema, validate
from robocsl.io.versioned import load_json, save_json

FILE = "room.json"
VERSION = 1

ObjectState = Literal["to do", "done", "left", "in question"]


class StoredObject(Schema):
    id: int
    x: float
    y: float
    sd: float
    """The standard deviation of that position."""
    state: ObjectState
    record: int | None = None
    """Its number in the journal, once the robot has visited it."""
    bin: str | None = None
    """The bin that it went into."""


class StoredBin(Schema):
    x: float
    y: float
    radius: float


class StoredRoom(Schema):
    length: float
    width: float
    """The room reaches from the origin to x = `length` and y = `width`."""
    bins: dict[str, StoredBin]
    pose: tuple[float, float, float]
    """The base's x, y and heading, as the robot last believed them."""
    sd: float
    """The standard deviation of that position, in its least certain direction."""
    step: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """A motion from that pose which the base had begun, and may have made any part of."""
    objects: tuple[StoredObject, ...] = ()
    path: tuple[tuple[float, float], ...] = ()
    """Where the base has been, in order."""
    free_floor: str = ""
    """Release 2 kept the free floor here. It is not trusted, and no longer written."""
    is_finished: bool = False
    """Whether nothing was left to do."""


def save_room(folder: Path, room: StoredRoom) -> None:
    save_json(folder / FILE, "room", VERSION, room.model_dump())


def load_room(folder: Path) -> StoredRoom | None:
    """Return the map from the last run in a room, if this state folder has had one."""
    if not (path := folder / FILE).exists():
        return None
    return validate(load_json(path, "room", VERSION), StoredRoom, str(path))
