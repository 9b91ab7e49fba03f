"""Chooses each next object in a room: searches for it, goes to it, and keeps the map up to date."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from robocsl.control.room.store import RoomStore
from robocsl.perception.sightings import Locator, ObjectGoneError, Sighting
from robocsl.room.explorer import Explorer
from robocsl.room.floor import Detection
from robocsl.room.objects import OWN_RADII, MappedObject
from robocsl.room.stands import Stand
from robocsl.room.travel import RoomTravel
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.journal import Journal
from robocsl.storage.records import Record

_MAX_VISITS = 3  # To one object with one label, when the way to it or to its bin is blocked.
_FEED_SD = 0.02  # Metres.
_MIN_UNSEARCHED_SHARE = 0.03  # Of the floor. A warning is given for more than this.
_LOG = logging.getLogger(__name__)


class RoomLocator:
    """Takes the object that is quickest to reach, and searches more floor when there is none."""

    def __init__(
        self,
        robot: Manipulator,
        travel: RoomTravel,
        journal: Journal,
        store: RoomStore,
        checkpoint: Callable[[], None],
    ) -> None:
        self._robot, self._travel, self._journal, self._store = robot, travel, journal, store
        self._navigator, self._objects = travel.navigator, travel.navigator.objects
        self._explorer = Explorer(robot.spec, robot.scene, travel.navigator)
        self._checkpoint = checkpoint
        self.feed: Locator | None = None
        """If there is one, only the objects that it names are handled."""
        self._visits: Counter[tuple[int, str | None]] = Counter()
        self._needs_search = not store.restore()

    def locate(self) -> Sighting | None:
        self._journal.catch_up()
        self._navigator.arm.lift()
        if self._navigator.localiser.other_guesses:
            self._navigator.fix()
        is_answered = any(map(self._grasp_for, self._objects.standing))
        if self._needs_search or (self._store.is_finished and not is_answered):
            self._explorer.begin()
            self._needs_search = False
        self._store.is_finished = False
        while True:
            self._checkpoint()
            self._explorer.look_around()
            if item := self._inspect_those_in_view():
                return self._begin(item, None)
            if self._find_way_to_bins():
                continue
            if (choice := self._quickest()) is not None:
                if sighting := self._visit(*choice):
                    return sighting
            elif not self._find_more():
                self._finish()
                return None

    def note(self, record: Record) -> None:
        """Put the outcome for the last object on the map."""
        if (item := self._objects.current) is None:
            return
        self._objects.current, item.record, item.bin = None, record.number, record.bin
        if record.skipped or record.grasp == "gone":
            self._remove(item)
        elif record.bin is not None or record.grasp == "dropped":
            item.state = "done"
            self._vacate(item)
        elif record.is_open_question:
            item.state = "in question"
        elif not self._grasp_for(item):
            item.state = "left"
        self._store.save()

    def _wanted(self) -> list[MappedObject]:
        blocked = self._blocked_bins()

        def is_wanted(item: MappedObject) -> bool:
            if item.record is not None:
                grasp = self._grasp_for(item)
                return grasp is not None and self._robot.scene.bin_for(grasp) not in blocked
            is_named = self.feed is None or item.told is not None
            return is_named and self._visits[item.id, None] < _MAX_VISITS

        return list(filter(is_wanted, self._objects.standing))

    def _grasp_for(self, item: MappedObject) -> str | None:
        """Return the grasp that an answer, or a way that was blocked, still calls for."""
        if item.record is None:
            return None
        record, scene = self._journal.record(item.record), self._robot.scene
        label = record.taught if record.corrected else record.action
        is_put_back = record.grasp == "held" and scene.bin_for(record.action) is not None
        is_due = label != record.action or record.grasp == "blocked" or is_put_back
        if record.corrected and label not in scene.grasps:
            item.state = "left"
        has_tries = self._visits[item.id, label] < _MAX_VISITS - 1
        return label if is_due and label in scene.grasps and has_tries else None

    def _quickest(self) -> tuple[MappedObject, Stand] | None:
        """Objects that were blocked before come last, when more of the floor is clear."""
        paths = self._navigator.paths()
        plans = [(item, self._travel.plan_visit(item, paths)) for item in self._wanted()]
        ranked = [
            ((item.record is not None and item.state == "to do", plan[0]), item, plan[1])
            for item, plan in plans
            if plan is not None
        ]
        return min(ranked, key=lambda each: each[0])[1:] if ranked else None

    def _inspect_those_in_view(self) -> MappedObject | None:
        """Find the sides of the objects that can be seen from here, until one is too wide."""
        inspector, to_polar = self._travel.inspector, self._navigator.to_polar
        new = [
            i
            for i in self._wanted()
            if i.width is None and i.record is None and inspector.can_see(i)
        ]
        for item in sorted(new, key=lambda i: abs(to_polar(i.place)[0] - self._navigator.arm.yaw)):
            with self._noticing_absence(item):
                inspector.inspect(item)
                if self._travel.is_too_wide(item):
                    return item
        return None

    def _find_way_to_bins(self) -> bool:
        """Scan toward a bin that has no known way to it. That saves going back for its objects."""
        bins = (self._robot.scene.all_bins[name] for name in self._blocked_bins())
        return any(map(self._explorer.step_toward, bins))

    def _visit(self, item: MappedObject, stand: Stand) -> Sighting | None:
        grasp = self._grasp_for(item)
        self._visits[item.id, grasp] += 1
        self._objects.current = item
        with self._noticing_absence(item):
            if self._travel.visit(item, stand):
                return self._begin(item, grasp)
        self._objects.current = None
        return None

    @contextmanager
    def _noticing_absence(self, item: MappedObject) -> Iterator[None]:
        try:
            yield
        except ObjectGoneError:
            if item.told or item.record:
                _LOG.warning("Warning: nothing is at x = %.2f m, y = %.2f m", *_xy(item))
            self._objects.all.remove(item)
            self._navigator.floor.mark_free(item.place, self._robot.scene.object_radius)

    def _begin(self, item: MappedObject, grasp: str | None) -> Sighting:
        self._objects.current, sighting = item, self._travel.sighting_of(item)
        item.width = None  # it may be moved or taken before any later visit
        if item.told is not None:
            sighting = replace(sighting, label=item.told.label, kind=item.told.kind)
        return replace(sighting, revisit=(item.record, grasp) if item.record and grasp else None)

    def _find_more(self) -> bool:
        """Scan again, or read the feed's next line. Return False if there is nothing more."""
        if self.feed is None and self._explorer.step():
            return True
        if self._wanted() and self._explorer.step(at_any_cost=True):  # some are out of reach
            return True
        if self._blocked_bins() and self._trust_outlines():
            return True
        if self.feed is None:
            return False
        if (told := self.feed.locate()) is None:
            return False
        pose = self._navigator.pose
        to_room = (lambda place: place) if told.is_in_room_frame else pose.to_room
        place = to_room(complex(told.target.x, told.target.y))
        room = self._robot.scene.room
        if room is not None and not room.holds(place.real, place.imag):
            _LOG.warning("Warning: the feed names a place outside the room, which is skipped")
        else:
            self._objects.add(Detection(place, _FEED_SD)).told = told
        return True

    def _trust_outlines(self) -> bool:
        """Take the unseen floor beside each visited object for free. Return whether there was any.

        This may open a gap. It is a last resort, as it leaves less room for a misplaced object.
        """
        floor, radius = self._navigator.floor, OWN_RADII * self._robot.scene.object_radius
        before = floor.unknown.sum()
        for item in self._objects.standing:
            if item.record is not None:
                floor.mark_free(item.place, radius)
        self._explorer.try_again()
        return bool(floor.unknown.sum() < before)

    def _blocked_bins(self) -> list[str]:
        bins, paths = self._robot.scene.all_bins, self._navigator.paths()
        return [name for name in bins if not self._travel.plan_delivery(bins[name], None, paths)]

    def _remove(self, item: MappedObject) -> None:
        self._objects.all.remove(item)
        self._vacate(item)

    def _vacate(self, item: MappedObject) -> None:
        self._navigator.floor.mark_free(item.place, OWN_RADII * self._robot.scene.object_radius)
        self._explorer.try_again()

    def _finish(self) -> None:
        self._navigator.arm.lift()
        for item in self._objects.standing:
            if item.state == "to do" and (self.feed is None or item.told):
                _LOG.warning(
                    "Warning: the object at x = %.2f m, y = %.2f m is out of reach", *_xy(item)
                )
        share = self._explorer.unsearched.mean()
        if self.feed is None and share > _MIN_UNSEARCHED_SHARE:
            _LOG.warning("Warning: %.0f%% of the floor could not be searched", 100 * share)
        self._store.is_finished = True
        self._store.save()


def _xy(item: MappedObject) -> tuple[float, float]:
    return item.place.real, item.place.imag
