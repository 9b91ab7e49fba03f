"""Brings the arm to an object's viewpoints and to the bins, in a room."""

import cmath
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, Scene
from robocsl.errors import HardwareError
from robocsl.perception.sightings import ObjectGoneError, Sighting
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.kinematics.arm import finger_overhang
from robocsl.robot.kinematics.frames import PolarOffset, Pose, Viewpoint, wrap
from robocsl.robot.limiter import SafetyLimiter
from robocsl.room.arm import RoomArm
from robocsl.room.inspector import Inspector
from robocsl.room.navigator import Navigator
from robocsl.room.objects import OWN_RADII, MappedObject
from robocsl.room.paths import Paths
from robocsl.room.stands import DIRECTIONS, Stand, Stands
from robocsl.skills.scene.grasping import widest_object
from robocsl.skills.scene.travel import Travel

_REACH_TOLERANCE = 0.008  # Metres. The arm corrects a smaller error, and the base a larger one.
_IN_LINE = math.radians(8)  # A viewpoint within this angle is reached straight, with the arm low.
_AIM_SD = 0.025  # Metres. An object whose place is less certain is inspected again.
_JOURNEY_SECONDS = 6.0  # Added for any other viewpoint, to raise the arm and correct the pose.
_RIM_TOLERANCE = 0.05  # Metres from its expected range within which a bin's rim must echo.
_BELOW_AXIS = 0.6  # The rim is this share of the half angle below the axis, so the load tilts less.


