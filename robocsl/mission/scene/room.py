"""A run in a room by sonar: the robot finds its place, and then each object by itself."""

import logging
import math
from dataclasses import replace
from functools import partial

import numpy as np

from robocsl.decide.case import Reading
from robocsl.decide.task import Measurement
from robocsl.mission.agenda import Agenda, close_unfinished, note_gone
from robocsl.mission.context import Context
from robocsl.mission.scene.room_atlas import RoomAtlas
from robocsl.mission.scene.visit import SceneVisit
from robocsl.mission.scene.work import deliver_held, object_in_hand
from robocsl.mission.work import Visit
from robocsl.perception.percepts import Detection
from robocsl.perception.sightings import Locator, Sighting
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.skills.scene.grasping import widest_object
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.skills.sonar.skill_set import RoomSkills
from robocsl.storage.records import LEFT, Record
from robocsl.world.objects import Track

_START_SDS = 0.02, 0.02, math.radians(2)  # How well the robot is put at its start.
_MIN_UNSEARCHED_SHARE = 0.03  # Of the floor. A warning is given for more than this.
_TOO_WIDE = 1.85  # In object radii.
_NEAR_ENOUGH = 0.15  # Metres, to the distance from which it had its lessons.
_REST_SECONDS = 30.0  # Between two searches of a run that waits.
_OUT_OF_REACH, _TOO_NEAR = "it is out of reach", "there is no room to measure it as it was taught"
_LOG = logging.getLogger(__name__)


