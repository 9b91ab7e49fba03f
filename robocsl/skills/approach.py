"""Parks the base at an object, on a side where the arm has room to work."""

import math
from typing import Literal

import numpy as np

from robocsl.arrays import Floats
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.go import Go
from robocsl.skills.senses import Driver, Senses
from robocsl.world.costmap import Costmap
from robocsl.world.grid import placed
from robocsl.world.objects import Track

Parking = Literal["parked", "gone", "unreachable"]

_SIDES = np.arange(24) * np.pi / 12
_ARM_ROOM, _AMPLE_ROOM, _CRAMPED_COST = 0.045, 0.2, 12.0
_BOXED_IN_COST = 5.0  # In metres.
_BASE_ROOM = 0.9  # Of the footprint, since the last of the way is straight and slow.
_FACING, _SAME_SIDE = 0.4, 1.0  # Radians.
_TRIES, _LOOKS, _PLANS = 4, 2, 12


class Approach:
    def __init__(self, senses: Senses, go: Go, driver: Driver) -> None:
        self._senses, self._go, self._driver, self._berth = senses, go, driver, driver.berth
        self.is_parked = False

    def estimate(self, track: Track, planned: Costmap) -> float:
        """Seconds; infinite if there is no way to it."""
        if (stand := self._stand(track, planned)) is None:
            return math.inf
        return self._go.estimate(float(planned.cost_to(stand)) + self._berth.standoff)

    def run(self, track: Track) -> Parking:
        senses, driver, objects = self._senses, self._driver, self._senses.world.objects
        looks = 0
        for _ in range(_TRIES):
            if not self._has_room(track) and not self._go_to_staging(track):
                if track not in objects.tracks:
                    return "gone"
                if track.poor_sides:
                    track.poor_sides = []
                elif (looks := looks + 1) > _LOOKS or not self._look_from_near(track, looks > 1):
                    break
            elif not driver.pinpoint(track):
                objects.remove(track)
                return "gone"
            elif self._has_room(track):
                driver.park(objects.place(track).seen_from(senses.pose))
                self.is_parked = True
                return "parked"
        return "unreachable" if track in objects.tracks else "gone"

    def try_another_side(self, track: Track) -> bool:
        """Have the next `run` come from well round the object. False if there is no such way."""
        senses = self._senses
        self.back_away()
        track.poor_sides = [senses.pose.facing(senses.world.objects.place(track)).heading]
        if math.isinf(self.estimate(track, self._go.costmap())):
            track.poor_sides = []
        return bool(track.poor_sides)

    def back_away(self) -> None:
        if self.is_parked:
            self.is_parked = False
            self._driver.back_away()

    def _go_to_staging(self, track: Track) -> bool:
        senses, objects = self._senses, self._senses.world.objects
        stand = self._go.run(
            lambda now: self._stand(track, now),
            objects.place(track),
            lambda: track not in objects.tracks,
            _PLANS,
        )
        if stand is not None:
            self._driver.turn_to(senses.pose.facing(objects.place(track)).heading)
        return stand is not None

    def _look_from_near(self, track: Track, again: bool) -> bool:
        """What seems to hem it in may be only floor that has not been seen well."""
        place, planned = self._senses.world.objects.place(track), self._go.costmap()
        wanted = place.facing(planned.pose).ahead(1.2 * self._berth.stagings[0])
        stand = planned.nearest_reachable(wanted, self._berth.stagings[0])
        if stand is None:
            return False
        self._driver.follow(planned.path_to(stand), lambda: False)
        self._driver.look_at(place, again)
        return True

    def _has_room(self, track: Track) -> bool:
        """Whether the base can go straight in from where it stands."""
        senses, berth = self._senses, self._berth
        place = senses.world.objects.place(track)
        seen, distance = place.seen_from(senses.pose), senses.pose.distance_to(place)
        is_staged = (
            -berth.slack < distance - berth.stagings[1] < np.ptp(berth.stagings) + berth.slack
        )
        if not is_staged or abs(math.atan2(seen.y, seen.x)) > _FACING:
            return False
        heading = np.array([senses.pose.facing(place).heading])
        return bool(self._room(track, heading, distance)[0] > -senses.world.grid.cell / 2)

    def _stand(self, track: Track, planned: Costmap) -> Pose | None:
        place = self._senses.world.objects.place(track)
        for distance in self._berth.stagings:
            stands = [place._replace(heading=side).ahead(-distance) for side in _SIDES.tolist()]
            costs, room = planned.cost_to(stands), np.full(len(stands), -1.0)
            if (is_open := np.isfinite(costs)).any():
                room[is_open] = self._room(track, _SIDES[is_open], distance, planned.obstacles)
                costs = costs + _CRAMPED_COST * np.maximum(_AMPLE_ROOM - room, 0)
                for back in np.linspace(0, self._berth.step_back, 4)[1:].tolist():
                    behind = planned.cost_to([stand.ahead(-back) for stand in stands])
                    costs = costs + _BOXED_IN_COST * np.isinf(behind)
            if (room >= 0).any():
                return stands[int(np.where(room >= 0, costs, np.inf).argmin())]
        return None

    def _room(
        self, track: Track, headings: Floats, distance: float, obstacles: np.ndarray | None = None
    ) -> Floats:
        """For each heading, the room to spare, or lacking, on the way in and round the hand."""
        world, berth = self._senses.world, self._berth
        place, grid = world.objects.place(track), world.grid
        is_own = grid.disc(place, track.radius + 1.5 * grid.cell) & ~grid.is_tall
        is_own |= grid.disc(place, berth.own_radius) & ~grid.is_occupied
        others = (world.obstacles() if obstacles is None else obstacles) & ~is_own
        others &= grid.disc(place, distance + 2 * world.footprint.radius)
        is_low = np.zeros_like(others)
        for other in (each for each in world.objects.tracks if each is not track):
            if (at := world.objects.place(other)).distance_to(place) < 3 * distance:
                others |= grid.disc(at, 0.7 * other.radius)
                is_low |= grid.disc(at, other.radius + grid.cell) & berth.passes_over
        all_points, tall = (grid.points(np.argwhere(m)) for m in (others, others & ~is_low))
        way_in = np.column_stack([np.linspace(berth.standoff - distance, 0, 5), np.zeros(5)])
        forbidden, rooms = world.forbidden(), []
        for heading in headings.tolist():
            parked = place._replace(heading=heading).ahead(-berth.standoff)
            base = _gap(placed(parked, way_in), all_points) - _BASE_ROOM * world.footprint.radius
            hand = _gap(placed(parked, berth.sweep), tall) - _ARM_ROOM
            is_poor = any(
                abs(math.remainder(heading - s, math.pi)) < _SAME_SIDE for s in track.poor_sides
            )
            rooms.append(-1 if is_poor or forbidden[grid.cells(parked)] else min(base, hand))
        return np.array(rooms)


def _gap(points: Floats, others: Floats) -> float:
    return float(np.linalg.norm(points[:, None] - others, axis=-1).min(initial=np.inf))
