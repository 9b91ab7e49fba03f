"""The robot's high-level actions on one object at a time: travel, centre, measure and grasp."""

import logging
from functools import partial

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import IGNORE, Scene
from robocsl.config.units import INCH
from robocsl.decide.case import MeasuredPose, Ping, Reading, Value
from robocsl.decide.task import START, Measurement, grasp_place
from robocsl.errors import InputError, MeasurementError
from robocsl.perception.percepts import Detection, Percept
from robocsl.perception.procedures.binding import BoundProcedure, bind_procedures, centring_seconds
from robocsl.perception.procedures.sweeps import side_edges
from robocsl.perception.sightings import ObjectGoneError, Sighting
from robocsl.perception.sonar.outline import find_sides
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.clock import Clock, VirtualClock
from robocsl.robot.interfaces import Hardware, SonarError, StallError
from robocsl.robot.kinematics.arm import Aim
from robocsl.robot.kinematics.frames import Circle, Pose
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Robot
from robocsl.skills.scene.commands import RobotCommands
from robocsl.skills.scene.delivering import Delivering, Outcome
from robocsl.skills.scene.handling import GraspOutcome, PickAndPlace
from robocsl.skills.scene.positioning import Arrival, Positioner
from robocsl.skills.scene.travel import Travel
from robocsl.world.odometer import Odometer
from robocsl.world.world import World

_MAX_REMEMBERED = 20  # How many objects that were left on the floor are remembered.
_WIDTH_HALVINGS = 6  # For each side, when a width decides whether the hand may close on an object.
_LOG = logging.getLogger(__name__)