class RoomWork:
    """Finds a room's objects. It is its own `locator`, unless a run wraps it to add labels."""

    def __init__(
        self, context: Context, robot: Manipulator, skills: RoomSkills, atlas: RoomAtlas
    ) -> None:
        self.context, self.robot, self.skills, self.atlas = context, robot, skills, atlas
        self._world, self._rested = skills.senses.world, self._rest_so_far()
        self._agenda = Agenda(context, skills, robot.scene.grasps.__contains__, self._checkpoint)
        self._feed: Locator | None = None
        self._told: dict[Track, Sighting] = {}
        self.locator: Locator = self
        self.track: Track | None = None
        """The track of the object that was last located."""

    def follow(self, feed: Locator) -> None:
        """Handle only the objects that it names."""
        self._feed, self._agenda.named = feed, []

    def get_ready(self, is_afresh: bool) -> None:
        context, skills = self.context, self.skills
        context.channel.say("Looking round")
        held = object_in_hand(context, self.robot, context.journal.records) if is_afresh else None
        skills.approach.back_away()
        skills.senses.arm.lift()
        if is_afresh:
            self.robot.scanner.check_for_load()
            self._find_place()
        if self.atlas.is_finished:
            self.atlas.begin_afresh()
        self._look_round()
        if held is not None:
            for track in [t for t in self._world.objects.tracks if t.number == held.number]:
                self._world.objects.remove(track)
            self.robot.delivering.on_lifted = lambda: None
            deliver_held(context, self.robot, held)
        close_unfinished(context.journal)

    def next_visit(self) -> Visit | None:
        self.atlas.save()
        sighting = self.locator.locate()
        return RoomVisit(self, self.track, sighting) if sighting and self.track else None

    def finish(self) -> None:
        skills = self.skills
        skills.approach.back_away()
        if skills.senses.world.grid.is_free.any():
            self._agenda.note_left()
        if self.context.channel.is_recalled and not skills.go.to(skills.fixes.start, 0.3):
            _LOG.warning("Warning: the way back is blocked, so the robot has stopped where it is")
        self.atlas.save()

    def locate(self) -> Sighting | None:
        while track := self._next_track():
            self.track, told = track, self._told.get(track)
            if sighting := self.go_to(track):
                return replace(sighting, label=told.label, kind=told.kind) if told else sighting
            if told or track.number:
                x, y, _ = self._world.objects.place(track)
                _LOG.warning("Warning: nothing is at x = %.2f m, y = %.2f m", x, y)
            if track.number:
                note_gone(self.context.journal, track.number)
        return None

    def go_to(self, track: Track) -> Sighting | None:
        """None if nothing is there. The robot is taken to see it from the scene's usual side."""
        skills, scene = self.skills, self.robot.scene
        skills.driver.width = None
        parking, width = skills.approach.run(track), skills.driver.width
        # It may be two things side by side, which can be told apart only from their end.
        is_wide = parking == "parked" and (width or 0) > _TOO_WIDE * scene.object_radius
        if is_wide and skills.approach.try_another_side(track):
            parking, second = skills.approach.run(track), skills.driver.width or math.inf
            width = second if second < widest_object(self.robot.spec, scene) else width
        if parking == "parked" and self._stand_as_taught(track):
            width = skills.driver.width
        if parking == "gone":
            return None
        pose, usual = skills.senses.pose, scene.start.orientation.typical
        side = min(scene.viewpoints.orientations, key=lambda each: abs(wrap(each - usual)))
        place = self._world.objects.place(track).seen_from(pose)
        target = place._replace(heading=wrap(place.facing(Pose(0, 0)).heading - side))
        if parking != "parked":
            return Sighting(target, leeway=-math.inf)
        if self.shortfall(track) > _NEAR_ENOUGH:
            width = None
        return Sighting(target, width=width, leeway=self._leeway())

    def shortfall(self, track: Track) -> float:
        """How much nearer it stands than it did for its lessons, if that matters."""
        berth, place = self.skills.driver.berth, self._world.objects.place(track)
        taught_from = berth.stagings[0] + berth.step_back
        return (taught_from - self.skills.senses.pose.distance_to(place)) * bool(berth.step_back)

    def _stand_as_taught(self, track: Track) -> bool:
        """Back off and look again. The second step corrects for a first sighting from too near."""
        has_moved = False
        for _ in range(2):
            if abs(back := min(self.shortfall(track), self._leeway())) > _NEAR_ENOUGH / 3:
                self.skills.robot.step(Pose(-back, 0))
                has_moved = self.skills.driver.pinpoint(track)
        return has_moved

    def _leeway(self) -> float:
        """How far the base could back off in a straight line."""
        planned, steps = self.skills.go.costmap(), np.arange(0, 1, self._world.grid.cell)
        is_clear = np.isfinite(planned.cost_to([planned.pose.ahead(-step) for step in steps]))
        return float(steps[np.argmin([*is_clear[:-1], False]) - 1])

    def _next_track(self) -> Track | None:
        context, agenda = self.context, self._agenda
        self.skills.approach.back_away()
        while not context.is_late():
            self._search_toward_bins()
            if track := agenda.next_track():
                return track
            if self._read_feed():
                continue
            if (track := agenda.put_off()) or context.is_late():
                return track
            self._note_finished()
            if not context.waits:
                return None
            context.channel.wait(_REST_SECONDS)
            self._look_round()
        return None

    def _search_toward_bins(self) -> None:
        """An object whose bin has no known way to it would have to be visited twice."""
        skills = self.skills
        for bin in self.robot.scene.all_bins.values():
            while not (self._feed or self.context.is_late() or skills.courier.has_way_to(bin)):
                self._checkpoint()
                view = skills.explore.next_view(skills.go.costmap(), Pose(bin.x, bin.y))
                if view is None:
                    return
                skills.explore.run(view)

    def _read_feed(self) -> bool:
        if self._feed is None or self.context.is_late() or (told := self._feed.locate()) is None:
            return False
        senses, world, scene = self.skills.senses, self._world, self.robot.scene
        place = told.target if told.is_in_room_frame else senses.pose.then(told.target)
        if scene.room is not None and not scene.room.holds(place.x, place.y):
            _LOG.warning("Warning: the feed names a place outside the room, which is skipped")
            return True
        seen = place.seen_from(world.graph.pose(world.graph.last))._replace(heading=0.0)
        if not (track := senses.track_at(place.seen_from(senses.pose), 0.0)):
            track = world.objects.add(world.graph.last, Detection(seen, scene.object_radius / 2, 0))
        self._told[track] = told
        self._agenda.named = list(self._told)
        return True

    def _find_place(self) -> None:
        skills, known = self.skills, self.atlas.last_known()
        pose = known.pose if known else skills.fixes.start
        skills.senses.walls.set_pose(skills.robot.odometry, pose, _START_SDS)
        if known is not None:
            skills.fixes.find_place([known])
        elif not all(skills.fixes.listen(axis) for axis in (0, 1)):
            skills.fixes.find_place()
        self.atlas.note_found()

    def _look_round(self) -> None:
        """Anything may have been put on the floor since the robot last looked."""
        skills = self.skills
        self.atlas.is_finished = False
        skills.senses.begin()
        skills.explore.look_around()
        skills.senses.clear_blind_spot()
        self._rested = self._rest_so_far()

    def _checkpoint(self) -> None:
        self.context.checkpoint()
        if self._rest_so_far() > self._rested + 1.0:
            self._look_round()

    def _rest_so_far(self) -> float:
        return self.robot.clock.now() - self.context.channel.now()

    def _note_finished(self) -> None:
        world, room = self._world, self.robot.scene.room
        assert room is not None
        unknown = ~world.grid.is_free & ~world.grid.is_occupied
        for track in world.objects.tracks:
            unknown &= ~world.grid.disc(
                world.objects.place(track), self.skills.driver.berth.own_radius
            )
        inside = sum(room.holds(x, y, 0.1) for x, y in world.grid.points(np.argwhere(unknown)))
        share = inside * world.grid.cell**2 / (room.length * room.width)
        if self._feed is None and share > _MIN_UNSEARCHED_SHARE:
            _LOG.warning("Warning: %.0f%% of the floor could not be searched", 100 * share)
        for number in self.atlas.missing():
            _LOG.warning("Warning: object %d is no longer where it was", number)
            note_gone(self.context.journal, number)
        self.atlas.is_finished = True
        self.atlas.save()


