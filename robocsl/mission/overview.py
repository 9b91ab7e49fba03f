"""The home from above, as a person is shown it: from a running robot, or from a state folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from robocsl.config.ros_map import FREE, OCCUPIED, UNKNOWN, RosMap
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage import home
from robocsl.storage.history import History
from robocsl.storage.room_map import load_room

if TYPE_CHECKING:
    from robocsl.world.world import World

Point = tuple[float, float]

_TAG_TO_CENTRE = 0.15
_ROOM_CELL = 0.05


@dataclass(frozen=True)
class Overview:
    """In the map's frame. Nothing in it changes, so any thread may draw it."""

    grid: RosMap
    robot: Pose | None
    path: tuple[Point, ...]
    bins: dict[str, Pose]
    """Each one's centre."""
    objects: tuple[tuple[int | None, Point], ...]
    """Each one's number in the journal, if it has been looked at, and its place."""
    zones: tuple[tuple[Point, ...], ...] = ()


def kept(state: Path, history: History) -> Overview | None:
    """What the latest run left, or None if the folder holds no map."""
    if (grid := home.load_map(state)) is not None:
        survey = home.load_survey(state)
        bins = _bins(history, {tag: Pose(*place) for tag, place in survey.tags.items()})
        objects, zones = tuple(survey.objects.items()), home.load_zones(state).no_go
        robot = None if survey.position_sd is None else Pose(*survey.pose)
        return Overview(grid, robot, survey.path, bins, objects, zones)
    if (room := load_room(state)) is None:
        return None
    floor = np.full(
        (round(room.width / _ROOM_CELL), round(room.length / _ROOM_CELL)), FREE, np.int8
    )
    walled = RosMap(
        np.pad(floor, 1, constant_values=OCCUPIED), _ROOM_CELL, (-_ROOM_CELL,) * 2 + (0,)
    )
    bins = {name: Pose(bin.x, bin.y) for name, bin in room.bins.items()}
    found = tuple((each.record, (each.x, each.y)) for each in room.objects)
    return Overview(walled, Pose(*room.pose), room.path, bins, found)


def live(world: "World", robot: Pose, origin: Pose, history: History, since: int) -> Overview:
    """Call this from the robot's own thread. `origin` is the map's, in the world's frame.

    The objects that have gone into bins are drawn too, from the record with the index `since`.
    """
    grid, objects = world.grid, world.objects
    cells = np.select([grid.is_occupied, grid.is_free], [OCCUPIED, FREE], UNKNOWN).astype(np.int8)
    corner = Pose(*(grid.corner * grid.cell).tolist()).seen_from(origin)
    binned = [(r.number, r.place) for r in history.records[since:] if r.bin and r.place]
    return Overview(
        RosMap(cells.T, grid.cell, corner),
        robot.seen_from(origin),
        tuple(pose.seen_from(origin)[:2] for pose in world.path),
        _bins(history, {tag: pose.seen_from(origin) for tag, pose in world.bins.items()}),
        (*binned, *((t.number, objects.place(t).seen_from(origin)[:2]) for t in objects.tracks)),
    )


def _bins(history: History, tags: dict[int, Pose]) -> dict[str, Pose]:
    named = history.bin_tags.copy().items()
    return {name: tags[tag].ahead(-_TAG_TO_CENTRE) for name, tag in named if tag in tags}