class RoomTravel(Travel):
    """Its `odometry` is the best estimate of the base's pose in the room."""

    grasp_halvings = 4  # The object has been placed from nearby, and every step costs time.

    def __init__(
        self, spec: RobotSpec, scene: Scene, limiter: SafetyLimiter, scanner: SonarScanner
    ) -> None:
        assert scene.room is not None
        self._scanner, self._arm = scanner, RoomArm(spec, limiter, scanner)
        self.navigator = Navigator(spec, scene, scene.room, limiter, self._arm)
        self.inspector = Inspector(spec, scene, self.navigator, scanner)
        super().__init__(spec, scene, limiter)
        scanner.turn_away = lambda _: self._raise_sonar()
        # The first viewpoint keeps the fingers clear even if the map is wrong by one radius.
        least = 2 * scene.object_radius + finger_overhang(spec) - spec.sonar.draw_back
        distances = sorted(scene.viewpoints.distances)
        self._first_distance = next((d for d in distances if d >= least), least)
        self._target, self._heading = 0j, 0.0

    @property
    def odometry(self) -> Pose:
        return self.navigator.pose.pose

    @odometry.setter
    def odometry(self, pose: Pose) -> None:
        """Ignore it: only the walls can say where the base is."""

    def plan_visit(self, item: MappedObject, paths: Paths) -> tuple[float, Stand] | None:
        """Return the seconds to the best stand for sensing and then grasping, and that stand."""
        stands, reach = self._stands(item.place), self._spec.sonar.rest_reach
        nearest = min(
            (g.distance for g in self._scene.grasps.values()), default=self._first_distance
        )
        options = []
        for direction in DIRECTIONS:
            if stands.facing(direction, reach + nearest):
                for stand in stands.facing(direction, reach + self._first_distance):
                    close = stand.place - direction * (self._first_distance - nearest)
                    if paths.spare_along(stand.place, close).min() >= 0:
                        options.append((self._seconds_to(stand, paths), stand))
        best = min(options, key=lambda option: option[0], default=None)
        return best if best and math.isfinite(best[0]) else None

    def visit(self, item: MappedObject, stand: Stand) -> bool:
        """Go to the stand, and place the object exactly if that is still to do.

        Return False if the way is blocked. Raise ObjectGoneError if the object is not there.
        """
        if self._drive_to(stand):
            if (
                item.width is None
                or math.hypot(item.sd, self.navigator.pose.position_sd()) > _AIM_SD
            ):
                self.inspector.inspect(item)
            self.is_centred = True
        return self.is_centred

    def sighting_of(self, item: MappedObject) -> Sighting:
        """Its heading is unknown, so the robot is taken to see it from the scene's usual side."""
        x, y, _ = Pose(item.place.real, item.place.imag).seen_from(self.odometry)
        side = self.navigator.to_polar(item.place)[0] + math.pi
        target = Pose(x, y, wrap(side - self._scene.start.orientation.typical))
        return Sighting(target, width=item.width, is_too_wide=self.is_too_wide(item))

    def is_too_wide(self, item: MappedObject) -> bool:
        return (item.width or 0.0) > widest_object(self._spec, self._scene)

    def set_target(self, sighting: Sighting, viewpoints: Sequence[Viewpoint]) -> None:
        pose = self.navigator.pose
        self._target = pose.to_room(complex(sighting.target.x, sighting.target.y))
        self._heading = pose.heading + sighting.target.heading
        self._paths, stands = self.navigator.paths(), self._stands(self._target)
        self._viewpoints = {}
        for viewpoint in viewpoints:
            direction, reach = self._polar_of(viewpoint)
            found = stands.facing(direction, reach)
            if self._is_in_line(viewpoint):
                step = self._step_in_line(viewpoint)
                is_clear = (
                    self._paths.spare_along(pose.place, pose.place + step).min()
                    >= min(self._paths.spare_along(pose.place, pose.place).min(), 0)
                    - self.navigator.floor.cell
                )
                if is_clear and (found or viewpoint.distance <= self._first_distance):
                    self._viewpoints[viewpoint] = Stand(pose.place + step, pose.heading)
            elif found := [s for s in found if math.isfinite(self._paths.lengths(s.place))]:
                self._viewpoints[viewpoint] = found[0]

    def seconds(self, goal: Viewpoint, origin: Viewpoint | None = None) -> float | None:
        assert self._spec.base is not None
        if (stand := self._viewpoints.get(goal)) is None:
            return None
        start = self.navigator.pose.place if origin is None else self._viewpoints[origin].place
        if self._is_in_line(goal) if origin is None else goal.orientation == origin.orientation:
            return abs(stand.place - start) / self._spec.base.speed
        length = min(float(self._paths.lengths(stand.place, start)), 10 * abs(stand.place - start))
        return _JOURNEY_SECONDS + length / self._spec.base.speed

    def can_sense_from(self, viewpoint: Viewpoint) -> bool:
        """An object may face any way, so the fingers must clear its whole radius."""
        is_clear = viewpoint.distance >= finger_overhang(self._spec) + self._scene.object_radius
        return is_clear and super().can_sense_from(viewpoint)

    def vantage(self) -> tuple[Viewpoint, PolarOffset] | None:
        """The robot looks from above, from the stand at which it has just arrived."""
        yaw, reach = self.navigator.to_polar(self._target)
        distance = reach - self._arm.search_aim.reach
        if not (self.is_centred and self._arm.is_raised and self.navigator.can_look(yaw)):
            return None
        self.navigator.prepare_to_look(yaw)
        side = wrap(self.navigator.pose.heading + yaw + math.pi - self._heading)
        return Viewpoint(distance, side), self._arm.search_offset(yaw)

    def go_to(self, goal: Viewpoint) -> PolarOffset:
        if not self._is_in_line(goal):
            self.is_centred = False
            if not self._drive_to(self._viewpoints[goal]):
                raise ObjectGoneError("the way to it is no longer clear")
            self.navigator.fix()
        step = self._step_in_line(goal)
        is_far = abs(step) > _REACH_TOLERANCE
        yaw, reach = self.navigator.to_polar(self._target - (step if is_far else 0))
        offset = PolarOffset(yaw, reach - self._polar_of(goal)[1])
        if must_lower := self._arm.is_raised:
            self._arm.face(yaw)
        with self.navigator.shifting(step) if is_far else nullcontext():
            if must_lower:
                self._scanner.rest(offset._replace(reach=-self._spec.sonar.draw_back))
        return offset

    def nudge(self, length: float) -> bool:
        step = cmath.rect(length, cmath.phase(self._target - self.navigator.torso))
        self.navigator.shift(step)
        self._target += step
        return True

    def ready_arm(self, reach: float = 0.0) -> None:
        if self.is_centred and not self._arm.is_raised and self._limiter.last_goal:
            self._scanner.rest(PolarOffset(self.navigator.to_polar(self._target)[0], reach))
        else:
            self._arm.lift()

    def plan_delivery(self, bin: Bin, reach: float | None, paths: Paths) -> Stand | None:
        """Return the best stand for a hand at `reach`, or for the nearest of the scene's grasps."""
        if reach is None:
            distances = (grasp.distance for grasp in self._scene.grasps.values())
            reach = self._spec.sonar.rest_reach + min(distances, default=0.0)
        reach = max(reach, bin.radius + self._base_beyond_torso)
        stands = Stands(self._spec, self.navigator, complex(bin.x, bin.y), bin.radius)
        options = [stand for way in DIRECTIONS for stand in stands.facing(way, reach)]
        best = min(options, key=lambda stand: self._seconds_to(stand, paths), default=None)
        return best if best and math.isfinite(self._seconds_to(best, paths)) else None

    def is_bin_blocked(self, bin: Bin) -> bool:
        return self.plan_delivery(bin, None, self.navigator.paths()) is None

    def go_to_bin(self, bin: Bin, reach: float) -> PolarOffset | None:
        navigator, centre = self.navigator, complex(bin.x, bin.y)
        if navigator.localiser.other_guesses:
            navigator.fix()
        if (stand := self.plan_delivery(bin, reach, navigator.paths())) is None:
            return None
        if not self._drive_to(stand):
            raise HardwareError("the way to the bin is no longer clear; take the object by hand")
        reach = max(reach, bin.radius + self._base_beyond_torso)
        # Lost pings or a poor fix can hide the rim, so it gets a second try after a new fix.
        for fix in (navigator.fix, navigator.stand_and_fix):
            fix()
            yaw, distance = navigator.to_polar(centre)
            if abs(distance - reach) > _REACH_TOLERANCE:
                navigator.shift(cmath.rect(distance - reach, navigator.pose.heading + yaw))
            yaw, distance = navigator.to_polar(centre)
            if self._arm.is_blind or self._hears_rim(bin, yaw, distance):
                self._arm.face(yaw)
                return PolarOffset(yaw)
        raise HardwareError(
            f"the sonar finds no bin at x = {bin.x:g} m, y = {bin.y:g} m, so the object is "
            "still in the jaw; put the bin there, and run again"
        )

    def leave_bin(self) -> None:
        self._arm.is_blind = False
        self._arm.lift()

    def reset(self) -> None:
        self.is_centred = self._arm.is_blind = False

    @contextmanager
    def round_trip(self) -> Iterator[None]:
        """In a room, there is no need to come back."""
        yield

    @property
    def _base_beyond_torso(self) -> float:
        assert self._spec.base is not None
        return self._spec.base.radius + 3 * self.navigator.floor.cell

    def _hears_rim(self, bin: Bin, yaw: float, distance: float) -> bool:
        """Look down at the near side of the bin."""
        sonar, aim = self._spec.sonar, self._arm.search_aim
        ahead, below = distance - bin.radius - aim.reach, aim.height - bin.height
        pitch = sonar.half_angle * _BELOW_AXIS - math.atan2(below, ahead)
        yaw -= math.atan2(sonar.pose.left, distance - bin.radius)
        self.navigator.prepare_to_look(yaw)
        _, heard = self._arm.ping(aim._replace(pitch=pitch, yaw=yaw), 3)
        return abs((heard or math.inf) - math.hypot(ahead, below)) <= _RIM_TOLERANCE

    def _raise_sonar(self) -> None:
        self._scanner.point(self._arm.raised(self._arm.yaw))

    def _drive_to(self, stand: Stand) -> bool:
        self.is_centred = False
        return self.navigator.go(*stand)

    def _seconds_to(self, stand: Stand, paths: Paths) -> float:
        assert self._spec.base is not None
        turn = abs(wrap(stand.heading - self.navigator.pose.heading)) / self._spec.base.turn_speed
        return float(paths.lengths(stand.place)) / self._spec.base.speed + 2 * turn

    def _stands(self, target: complex) -> Stands:
        return Stands(self._spec, self.navigator, target, OWN_RADII * self._scene.object_radius)

    def _polar_of(self, viewpoint: Viewpoint) -> tuple[complex, float]:
        """Return the direction and the distance from the object to the torso's axis."""
        direction = cmath.rect(1, self._heading + viewpoint.orientation)
        return direction, self._spec.sonar.rest_reach + viewpoint.distance

    def _is_in_line(self, viewpoint: Viewpoint) -> bool:
        away = (self.navigator.torso - self._target) / self._polar_of(viewpoint)[0]
        return abs(cmath.phase(away)) < _IN_LINE

    def _step_in_line(self, viewpoint: Viewpoint) -> complex:
        toward = self._target - self.navigator.torso
        return toward * (1 - self._polar_of(viewpoint)[1] / abs(toward))
