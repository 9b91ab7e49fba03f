"""Brings the sensors to where a procedure runs, and centres them on the object."""

from collections.abc import Container, Iterable
from contextlib import suppress
from typing import NamedTuple

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.perception.procedures.binding import BoundProcedure
from robocsl.perception.sonar import centring
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.interfaces import SonarError
from robocsl.robot.kinematics.frames import PolarOffset, Viewpoint
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.robot.sensors import PendingReading
from robocsl.skills.scene.travel import Travel


class Arrival(NamedTuple):
    viewpoint: Viewpoint
    offset: PolarOffset
    started: dict[str, PendingReading]
    """The sensors that were started in the background here, and have not been read."""
    bearing: float | None = 0.0
    """The object's yaw as found by centring, or None if nothing echoed."""
    is_centred: bool = False
    is_in_passing: bool = False
    """Whether it is only where the robot happened to stand, and not a viewpoint of the scene."""


class Positioner:
    """Remembers where the robot stands, so that a second procedure there needs no motion."""

    def __init__(
        self,
        spec: RobotSpec,
        scene: Scene,
        limiter: SafetyLimiter,
        scanner: SonarScanner,
        travel: Travel,
        procedures: Iterable[BoundProcedure],
    ) -> None:
        self._spec, self._radius = spec, scene.object_radius
        self._limiter, self._scanner, self._travel = limiter, scanner, travel
        self._background = [each for each in procedures if each.terms.background]
        self.viewpoints = [
            Viewpoint(distance, side)
            for side in scene.viewpoints.orientations
            for distance in scene.viewpoints.distances
        ]
        self._arrival: Arrival | None = None

    def forget(self) -> None:
        """Note that something else has moved the robot, or that there is a new object."""
        self._arrival = None

    def finish_looking(self) -> None:
        """Ready the arm to travel, if a procedure has left it aimed at the object."""
        if self._arrival and self._arrival.is_in_passing:
            self._arrival = None
            self._travel.ready_arm()

    def can_run(self, procedure: BoundProcedure) -> bool:
        if procedure.needs.is_at_grasp:  # the hand is drawn back, so it may stand close
            return self._travel.seconds(procedure.viewpoint) is not None
        return self._travel.can_sense_from(procedure.viewpoint)

    def arrive(self, procedure: BoundProcedure, taken: Container[str]) -> Arrival | None:
        """Travel and centre, as far as that is still needed. Return None if the way is blocked."""
        if procedure.terms.anywhere:
            if here := self._look_from_here():
                return here
            reachable = filter(self._travel.can_sense_from, self.viewpoints)
            if not (nearest := min(reachable, key=self._seconds_to, default=None)):
                return None
            procedure = procedure.seen_from(nearest)
        viewpoint, needs, arrival = procedure.viewpoint, procedure.needs, self._arrival
        if arrival is None or arrival.is_in_passing or arrival.viewpoint != viewpoint:
            if not self.can_run(procedure):
                return None
            self.finish_looking()
            self._arrival = None
            go_to = self._travel.approach if needs.is_at_grasp else self._travel.go_to
            arrival = Arrival(viewpoint, go_to(viewpoint), {})
            if not needs.is_centred and not needs.is_at_grasp and self._reads_from_hand(procedure):
                self._scanner.rest(arrival.offset)
        if needs.is_centred:
            self._start_background(arrival, taken)
            arrival = arrival if arrival.is_centred else self._centred(arrival)
        self._arrival = arrival
        return arrival

    def _look_from_here(self) -> Arrival | None:
        """Return the view that the robot has without driving, if it is good enough."""
        if self._arrival is None or not (self._arrival.is_centred or self._arrival.is_in_passing):
            if (vantage := self._travel.vantage()) is None:
                return None
            self._arrival = Arrival(*vantage, {}, is_in_passing=True)
        return self._arrival

    def _seconds_to(self, viewpoint: Viewpoint) -> float:
        return self._travel.seconds(viewpoint) or 0.0

    def _reads_from_hand(self, procedure: BoundProcedure) -> bool:
        listed = self._spec.sensors
        return any(listed[s].mount.link == "hand" for s in procedure.needs.sensors if s in listed)

    def _start_background(self, arrival: Arrival, taken: Container[str]) -> None:
        """Start the sensors that can work while the sonar moves, in case they are wanted next."""
        for each in self._background:
            if each.viewpoint == arrival.viewpoint and each.name not in taken:
                for sensor in each.needs.sensors - arrival.started.keys():
                    arrival.started[sensor] = self._limiter.start_reading(sensor)

    def _centred(self, arrival: Arrival) -> Arrival:
        distance, offset = arrival.viewpoint.distance, arrival.offset
        view = self._scanner.view(distance, self._radius, offset)
        bearing: float | None = 0.0
        with suppress(LimitError, SonarError):  # the procedure will hit it too, and handle it
            bearing = centring.find_bearing(view, centring.QUICK_HALVINGS)
        self._scanner.rest(offset)
        return arrival._replace(bearing=bearing, is_centred=True)
