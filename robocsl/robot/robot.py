"""The robot at work on one object at a time: it travels, centres, measures and grasps."""

import logging
from collections import deque
from functools import partial
from typing import Literal, NamedTuple

from robocsl.core.case import Reading, Value
from robocsl.core.errors import InputError
from robocsl.core.task import START, Measurement
from robocsl.files.records import Ping
from robocsl.files.robot import RobotSpec
from robocsl.files.scene import IGNORE, GraspSpec, Scene
from robocsl.hal.clock import Clock
from robocsl.hal.gate import Gate, LimitError
from robocsl.hal.interfaces import Hardware, SonarError
from robocsl.robot import centring
from robocsl.robot.geometry import Circle, Pose, Shift, Viewpoint
from robocsl.robot.grasping import Grasp, hand_pose, plan_grasp
from robocsl.robot.kinematics import Aim, lowest_point, rest_joints
from robocsl.robot.sensing import Sensing, centring_seconds, plan_sensing
from robocsl.robot.surroundings import ObjectGoneError, Sighting
from robocsl.robot.travel import Driving, Reaching, Travel
from robocsl.robot.view import View, reaching_out
from robocsl.robot.wrist import Wrist

Outcome = Literal["held", "missed", "blocked", "left"]

_MOST_NUDGES = 3
_MOST_REMEMBERED = 20
_LOG = logging.getLogger(__name__)


class _Arrival(NamedTuple):
    viewpoint: Viewpoint
    shift: Shift
    bearing: float | None
    """Where centring heard the object, if it did."""


