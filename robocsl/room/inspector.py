"""Finds an object's exact place and its width, from above and from wherever the robot stands."""

import cmath
import math

import numpy as np

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.perception.sightings import ObjectGoneError
from robocsl.perception.sonar import outline
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.limiter import LimitError
from robocsl.room.navigator import Navigator
from robocsl.room.objects import SAME_OBJECT_RADII, MappedObject

_HALVINGS = 5
_MAX_NEARER = 0.07  # Metres. An object that seems this much nearer than mapped is inspected again.
_FAR_SHARE = 0.6  # Of the floor map's sight. Farther off, a neighbour is too often in the beam.


class Inspector:
    def __init__(
        self, spec: RobotSpec, scene: Scene, navigator: Navigator, scanner: SonarScanner
    ) -> None:
        self._spec, self._radius = spec, scene.object_radius
        self._navigator, self._arm, self._scanner = navigator, navigator.arm, scanner

    def can_see(self, item: MappedObject) -> bool:
        """Return whether the beam could pass both of its sides without meeting anything else."""
        navigator, floor, aim = self._navigator, self._navigator.floor, self._arm.search_aim
        yaw, reach = navigator.to_polar(item.place)
        slack, distance = self._radius + outline.MARGIN, reach - aim.reach
        if not aim.height < distance < _FAR_SHARE * floor.sight:
            return False
        swing = self._spec.sonar.half_angle + math.atan2(slack, distance)
        if not all(navigator.can_look(yaw + side * swing) for side in (1, -1)):
            return False
        own = floor.near([(item.place, SAME_OBJECT_RADII * self._radius)])
        others = floor.places[(navigator.blocked() & ~own) | floor.is_furniture]
        offsets = (others - navigator.torso) * cmath.rect(1, -navigator.pose.heading - yaw)
        offsets -= aim.reach
        is_in_beam = np.abs(np.angle(offsets)) < swing + self._spec.sonar.half_angle
        return not (is_in_beam & (np.abs(offsets) < distance + slack)).any()

    def inspect(self, item: MappedObject) -> None:
        """Update the object's place and width. Raise ObjectGoneError if it is not there."""
        mapped, torso = item.place, self._navigator.torso
        self._find_sides(item)
        # A beam that was aimed well beyond the foot hears the top, which seems nearer and wider.
        if abs(mapped - torso) - abs(item.place - torso) > _MAX_NEARER:
            item.place = (item.place + mapped) / 2
            self._find_sides(item)

    def _find_sides(self, item: MappedObject) -> None:
        navigator, aim = self._navigator, self._arm.search_aim
        yaw, reach = navigator.to_polar(item.place)
        navigator.prepare_to_look(yaw)
        offset = self._arm.search_offset(yaw)
        view = self._scanner.view(reach - aim.reach, self._radius, offset)
        try:
            sides = outline.find_sides(view, _HALVINGS)
        except LimitError:  # it is farther round than the map says, so it waits for a better view
            return
        if sides is None:
            raise ObjectGoneError("nothing echoes where the map has an object")
        facing = navigator.pose.heading + self._scanner.yaw_to_face(view.distance, offset)
        item.place = navigator.torso + sides.centre * cmath.rect(1, facing)
        item.sd, item.width = navigator.pose.position_sd(), sides.width
        # The corners of a box that is seen face on stand out by more than half its width.
        item.radius = min(sides.width / math.sqrt(2) + navigator.floor.cell, self._radius)
