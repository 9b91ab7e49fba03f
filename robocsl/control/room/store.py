"""Keeps a room's map in the state folder, so that a run can carry on after a restart."""

from pathlib import Path
from typing import cast

from robocsl.config.scene import Scene
from robocsl.errors import InputError
from robocsl.robot.kinematics.frames import Pose
from robocsl.room.navigator import Navigator
from robocsl.room.objects import MappedObject
from robocsl.storage.room_map import (
    FILE,
    ObjectState,
    StoredBin,
    StoredObject,
    StoredRoom,
    load_room,
    save_room,
)

_MAX_PATH_POINTS = 2000
_DECIMALS = 3


class RoomStore:
    """With no folder it stores nothing. With `is_new_room`, an earlier map is of no use."""

    def __init__(
        self, folder: Path | None, scene: Scene, navigator: Navigator, is_new_room: bool
    ) -> None:
        assert scene.room is not None
        self._folder, self._scene, self._room = folder, scene, scene.room
        self._navigator, self._is_new_room = navigator, is_new_room
        self._bins = {
            n: StoredBin(x=b.x, y=b.y, radius=b.radius) for n, b in scene.all_bins.items()
        }
        self.is_finished = False
        navigator.on_change = self.save

    def restore(self) -> bool:
        """Take over the stored map, if it is of this room. Return whether there was one."""
        stored = None if self._is_new_room or self._folder is None else load_room(self._folder)
        if stored is None or (stored.length, stored.width) != (self._room.length, self._room.width):
            return False
        navigator, self.is_finished = self._navigator, stored.is_finished
        navigator.localiser.distrust(Pose(*stored.pose))
        navigator.trail = [] if stored.is_finished else [complex(*place) for place in stored.path]
        try:
            navigator.floor.restore(stored.free_floor)
        except ValueError:
            raise InputError(f"{self._folder}/{FILE} is damaged; remove it") from None
        # After a finished run, other objects may have been put where the left ones stood.
        navigator.objects.all = [
            MappedObject(
                o.id,
                complex(o.x, o.y),
                o.sd,
                self._scene.object_radius / 2,
                o.state,
                o.record,
                o.bin,
            )
            for o in stored.objects
            if not stored.is_finished or o.state == "in question"
        ]
        return True

    def save(self) -> None:
        if self._folder is None:
            return
        navigator = self._navigator
        objects = [
            StoredObject(
                id=item.id,
                x=round(item.place.real, _DECIMALS),
                y=round(item.place.imag, _DECIMALS),
                sd=round(item.sd, _DECIMALS),
                state=cast(ObjectState, item.state),
                record=item.record,
                bin=item.bin,
            )
            for item in navigator.objects.all
        ]
        trail = navigator.trail[-_MAX_PATH_POINTS:]
        room = StoredRoom(
            length=self._room.length,
            width=self._room.width,
            bins=self._bins,
            pose=navigator.pose.pose,
            sd=round(navigator.pose.position_sd(), _DECIMALS),
            objects=tuple(objects),
            path=tuple((round(p.real, _DECIMALS), round(p.imag, _DECIMALS)) for p in trail),
            free_floor=navigator.floor.encoded(),
            is_finished=self.is_finished,
        )
        save_room(self._folder, room)
