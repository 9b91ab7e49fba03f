"""Drives by sonar: in straight legs over floor that has been swept, pinging a wall after each."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.config.units import DEGREE
from robocsl.perception.percepts import Detection
from robocsl.perception.sonar import outline
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.kinematics.arm import finger_overhang, searching_offset
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.robot.limiter import LimitError
from robocsl.skills.senses import Berth, Ending, Sight
from robocsl.skills.sonar.fixes import Fixes
from robocsl.skills.sonar.senses import SonarSenses
from robocsl.world.costmap import Costmap
from robocsl.world.objects import Track

_LEG, _TIGHT_LEG = 4.0, 1.6  # In the base's radii.
_ROOM_TO_SPARE = 2.5  # Cells.
_SECTOR, _GLANCE, _WIDEST_YAW = 24 * DEGREE, 35 * DEGREE, 95 * DEGREE
_HALVINGS = 5
_LEAST_STEP_BACK = 0.4  # Metres.
_OWN_RADII = 2.2  # Unknown floor within this many object radii of an object is taken to be it.
_HAND = np.array([[0.55, 0.16], [0.75, 0.2], [0.95, 0.16], [1.06, 0.0]])
"""One side of where the hand goes, as shares of the distance from the base to the object."""


class SonarDriver:
    def __init__(
        self, senses: SonarSenses, fixes: Fixes, scanner: SonarScanner, scene: Scene
    ) -> None:
        self._senses, self._fixes, self._scanner, self._scene = senses, fixes, scanner, scene
        self._robot, spec = senses.robot, senses.robot.spec
        assert spec.base is not None
        self._radius, self.speed = spec.base.radius, 0.85 * spec.base.speed
        self.width: float | None = None
        """Of the object that was last pinpointed, as the sonar makes it out."""
        area = (2.5 * scene.object_radius) ** 2
        seconds = 2 * math.tau / spec.arm.torso.speed
        reach = senses.nearest, senses.farthest
        self.sight = Sight(*reach, seconds, area, area / seconds, 2, spec.sonar.half_angle, 0.35)
        resting = spec.arm.torso_ahead + spec.sonar.rest_reach
        standoff = resting + min((grasp.distance for grasp in scene.grasps.values()), default=0.0)
        # The first keeps the resting fingers clear of any object, and the second those drawn back.
        clear = resting + finger_overhang(spec) + 1.25 * scene.object_radius
        stagings = max(clear, standoff), max(clear - spec.sonar.draw_back, standoff)
        sweep, own = (
            np.vstack([_HAND, _HAND * [1, -1]]) * standoff,
            _OWN_RADII * scene.object_radius,
        )
        # A beam narrows with range, so it measures from as far as its lessons, if that matters.
        back = resting + scene.start.distance.typical - stagings[0]
        slack, back = 0.6 * scene.object_radius, back * (back >= _LEAST_STEP_BACK)
        self.berth = Berth(standoff, stagings, sweep, own, slack, False, back)

    def follow(self, path: Floats, interrupt: Callable[[], bool]) -> Ending:
        senses = self._senses
        planned = Costmap(senses.world, senses.pose)
        while len(path):
            if interrupt():
                return "interrupted"
            end = _last_in_line(planned, senses.pose, path, _LEG * self._radius)
            spare = _clearance(planned, senses.pose, path[end]) - self._radius
            if spare < _ROOM_TO_SPARE * planned.grid.cell:
                self._fixes.fix()
                end = _last_in_line(planned, senses.pose, path, _TIGHT_LEG * self._radius)
            self.shift(Pose(*path[end].tolist()).seen_from(senses.pose))
            path = path[end + 1 :]
        return "arrived"

    def shift(self, step: Pose) -> None:
        """Go straight there. The arm turns to a wall meanwhile, to ping it on arrival."""
        robot, senses, fixes = self._robot, self._senses, self._fixes
        if (length := math.hypot(step.x, step.y)) < senses.world.grid.cell / 3:
            return
        senses.arm.lift()
        if not robot.limiter.can_slide:
            turn = math.remainder(math.atan2(step.y, step.x), math.pi)
            senses.turn(turn)
            step = Pose(math.copysign(length, step.x or 1), 0)
        axis = fixes.least_sure_axis()
        if self._scanner.is_blind or not (yaws := fixes.yaws(axis)):
            robot.step(step._replace(heading=0.0))
            return
        with self._scanner.pointing(senses.arm.raised._replace(yaw=yaws[0])):
            robot.step(step._replace(heading=0.0))
        if not fixes.listen(axis, tries=1):
            fixes.fix()

    def turn_to(self, heading: float) -> None:
        self._senses.arm.lift()
        self._senses.turn(wrap(heading - self._senses.pose.heading))

    def scan(self, headings: Iterable[float], width: float = _SECTOR) -> None:
        """The torso pans, and the base turns only if it cannot."""
        senses, left = self._senses, list(headings)
        while left:
            yaws = {each: wrap(each - senses.pose.heading) for each in left}
            left = [each for each, yaw in yaws.items() if not self._can_pan_to(yaw)]
            if reached := [yaw for each, yaw in yaws.items() if each not in left]:
                self._fixes.fix()
                senses.search(min(reached) - width, max(reached) + width)
                self._fixes.check_sonar()
            if left:
                nearest = min((yaws[each] for each in left), key=abs)
                turn = min(abs(nearest) + (len(left) > 1) * _WIDEST_YAW / 2, math.pi)
                self.turn_to(senses.pose.heading + math.copysign(turn, nearest))

    def look_at(self, place: Pose, again: bool) -> None:
        """A second look is from a step to the side, since the first echo hides all behind it."""
        senses = self._senses
        facing, planned = senses.pose.facing(place), Costmap(senses.world, senses.pose)
        back = max(self.sight.nearest + self._radius - facing.distance_to(place), 0)
        sides = (1.2 * self._radius, -1.2 * self._radius) if again else ()
        for stand in (facing.then(Pose(-back, side)) for side in (*sides, 0)):
            if _clearance(planned, senses.pose, np.array(stand[:2])) >= planned.radius:
                self.shift(stand.seen_from(senses.pose))
                break
        self.scan([senses.pose.facing(place).heading], _GLANCE)

    def pinpoint(self, track: Track) -> bool:
        """Bisect for the object's sides, from above."""
        senses, spec = self._senses, self._robot.spec
        torso, objects = Pose(spec.arm.torso_ahead, 0), senses.world.objects
        place = objects.place(track).seen_from(senses.pose)
        offset = searching_offset(spec, torso.facing(place).heading)
        distance = torso.distance_to(place) - senses.arm.searching.reach
        senses.turn_arm_to(senses.arm.searching._replace(yaw=offset.yaw))
        view = self._scanner.view(distance, self._scene.object_radius, offset)
        try:
            sides = outline.find_sides(view, _HALVINGS)
        except LimitError:  # it is further round than the map says
            return True
        if sides is None:
            return False
        found = torso.turned(self._scanner.yaw_to_face(distance, offset)).then(sides.centre)
        # The sides of a box that echo are those of its near face.
        found = torso.facing(found).ahead(torso.distance_to(found) + _depth(sides.width, spec))
        radius = min(0.7 * sides.width + senses.world.grid.cell, 1.4 * self._scene.object_radius)
        senses.hear(())
        seen = Detection(found._replace(heading=0.0), radius, 0.0)
        while double := senses.track_at(seen.place, radius / 2, but=track):
            if double.number or not double.distance:  # it has been visited, or a feed named it
                break
            objects.remove(double)
        if not track.number and ((double and double.number) or senses.is_furniture(seen)):
            return False
        objects.move(track, senses.world.graph.last, seen)
        self.width = sides.width
        return True

    def park(self, place: Pose) -> None:
        """The manipulator drives the rest of the way, if the object is to be grasped."""
        self._robot.step(Pose(0, 0, math.atan2(place.y, place.x)))

    def back_away(self) -> None:
        self._senses.arm.lift()

    def _can_pan_to(self, yaw: float) -> bool:
        return self._senses.arm.can_face(yaw + math.copysign(_SECTOR / 2, yaw))


def _depth(width: float, spec: RobotSpec) -> float:
    return max(width - spec.gripper.opening / 2, 0) / 2


def _last_in_line(planned: Costmap, start: Pose, path: Floats, longest: float) -> int:
    """The furthest point of the path that a straight line reaches with as much room as the path."""
    along = np.minimum.accumulate(planned.clearance[planned.grid.cells(path)])
    enough = np.minimum(along, planned.radius + _ROOM_TO_SPARE * planned.grid.cell)
    here = float(planned.clearance[planned.grid.cells(start)])
    lengths = np.maximum.accumulate(np.hypot(*(path - start[:2]).T))
    for end in np.flatnonzero(lengths < longest)[::-1].tolist():
        if _clearance(planned, start, path[end]) >= min(enough[end], here) - planned.grid.cell / 2:
            return int(end)
    return 0


def _clearance(planned: Costmap, start: Pose, end: Floats) -> float:
    return float(planned.clearance[planned.grid.cells(np.linspace(start[:2], end, 40))].min())
