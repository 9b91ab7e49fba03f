"""Parks the base at an object, on a side where the arm has room to work."""

import math
from contextlib import suppress
from typing import Literal

import numpy as np

from robocsl.robot.interfaces import StallError
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera.senses import Senses
from robocsl.skills.camera.viewpoints import STANDOFF
from robocsl.skills.go import Go
from robocsl.world.costmap import RADIUS, Costmap
from robocsl.world.grid import CELL, placed
from robocsl.world.objects import Track

Parking = Literal["parked", "gone", "unreachable"]

_SIDES = np.arange(24) * np.pi / 12
_STAGING, _CRAMPED_STAGING = (
    0.46,
    0.36,
)  # From the object. The base stops here first, to place it exactly.
_SWEEP = np.array([[0.36, 0.0], [0.3, 0.12], [0.3, -0.12], [0.2, 0.15], [0.2, -0.15]])
"""The outline of where the hand goes as it looks, in the parked base's frame."""
_ARM_ROOM, _AMPLE_ROOM, _CRAMPED_COST = 0.045, 0.2, 12.0
_BASE_ROOM = RADIUS - 0.02
_FOUND_WITHIN, _TRIES = 0.2, 3


class Approach:
    def __init__(self, senses: Senses, go: Go) -> None:
        self._senses, self._go = senses, go
        self.is_parked = False

    def estimate(self, track: Track, planned: Costmap) -> float:
        """Seconds; infinite if there is no way to it."""
        stand = self._stand(track, planned)
        return math.inf if stand is None else self._go.estimate(float(planned.cost_to(stand)) + 0.3)

    def run(self, track: Track) -> Parking:
        senses, go = self._senses, self._go
        objects = senses.world.objects
        for _ in range(_TRIES):
            if not self._has_room(track):
                stand = go.run(
                    lambda now: self._stand(track, now),
                    objects.place(track),
                    lambda: track not in objects.tracks,
                )
                if stand is None:
                    return "unreachable" if track in objects.tracks else "gone"
                go.turn_to(senses.pose.facing(objects.place(track)).heading)
            if not self._find_again(track):
                return "gone"
            if self._has_room(track):
                place = objects.place(track).seen_from(senses.pose)
                go.steering.shift(Pose(0, 0).facing(place).ahead(math.hypot(*place[:2]) - STANDOFF))
                self.is_parked = True
                return "parked"
        return "unreachable"

    def back_away(self) -> None:
        """Return over the floor by which the base came, until it is free to turn and drive."""
        if self.is_parked:
            self.is_parked = False
            with suppress(StallError), self._senses.robot.limiter.moving(self._go.arm_pose()):
                self._go.steering.shift(Pose(STANDOFF - _CRAMPED_STAGING, 0))

    def _find_again(self, track: Track) -> bool:
        """Look down, and take the object that is nearest to where the track should be."""
        senses, objects = self._senses, self._senses.world.objects
        expected = objects.place(track)
        for _ in range(2):
            self._go.glance_down()
            pose = senses.pose
            gaps = [
                pose.then(each.place).distance_to(expected) for each in senses.latest.detections
            ]
            if gaps and min(gaps) < _FOUND_WITHIN + track.radius:
                objects.move(
                    track, senses.world.graph.last, senses.latest.detections[np.argmin(gaps)]
                )
                return True
        objects.remove(track)
        return False

    def _has_room(self, track: Track) -> bool:
        """Whether the base can go straight in from where it stands."""
        senses = self._senses
        place = senses.world.objects.place(track)
        seen = place.seen_from(senses.pose)
        if math.hypot(*seen[:2]) > _STAGING + 0.2 or abs(math.atan2(seen.y, seen.x)) > 0.4:
            return False
        heading = np.array([senses.pose.facing(place).heading])
        return bool(self._room(track, heading, senses.pose.distance_to(place))[0] > -CELL / 2)

    def _stand(self, track: Track, planned: Costmap) -> Pose | None:
        place = self._senses.world.objects.place(track)
        for distance in (_STAGING, _CRAMPED_STAGING):
            room = self._room(track, _SIDES, distance)
            stands = [place._replace(heading=side).ahead(-distance) for side in _SIDES.tolist()]
            costs = planned.cost_to(stands) + _CRAMPED_COST * np.maximum(_AMPLE_ROOM - room, 0)
            if np.isfinite(costs[room >= 0]).any():
                return stands[int(np.where(room >= 0, costs, np.inf).argmin())]
        return None

    def _room(self, track: Track, headings: np.ndarray, distance: float) -> np.ndarray:
        """For each heading, the room to spare, or lacking, on the way in and round the hand."""
        world = self._senses.world
        place, grid = world.objects.place(track), world.grid
        is_own = grid.disc(place, track.radius + 1.5 * CELL) & (grid.overhead <= 1)
        others = world.obstacles(without=track) & ~is_own
        is_low = np.zeros_like(others)
        for other in world.objects.tracks:
            is_low |= grid.disc(world.objects.place(other), other.radius + CELL)
        is_near = grid.disc(place, 0.9)
        all_points, tall = (
            grid.points(np.argwhere(m & is_near)) for m in (others, others & ~is_low)
        )
        way_in = np.column_stack([np.linspace(STANDOFF - distance, 0, 5), np.zeros(5)])
        forbidden, rooms = world.forbidden(), []
        for heading in headings.tolist():
            parked = place._replace(heading=heading).ahead(-STANDOFF)
            base, hand = (
                _gap(placed(parked, way_in), all_points),
                _gap(placed(parked, _SWEEP), tall),
            )
            is_forbidden = forbidden[grid.cells(parked)]
            rooms.append(-1 if is_forbidden else min(base - _BASE_ROOM, hand - _ARM_ROOM))
        return np.array(rooms)


def _gap(points: np.ndarray, others: np.ndarray) -> float:
    return float(np.linalg.norm(points[:, None] - others, axis=-1).min(initial=np.inf))
