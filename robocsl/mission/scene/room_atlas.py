"""Keeps a room's map in the state folder. Each step of the base is stored before it is made."""

import math
from pathlib import Path

import numpy as np

from robocsl.config.scene import Scene
from robocsl.perception.percepts import Detection
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.sonar.fixes import LastKnown
from robocsl.skills.sonar.skill_set import RoomSkills
from robocsl.storage.journal import Journal
from robocsl.storage.room_map import (
    ObjectState,
    StoredBin,
    StoredObject,
    StoredRoom,
    load_room,
    save_room,
)
from robocsl.world.objects import Track

_MAX_PATH_POINTS = 2000


class RoomAtlas:
    """With no folder it stores nothing. With `is_new_room`, an earlier map is of no use."""

    def __init__(
        self,
        folder: Path | None,
        scene: Scene,
        skills: RoomSkills,
        journal: Journal,
        is_new_room: bool,
    ) -> None:
        assert scene.room is not None
        self._folder, self._scene, self._room = folder, scene, scene.room
        self._skills, self._world, self._journal = skills, skills.senses.world, journal
        stored = None if is_new_room or folder is None else load_room(folder)
        size = self._room.length, self._room.width
        self._stored = stored if stored and (stored.length, stored.width) == size else None
        self._ids: dict[Track, int] = {}
        self._path: list[tuple[float, float]] = []
        self._in_doubt: Pose | None = None
        self.is_finished = False
        skills.robot.before_step = self.save

    def last_known(self) -> LastKnown | None:
        """Where the robot may stand, after a stop or a restart. None if it has never been here."""
        senses, robot = self._skills.senses, self._skills.robot
        known: LastKnown | None = None
        if self._ids or self._path:
            known = LastKnown(senses.pose, self._in_doubt or robot.unfinished_step or Pose(0, 0))
        elif (stored := self._stored) is not None:
            known = LastKnown(Pose(*stored.pose), Pose(*stored.step))
            self.is_finished, self._path = stored.is_finished, list(stored.path)
        robot.unfinished_step = None
        self._in_doubt = known and known.step
        return known

    def note_found(self) -> None:
        """The robot knows its place, so the stored objects can be put in theirs."""
        stored, self._stored, self._in_doubt = self._stored, None, None
        world, radius = self._world, 0.75 * self._scene.object_radius
        for each in stored.objects if stored else ():
            place = Pose(each.x, each.y).seen_from(world.graph.pose(world.graph.last))
            track = world.objects.add(world.graph.last, Detection(place, radius, 1.0))
            is_known = each.record in self._journal.numbers
            track.number, track.is_settled = each.record if is_known else None, is_known
            self._ids[track] = each.id
            if self._state_of(track) == "done":
                world.objects.remove(track)

    def begin_afresh(self) -> None:
        """Other objects may have been put where the left ones stood, so only open work is kept."""
        for track in [*self._ids, *self._world.objects.tracks]:
            if track.number is None or self._state_of(track) in ("done", "left"):
                self._world.objects.remove(track)
                self._ids.pop(track, None)
        self._path, self.is_finished = [], False

    def missing(self) -> list[int]:
        """The objects that are still due, but whose places have been found bare."""
        gone = (track for track in self._ids if track not in self._world.objects.tracks)
        return [track.number for track in gone if track.number and self._state_of(track) == "to do"]

    def save(self, step: Pose | None = None) -> None:
        world, pose = self._world, self._skills.senses.pose
        if self._path[-1:] != [point := (round(pose.x, 3), round(pose.y, 3))]:
            self._path = [*self._path[1 - _MAX_PATH_POINTS :], point]
        if self._folder is None:
            return
        if self._in_doubt is not None:  # it is turning to find its place
            turns = self._in_doubt.heading, step.heading if step else 0.0
            pose = pose.turned(sum(min(turn, 0) for turn in turns))
            step = Pose(0, 0, sum(map(abs, turns)))
        covariance = world.estimate(self._skills.robot.odometry).covariance
        sd = math.sqrt(np.linalg.eigvalsh(covariance[:2, :2]).max())
        moved = max(math.hypot(*each[:2]) for each in (step or (0, 0), self._in_doubt or (0, 0)))
        bins = self._scene.all_bins.items()
        room = StoredRoom(
            length=self._room.length,
            width=self._room.width,
            bins={name: StoredBin(x=bin.x, y=bin.y, radius=bin.radius) for name, bin in bins},
            pose=pose,
            sd=round(math.hypot(sd, moved / 2), 3),
            step=step or Pose(0, 0),
            objects=self._stored.objects if self._stored else self._objects(sd),
            path=tuple(self._path),
            is_finished=self.is_finished,
        )
        save_room(self._folder, room)

    def _objects(self, sd: float) -> tuple[StoredObject, ...]:
        objects, stored = self._world.objects, []
        for track in objects.tracks:
            self._ids.setdefault(track, 1 + max(self._ids.values(), default=0))
        for track, id in self._ids.items():
            if track.number is not None or track in objects.tracks:
                x, y, _ = (round(each, 3) for each in objects.place(track))
                bin = self._journal.record(track.number).bin if track.number else None
                keys = {"state": self._state_of(track), "record": track.number, "bin": bin}
                stored.append(
                    StoredObject.model_validate(
                        {"id": id, "x": x, "y": y, "sd": round(sd, 3), **keys}
                    )
                )
        return tuple(stored)

    def _state_of(self, track: Track) -> ObjectState:
        if track.number is None:
            return "to do"
        record = self._journal.record(track.number)
        if (
            record.bin
            or record.unconfirmed
            or record.skipped
            or record.grasp in ("dropped", "gone")
        ):
            return "done"
        if record.is_open_question:
            return "in question"
        return "to do" if record.is_due and record.settled_label in self._scene.grasps else "left"
