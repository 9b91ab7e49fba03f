"""The robot at work on one object at a time: it travels, measures and grasps."""

from functools import lru_cache, partial
from typing import Literal

from robocsl.core.case import Reading
from robocsl.core.errors import InputError
from robocsl.core.task import START, Measurement
from robocsl.files.journal import Ping
from robocsl.files.robot import RobotSpec
from robocsl.files.scene import IGNORE, Scene
from robocsl.hal.clock import Clock
from robocsl.hal.gate import Gate, LimitError
from robocsl.hal.interfaces import Hardware
from robocsl.robot.geometry import Pose, Viewpoint
from robocsl.robot.grasping import Grasp, plan_grasp
from robocsl.robot.kinematics import Aim, inverse, lowest_point, rest_joints
from robocsl.robot.navigation import Leg, Routes, travel_seconds
from robocsl.robot.sensing import plan_sensing
from robocsl.robot.surroundings import Sighting

Outcome = Literal["held", "missed", "blocked", "left"]


class Robot:
    """Building one checks the scene against the robot's limits, and moves nothing."""

    def __init__(self, hardware: Hardware, clock: Clock, spec: RobotSpec, scene: Scene) -> None:
        self.spec = spec
        self.scene = scene
        self.clock = clock
        self.gate = Gate(hardware, spec, partial(lowest_point, spec))
        self._rest = rest_joints(spec)
        self._joints_for = lru_cache(4096)(partial(inverse, spec.arm, along=spec.sonar.mount))
        sensing = plan_sensing(spec, scene, self.gate)
        self.measurements = tuple(sensing)
        self.sensing = {s.name: s for s in sensing.values()}
        self._stands = {s.viewpoint.name: s.viewpoint.base_pose(spec) for s in sensing.values()}
        self._grasps = {name: self._plan_grasp(name) for name in scene.grasps}
        self.pings: list[list[Ping]] = []
        """The raw pings of each reading of the present object."""

    def rest_arm(self) -> None:
        self.gate.move(self._rest)

    def face(self, sighting: Sighting) -> dict[tuple[str, str], float]:
        """Take up a new object. Gives the expected seconds between the places that are open."""
        self._pose = Pose(0, 0).seen_from(sighting.target)
        obstacles = [obstacle.seen_from(sighting.target) for obstacle in sighting.obstacles]
        stands = [*self._stands.values(), *(s for _, ss in self._grasps.values() for s in ss)]
        self._routes = Routes(self.spec, self._pose, stands, obstacles, self.scene.object_radius)
        self.pings = []
        reachable = {name: s for name, s in self._stands.items() if self._way_to(s) is not None}
        return {
            (origin, name): round(travel_seconds(self.spec, self._routes.legs(start, end) or []), 6)
            for origin, start in ({START: self._pose} | reachable).items()
            for name, end in reachable.items()
            if origin != name
        }

    def measure(self, measurement: Measurement) -> Reading:
        """Travel to the measurement's viewpoint and run its procedure."""
        sensing = self.sensing[measurement.name]
        self.pings.append([])
        began = self.clock.now()
        if not self._go_to(self._stands[sensing.viewpoint.name]):
            return Reading(measurement.name, {}, failure="the viewpoint is blocked")
        travel = self.seconds_since(began)
        try:
            values, failure = sensing.run(self._ping), None
        except LimitError as refusal:  # a procedure that steers by its echoes may stray
            values, failure = {}, str(refusal)
        self.rest_arm()
        if failure is None and set(values) != set(measurement.features):
            raise InputError(
                f"the procedure of {measurement.name} returned other features than it does with "
                "no echo; return the same names every time"
            )
        return Reading(measurement.name, values, self.seconds_since(began), travel, failure)

    def grasp(self, label: str) -> Outcome:
        """Try a grasp from the nearest side that it works from."""
        if label == IGNORE:
            return "left"
        grasp, stands = self._grasps[label]
        ways = {stand: way for stand in stands if (way := self._way_to(stand)) is not None}
        if not ways:
            return "blocked"
        self._go_to(min(ways, key=lambda stand: travel_seconds(self.spec, ways[stand])))
        held = grasp.perform(self.gate)
        self.rest_arm()
        return "held" if held else "missed"

    def seconds_since(self, moment: float) -> float:
        return round(self.clock.now() - moment, 6)

    def _plan_grasp(self, name: str) -> tuple[Grasp, list[Pose]]:
        given = self.scene.grasps[name]
        try:
            grasp = plan_grasp(self.spec, given, self.gate)
        except LimitError as refusal:
            raise InputError(f"grasps.{name}: {refusal}") from None
        sides = given.orientations or self.scene.viewpoints.orientations
        return grasp, [Viewpoint(given.distance, side).base_pose(self.spec) for side in sides]

    def _way_to(self, stand: Pose) -> list[Leg] | None:
        return self._routes.legs(self._pose, stand)

    def _go_to(self, stand: Pose) -> bool:
        legs = self._way_to(stand)
        if legs is None:
            return False
        for turn, drive in legs:
            if turn:
                self.gate.turn(turn)
            if drive:
                self.gate.drive(drive)
        self._pose = stand
        return True

    def _ping(self, aim: Aim) -> float | None:
        self.gate.move(self._joints_for(aim))
        heard = self.gate.ping()
        self.pings[-1].append((aim.reach, aim.height, aim.pitch, aim.yaw, heard))
        return heard