class RoomVisit(SceneVisit):
    def __init__(self, work: RoomWork, track: Track, sighting: Sighting) -> None:
        super().__init__(work.context, work.robot, sighting)
        self._work, self._track, self.number = work, track, track.number
        self._hindrance = None if self._is_in_reach else _OUT_OF_REACH
        if self._is_in_reach and work.shortfall(track) > _NEAR_ENOUGH:
            self._hindrance = _TOO_NEAR
        work.robot.delivering.on_lifted = partial(work.skills.courier.note_lifted, track)

    def measure(self, measurement: Measurement) -> Reading:
        return self._sensing.measure(measurement, self._hindrance)

    def note(self, record: Record) -> None:
        self._track.number = record.number
        self._work.atlas.save()

    def intend(self, record: Record, label: str | None) -> Record:
        if label is None and self._hindrance:
            return replace(record, question=f"{self._hindrance}, so it was not recognised")
        return super().intend(record, label)

    def deliver(self, record: Record, label: str) -> Record:
        if problem := self._objection(label) or self._get_ready(label):
            return replace(record, action=LEFT, grasp=LEFT, question=problem)
        record = super().deliver(record, label)
        if record.grasp == "blocked" or (
            record.grasp == "held" and self._robot.delivery == "blocked"
        ):
            return replace(record, question="the way to it or to its bin was blocked")
        return record

    def finish(self, record: Record | None) -> None:
        self._track.is_settled = True
        if record is not None and (record.skipped or record.grasp == "gone"):
            self._work.skills.senses.world.objects.remove(self._track)

    @property
    def _is_in_reach(self) -> bool:
        return self._sighting.leeway != -math.inf

    def _objection(self, label: str) -> str | None:
        """Why this grasp would be likely to knock something over."""
        robot, width = self._robot, self._sighting.width
        if not self._is_in_reach:
            return _OUT_OF_REACH
        if robot.scene.grasps[label].orientations:
            return f"{label} works from only some sides, and a sonar cannot tell which way it faces"
        if width is not None and width > widest_object(robot.spec, robot.scene):
            return "it seems too wide for the jaw, or stands too near to something else"
        return None

    def _get_ready(self, label: str) -> str | None:
        """Find a way to the bin before lifting anything."""
        skills, scene = self._work.skills, self._robot.scene
        name = scene.bin_for(label)
        if name is None or skills.courier.has_way_to(scene.all_bins[name]):
            return None
        skills.approach.back_away()
        if not skills.courier.find_way_to(scene.all_bins[name]):
            return f"there is no clear way to the bin {name}"
        if (sighting := self._work.go_to(self._track)) is None:
            return "it has gone"
        self._sighting = replace(sighting, label=self._sighting.label, kind=self._sighting.kind)
        self._robot.face(self._sighting)
        return self._objection(label)