class Robot:
    """Building one checks the scene against the robot's limits, and moves nothing.

    `is_put_back` says that it meets every object from where it started, as in the simulator.
    """

    def __init__(
        self,
        hardware: Hardware,
        clock: Clock,
        spec: RobotSpec,
        scene: Scene,
        is_put_back: bool = False,
    ) -> None:
        self.spec = spec
        self.scene = scene
        self.clock = clock
        self.gate = Gate(hardware, spec, partial(lowest_point, spec))
        self.wrist = Wrist(spec, self.gate)
        self.travel: Travel = (Driving if spec.base else Reaching)(spec, scene, self.gate)
        sensing = plan_sensing(spec, scene, self.gate)
        self.measurements = tuple(sensing)
        self.sensing = {s.name: s for s in sensing.values()}
        self.pings: list[list[Ping]] = []
        """The raw pings of each reading of the present object."""
        self._is_put_back = is_put_back
        self._centring = {s.viewpoint: centring_seconds(s, spec) for s in sensing.values()}
        self._sides = {name: self._check_grasp(name) for name in scene.grasps}
        self._met: deque[Circle] = deque(maxlen=_MOST_REMEMBERED)
        self._arrival: _Arrival | None = None

    def rest_arm(self) -> None:
        self.wrist.rest(Shift())

    def face(self, sighting: Sighting) -> dict[tuple[str, str], float]:
        """Take up a new object. Gives the expected seconds between the places that are open.

        They include centring on the object, which is done once on each arrival.
        """
        if self._is_put_back:
            self.travel.odometry = Pose(0, 0)
        target = Circle(*sighting.target[:2], self.scene.object_radius)
        self._met.append(target.seen_from(Pose(0, 0).seen_from(self.travel.odometry)))
        sides = [side for sides in self._sides.values() for side in sides]
        self.travel.face(sighting, [*self._centring, *sides])
        self._arrival = None
        self.pings = []
        places = {v.name: v for v in self._centring if self.travel.seconds(v) is not None}
        return {
            (origin, name): round((self.travel.seconds(end, start) or 0) + self._centring[end], 6)
            for origin, start in [(START, None), *places.items()]
            for name, end in places.items()
            if origin != name
        }

    def measure(self, measurement: Measurement) -> Reading:
        """Travel to the measurement's viewpoint, centre on the object, and run the procedure.

        If neither centring nor the procedure hears anything, the object has gone.
        """
        sensing = self.sensing[measurement.name]
        self.pings.append([])
        began, travel = self.clock.now(), 0.0
        if self._arrival is None or self._arrival.viewpoint != sensing.viewpoint:
            if self.travel.seconds(sensing.viewpoint) is None:
                return Reading(measurement.name, {}, failure="the viewpoint is blocked")
            self._arrival = self._arrive(sensing.viewpoint)
            travel = self.seconds_since(began)
        try:
            values, failure = self._sense(sensing, self._arrival)
        except SonarError as fault:  # a second one in a row stops the robot
            _LOG.warning("Warning: %s is taken again, as %s", measurement.name, fault)
            values, failure = self._sense(sensing, self._arrival)
        if failure is None and set(values) != set(measurement.features):
            raise InputError(
                f"the procedure of {measurement.name} returned other features than it does with "
                "no echo; return the same names every time"
            )
        if self._arrival.bearing is None and set(values.values()) == {None}:
            raise ObjectGoneError(f"nothing echoes from {sensing.viewpoint.name}")
        return Reading(measurement.name, values, self.seconds_since(began), travel, failure)

    def grasp(self, label: str) -> Outcome:
        """Grasp from the nearest side that works, and carry the object to the bin, if any."""
        return self._grasp(label, keep=True)

    def try_grasp(self, label: str) -> Outcome:
        """Grasp, feel whether the object is in the hand, and put it back where it stood."""
        return self._grasp(label, keep=False)

    def left_behind(self) -> list[Circle]:
        """The objects that were met and not carried off, seen from where the base stands."""
        if self._is_put_back:
            self.travel.odometry = Pose(0, 0)
            self._met.clear()
        return [thing.seen_from(self.travel.odometry) for thing in self._met]

    def seconds_since(self, moment: float) -> float:
        return round(self.clock.now() - moment, 6)

    def _arrive(self, viewpoint: Viewpoint) -> _Arrival:
        shift = self.travel.go_to(viewpoint)
        try:
            bearing = centring.find_bearing(self._view(viewpoint, shift), centring.QUICK)
        except (LimitError, SonarError):  # the procedure will meet it too, and deal with it
            bearing = 0.0
        self.wrist.rest(shift)
        return _Arrival(viewpoint, shift, bearing)

    def _view(self, viewpoint: Viewpoint, shift: Shift, back: float = 0.0) -> View:
        ping = partial(self.wrist.ping_lazily, yaw=shift.yaw)
        view = View(viewpoint.distance + back, self.scene.object_radius, self.spec.sonar, ping)
        return reaching_out(view, shift.reach - back)

    def _sense(self, sensing: Sensing, arrival: _Arrival) -> tuple[dict[str, Value], str | None]:
        shift, pings = arrival.shift, self.pings[-1]
        pings.clear()

        def ping(aim: Aim) -> float | None:
            heard = self.wrist.ping(aim, shift.yaw + (arrival.bearing or 0.0))
            pings.append((aim.reach, aim.height, aim.pitch, aim.yaw, heard))
            return heard

        try:
            values, failure = sensing.run(ping, shift.reach), None
        except LimitError as refusal:  # a procedure that steers by its echoes may stray
            values, failure = {}, str(refusal)
        self.wrist.rest(shift)
        self.wrist.check_not_stuck(shift)
        return values, failure

    def _grasp(self, label: str, keep: bool) -> Outcome:
        if label == IGNORE:
            return "left"
        given = self.scene.grasps[label]
        ways = {v: s for v in self._sides[label] if (s := self.travel.seconds(v)) is not None}
        if not ways:
            return "blocked"
        self._arrival = None
        outcome: Outcome = "blocked"
        if grasp := self._line_up(given, min(ways, key=ways.__getitem__)):
            outcome = "held" if grasp.pick_up(self.gate) else "missed"
            if outcome == "held" and keep and self._deliver(given, grasp):
                self._met.pop()
                self.rest_arm()
                return outcome
            grasp.put_back(self.gate)
        fingers = self.spec.gripper.tip - self.spec.sonar.mount
        is_in_the_way = given.distance - (given.near_side or 0.0) < fingers
        self.wrist.rest(Shift(reach=-self.spec.sonar.draw_back * is_in_the_way))
        return outcome

    def _line_up(self, given: GraspSpec, side: Viewpoint) -> Grasp | None:
        """Centre with the hand drawn back, and plan the grasp for where the object proves to be."""
        back = self.spec.sonar.draw_back
        self.wrist.rest(Shift(reach=-back))
        shift = self.travel.go_to(side)
        for _ in range(1 + _MOST_NUDGES):
            error = 0.0
            try:
                view = self._view(side, shift, back)
                bearing = centring.find_bearing(view, centring.QUICK) or 0.0
                bearing = centring.find_bearing(view, centring.THOROUGH, bearing) or bearing
                if given.near_side is not None and (heard := centring.find_range(view, bearing)):
                    error = heard + given.near_side - view.distance
                found = Shift(shift.yaw + bearing, shift.reach + error)
                return plan_grasp(self.spec, given, self.gate, found)
            except LimitError:
                if not error or not self.travel.nudge(error):
                    break
        return None

    def _deliver(self, given: GraspSpec, grasp: Grasp) -> bool:
        """Drop the object into the bin. False, and the base is unmoved, if there is no way."""
        bin = self.scene.bin
        if bin is None:
            return False
        carrying = partial(hand_pose, self.spec, given, self.gate, up=bin.height + given.lift)
        self.gate.move(carrying(Shift())._replace(torso=grasp.lifted.torso))
        shift = self.travel.go_to_bin(bin, self.spec.sonar.rest_reach + given.distance)
        if shift is None:
            _LOG.warning("Warning: there is no way to the bin, so the object is put back")
            self.gate.move(grasp.lifted)
            return False
        self.gate.move(carrying(shift))
        self.gate.set_jaw(self.spec.gripper.opening)
        self.travel.leave_bin()
        return True

    def _check_grasp(self, name: str) -> list[Viewpoint]:
        """Gives the sides that it works from."""
        given, bin = self.scene.grasps[name], self.scene.bin
        where = "sonar.draw_back"
        try:
            self.gate.check_move(rest_joints(self.spec, Shift(reach=-self.spec.sonar.draw_back)))
            where = f"grasps.{name}"
            plan_grasp(self.spec, given, self.gate, Shift())
            if bin is not None:
                where += ", over the bin"
                shifts = [Shift()]
                if isinstance(self.travel, Reaching):
                    reach = self.spec.sonar.rest_reach + given.distance
                    shifts.append(self.travel.go_to_bin(bin, reach))
                for shift in shifts:
                    hand_pose(self.spec, given, self.gate, shift, up=bin.height + given.lift)
        except LimitError as refusal:
            raise InputError(f"{where}: {refusal}") from None
        sides = given.orientations or self.scene.viewpoints.orientations
        return [Viewpoint(given.distance, side) for side in sides]