class Manipulator:
    """Measures and grasps objects. The constructor checks the scene's limits, and moves nothing."""

    def __init__(self, hardware: Hardware, clock: Clock, spec: RobotSpec, scene: Scene) -> None:
        self.spec, self.scene, self.clock = spec, scene, clock
        self.robot = Robot(spec, hardware, {}, clock)
        self.limiter = self.robot.limiter
        self.world = World(Odometer(Pose(0, 0)))
        """It holds the objects that were left on the floor."""
        self.scanner, self.travel = SonarScanner(spec, self.limiter), Travel(self.robot, scene)
        self.delivering = Delivering(self.robot, scene, self.scanner, self.travel)
        procedures = bind_procedures(spec, scene, self.limiter)
        self.measurements = tuple(procedures)
        self.sensing = {p.name: p for p in procedures.values()}
        """The bound procedure of each measurement, by name."""
        self.pings: list[list[Ping]] = []
        """The raw pings of each reading of the present object."""
        self.poses: list[list[MeasuredPose]] = []
        """The measured pose at each of those pings, if the arm sags."""
        self.sensed: list[list[tuple[str, object]]] = []
        """The other sensors that each reading used, and what they gave."""
        self.delivery: Outcome | None = None
        """What became of the present object, once it has been lifted to be binned."""
        self.stand: Pose | None = None
        """Where the base stood for the last reading, in the object's frame."""
        self._places = {p.place: p for p in procedures.values() if not p.terms.anywhere}
        # A sweep reads differently from each side, and in a room nobody says which side it is.
        has_better = any(p.terms.anywhere for p in procedures.values())
        self._places_in_a_room = {
            p.place: p
            for p in procedures.values()
            if not (p.terms.anywhere or (has_better and p.needs.is_sonar_only))
        }
        self._centring = {place: centring_seconds(p, spec) for place, p in self._places.items()}
        self._positioner = Positioner(
            spec, scene, self.limiter, self.scanner, self.travel, procedures.values()
        )
        self._known: dict[str, Value] = {}
        self._unclaimed: dict[str, dict[str, Value]] = {}
        self._handling = PickAndPlace(
            spec, scene, self.limiter, self.scanner, self.travel, self.delivering
        )
        self._knows_its_place = False
        for sensor in sorted({name for p in procedures.values() for name in p.needs.sensors}):
            self.limiter.open_sensor(sensor)

    @property
    def free_measurements(self) -> list[Measurement]:
        """Those whose next reading takes no time, as the pings that found the object gave it."""
        return [m for m in self.measurements if m.name in self._unclaimed]

    def rest_arm(self) -> None:
        self.travel.ready_arm()

    def face(self, sighting: Sighting) -> dict[tuple[str, str], float]:
        """Start on a new object. Return the expected travel seconds by (origin, destination).

        Blocked viewpoints are left out. Each time includes the centring that follows an arrival.
        The destinations include each label's `grasp_place`.
        """
        if sighting.is_in_room_frame:
            raise InputError('the feed has "frame": "room", but the scene has no `room`; add one')
        if sighting.leeway is None:
            self._remember(sighting)
        viewpoints = [*self._positioner.viewpoints, *(p.viewpoint for p in self._places.values())]
        self.travel.set_target(sighting, [*dict.fromkeys(viewpoints), *self._handling.viewpoints])
        self._positioner.forget()
        self._known = {}
        self._unclaimed = {
            m.name: dict.fromkeys(m.features, round(sighting.width / INCH, 3))
            for m in self.measurements
            if sighting.width is not None
            and m.place is None
            and self.sensing[m.name].procedure.func is side_edges
        }
        self.pings, self.poses, self.sensed, self.delivery = [], [], [], None
        usable = self._places if sighting.leeway is None else self._places_in_a_room
        places = {place: p.viewpoint for place, p in usable.items() if self._positioner.can_run(p)}
        origins = [(START, None), *places.items()]
        return {
            (origin, name): round((self.travel.seconds(end, start) or 0) + self._centring[name], 6)
            for origin, start in origins
            for name, end in places.items()
            if origin != name
        } | {
            (origin, grasp_place(label)): round(self.travel.seconds(side, start) or 0, 6)
            for origin, start in origins
            for label in self.scene.grasps
            if (side := self._handling.nearest_side(label, start))
        }

    def measure(self, measurement: Measurement, refusal: str | None = None) -> Reading:
        """Travel to the measurement's viewpoint, centre on the object, and run the procedure.

        Raises ObjectGoneError if neither the centring nor the procedure gets an echo.
        """
        procedure, began = self.sensing[measurement.name], self.clock.now()
        self.pings.append([])
        self.poses.append([])
        self.sensed.append([])
        self.stand = None
        if values := self._unclaimed.pop(measurement.name, None):
            self._known |= values
            return Reading(measurement.name, values)
        if refusal or (arrival := self._arrive(procedure)) is None:
            return Reading(measurement.name, {}, failure=refusal or "the viewpoint is blocked")
        travel, self.stand = self.seconds_since(began), arrival.viewpoint.base_pose(self.spec)
        if procedure.terms.anywhere:
            procedure = procedure.seen_from(arrival.viewpoint, arrival.offset.rise)
        try:
            values, failure = self._run_procedure(procedure, arrival)
        except SonarError as fault:  # a second one in a row stops the robot
            _LOG.warning("Warning: %s is taken again, as %s", measurement.name, fault)
            values, failure = self._run_procedure(procedure, self._arrive(procedure) or arrival)
        if failure is None and set(values) != set(measurement.features):
            raise InputError(
                f"the procedure of {measurement.name} returned other features than it does with "
                "no echo; return the same names every time"
            )
        is_silent = procedure.needs.is_centred and arrival.bearing is None
        is_silent |= arrival.is_in_passing  # no centring has shown that the object is there
        if is_silent and set(values.values()) == {None}:
            self.scanner.check_not_deaf(arrival.offset)
            raise ObjectGoneError(f"nothing echoes from {procedure.viewpoint.name}")
        if procedure.terms.duration and isinstance(self.clock, VirtualClock):
            # The simulator cannot see the time that the procedure's own code takes.
            self.clock.sleep(max(travel + procedure.terms.duration - self.seconds_since(began), 0))
        self._known |= values
        return Reading(measurement.name, values, self.seconds_since(began), travel, failure)

    def finish_looking(self) -> None:
        """Ready the arm to travel, if a procedure has left it aimed at the object."""
        self._positioner.finish_looking()

    def grasp(self, label: str) -> GraspOutcome:
        """Grasp from the nearest side that works, and carry the object to the bin, if any."""
        return self._grasp(label, keep=True)

    def try_grasp(self, label: str) -> GraspOutcome:
        """Grasp, test whether the object is in the hand, and put it back where it stood."""
        return self._grasp(label, keep=False)

    def can_find_bin(self, label: str) -> bool:
        """After a restart, a base is taken to be at its start only if it hears the bin."""
        bin = self.scene.all_bins[self.scene.bin_for(label) or ""]
        return self._knows_its_place or not self.spec.base or self.delivering.hears_from_here(bin)

    def tighten_grip(self, label: str) -> None:
        """A servo that has restarted is limp, and feels nothing of what is still in the jaw."""
        if "jaw" in self.limiter.sensors and label in self.scene.grasps:
            grip, wide = self.robot.grip(), self.scene.grasps[label].opening
            if not grip.is_pressing and grip.opening < 0.9 * (wide or self.spec.gripper.opening):
                self.limiter.set_jaw(0.0)

    def deliver_held(self, label: str) -> bool:
        """Take the object in the jaw to its bin. Return False if it is still held."""
        self.delivery = self._handling.deliver(label, self.limiter.joints())
        return self.delivery != "blocked"

    def go_home(self) -> bool:
        """Return to the start, from which the bins are placed. False if the way is blocked."""
        if not (self.spec.base and self.scene.all_bins and any(self.robot.odometry)):
            return True
        origin = Pose(0, 0).seen_from(self.robot.odometry)
        return self.travel.go_home([circle.seen_from(origin) for circle in self.left_behind()])

    def reset(self, hardware: Hardware | None = None) -> None:
        """Release a stop, with a new connection if one is given. Nothing moves."""
        self.limiter.reset(hardware)
        if self.scene.room is None and self.robot.unfinished_step is not None:
            _LOG.warning(
                "Warning: the base was stopped in mid-motion, so it takes the place where it now "
                "stands for its start; put it back there, or it will not find its bins"
            )
            self.robot.odometry, self.robot.unfinished_step = Pose(0, 0), None
            self._knows_its_place = False

    def note_put_back(self) -> None:
        """Note that someone has put the base back at its start, and cleared the floor."""
        self.robot.odometry, self.world.objects.tracks = Pose(0, 0), []

    def left_behind(self) -> list[Circle]:
        """Return the objects that were visited but not carried off, in the base's present frame."""
        objects, radius = self.world.objects, self.scene.object_radius
        places = (objects.place(track).seen_from(self.robot.odometry) for track in objects.tracks)
        return [Circle(x, y, radius) for x, y, _ in places]

    def seconds_since(self, moment: float) -> float:
        return round(self.clock.now() - moment, 6)

    def _remember(self, sighting: Sighting) -> None:
        graph, objects = self.world.graph, self.world.objects
        graph.update(Percept(self.clock.now(), self.robot.odometry))
        objects.add(graph.last, Detection(sighting.target, self.scene.object_radius, 0.0))
        objects.tracks, self._knows_its_place = objects.tracks[-_MAX_REMEMBERED:], True

    def _arrive(self, procedure: BoundProcedure) -> Arrival | None:
        taken = {feature.rpartition(".")[0] for feature in self._known}
        return self._positioner.arrive(procedure, taken)

    def _find_width(self, arrival: Arrival) -> float | None:
        """Measure the object by sonar, with the hand drawn back. None if there is no sonar."""
        if not self.spec.has_sonar:
            return None
        back, offset = self.spec.sonar.draw_back, arrival.offset
        drawn_back = offset._replace(reach=offset.reach - back)
        distance = arrival.viewpoint.distance + back
        view = self.scanner.view(distance, self.scene.object_radius, drawn_back)
        sides = find_sides(view, _WIDTH_HALVINGS)
        self.scanner.rest(drawn_back)
        if sides is None:
            self.scanner.check_not_deaf(drawn_back)
            raise ObjectGoneError(f"nothing echoes from {arrival.viewpoint.name}")
        return sides.width

    def _run_procedure(
        self, procedure: BoundProcedure, arrival: Arrival
    ) -> tuple[dict[str, Value], str | None]:
        offset, pings, poses = arrival.offset, self.pings[-1], self.poses[-1]
        yaw = self.scanner.yaw_to_face(arrival.viewpoint.distance, offset) + (
            arrival.bearing or 0.0
        )
        pings.clear()
        poses.clear()
        commands = RobotCommands(
            self.spec,
            self.scene,
            self.limiter,
            self._handling,
            bearing=offset.yaw + (arrival.bearing or 0.0),
            started=arrival.started,
            known=self._known,
            find_width=partial(self._find_width, arrival),
        )
        self.sensed[-1] = commands.sensed

        def ping(aim: Aim) -> float | None:
            commands.require_hand_away()
            distance = self.scanner.ping(aim, yaw)
            pings.append((aim.reach, aim.height, aim.pitch, aim.yaw, distance))
            if self.spec.arm.sags:
                poses.append(self.scanner.measured_pose(yaw))
            return distance

        def measured(aim: Aim) -> Aim:
            return Aim._make([*poses[-1][:4], aim.roll]) if poses else aim

        try:
            values, failure = procedure.run(ping, offset.reach, measured, commands), None
        except SonarError:
            self._finish(commands)  # it will be run again, so the hand must let go first
            raise
        except MeasurementError as error:
            values, failure = {}, str(error) or "it failed"
            _LOG.warning("Warning: %s has failed, as %s", procedure.name, failure)
        except LimitError as refusal:  # a procedure that steers by its echoes may stray
            values, failure = {}, str(refusal)
        except StallError:
            # The hand may have come down on the object. A jammed arm will stall again as it rises.
            sonar = self.spec.sonar
            self.scanner.point(Aim(sonar.rest_reach, 2 * sonar.rest_height, yaw=offset.yaw))
            values, failure = {}, "the hand ran into something"
        self._finish(commands)
        if not commands.has_left and (pings or procedure.needs.is_centred):
            if not arrival.is_in_passing:  # the next procedure can start from where this one ends
                self.scanner.rest(offset)
            self.scanner.check_not_stuck(offset)
        return values, failure

    def _finish(self, commands: RobotCommands) -> None:
        if commands.has_left:
            self._positioner.forget()
            commands.finish()

    def _grasp(self, label: str, keep: bool) -> GraspOutcome:
        if label == IGNORE:
            return "left"
        if (side := self._handling.nearest_side(label)) is None:
            return "blocked"
        self._positioner.forget()
        outcome, self.delivery = self._handling.grasp(label, side, keep)
        if self.delivery not in (None, "blocked") and self.scene.room is None:
            self.world.objects.tracks.pop()
        return outcome
