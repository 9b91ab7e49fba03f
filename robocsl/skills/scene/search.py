"""A locator that finds the next object with the robot's own sonar."""

import math
from statistics import fmean, median

from robocsl.perception.sightings import Sighting
from robocsl.perception.sonar import centring
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import PolarOffset, Pose
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.skills.scene.travel import footprint
from robocsl.world.routes import Segment

_SECTORS = 3  # The torso sweeps one sector of the circle, and then the base turns to the next.
_STEP = math.radians(3)  # The yaw between pings.
_MIN_ECHOES = 3  # A shorter run of echoes is taken for noise.
_MAX_GAP = 2.5 * _STEP  # Echoes of one object are less than this apart, so one ping may be lost.
_KNOWN_RADII = 1.2  # An object within this many radii of a bin or a visited object is ignored.
_CENTRE_DEPTH = 0.35  # The centre is put this share of `object_radius` behind the near side.


class SonarSearch:
    """Finds the nearest object in the first sector that has one, ignoring bins and visited ones.

    A sonar cannot tell which way an object faces, so the scene's `start` orientation is assumed.
    """

    def __init__(self, robot: Manipulator) -> None:
        robot.spec.require_sonar("with no locator, finding objects")
        self._robot = robot

    def locate(self) -> Sighting | None:
        travel = self._robot.travel
        for _ in range(_SECTORS):
            found = self._sweep()
            self._robot.rest_arm()
            if found is not None:
                return Sighting(found, tuple(self._robot.left_behind()))
            if self._robot.spec.base is None:
                break
            travel.follow([Segment(math.tau / _SECTORS, 0.0)])
        return None

    def _sweep(self) -> Pose | None:
        """Sweep one sector, group the echoes into runs, and return the nearest new object."""
        robot, scene = self._robot, self._robot.scene
        rest = Aim(robot.spec.sonar.rest_reach, robot.spec.sonar.rest_height)
        count = round(math.pi / _SECTORS / _STEP)
        yaws = [i * _STEP for i in range(count, -count - 1, -1)]
        runs: list[list[tuple[float, float]]] = []
        for yaw in yaws:
            distance = robot.scanner.ping(rest._replace(yaw=yaw))
            if distance is None or distance > scene.search_range:
                continue
            for run in runs:
                if run[-1][0] - yaw < _MAX_GAP and abs(run[-1][1] - distance) < scene.object_radius:
                    run.append((yaw, distance))
                    break
            else:
                runs.append([(yaw, distance)])
        robot.rest_arm()
        robot.scanner.check_not_stuck(PolarOffset())
        candidates = [
            (median(distance for _, distance in run), fmean(yaw for yaw, _ in run))
            for run in runs
            if len(run) >= _MIN_ECHOES
        ]
        places = (self._pinpoint(distance, yaw) for distance, yaw in sorted(candidates))
        return next((place for place in places if place and not self._is_known(place)), None)

    def _pinpoint(self, distance: float, yaw: float) -> Pose | None:
        """Centre on a candidate, and return its pose in the base frame."""
        robot, radius = self._robot, self._robot.scene.object_radius
        view = robot.scanner.view(distance + _CENTRE_DEPTH * radius, radius, PolarOffset(yaw))
        bearing = centring.find_bearing(view, centring.THOROUGH_HALVINGS)
        near = None if bearing is None else centring.find_range(view, bearing)
        if bearing is None or near is None:
            return None
        reach = view.rest.reach + near + _CENTRE_DEPTH * radius
        place = Pose(robot.spec.arm.torso_ahead, 0, yaw + bearing).ahead(reach)
        return place.turned(math.pi - robot.scene.start.orientation.typical)

    def _is_known(self, place: Pose) -> bool:
        robot, known = self._robot, self._robot.left_behind()
        bins = map(footprint, robot.scene.all_bins.values())
        known += [bin.seen_from(robot.travel.odometry) for bin in bins]
        return any(math.dist(place[:2], c[:2]) < _KNOWN_RADII * c.radius for c in known)
