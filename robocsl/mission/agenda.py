"""Chooses the next job of a robot that keeps a map: an object to deal with, or floor to search."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from robocsl.decide.planning.orienteering import best_order
from robocsl.mission.context import Context
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.skill_set import MobileSkills
from robocsl.storage.journal import Journal
from robocsl.storage.records import INTERRUPTED, UNFINISHED, Record
from robocsl.world.costmap import Costmap
from robocsl.world.objects import Track

_GLIMPSE_SECONDS = 20.0  # The longest trip that is made to check an uncertain detection.
# A delivery takes the robot away, so searching gets a head start of this share of a scan's time.
_SEARCH_FIRST = 0.9
_USUAL_SEARCH = 120.0  # Seconds to find the first object, which may have lain in plain sight.
_LOG = logging.getLogger(__name__)


class Appraisal(NamedTuple):
    """What is expected of an object, once the robot has got to it."""

    worth: float
    seconds: float
    ends_at: Pose


class Agenda:
    """Chooses the nearest job. With a time limit and `appraise`, it chooses the most valuable.

    `is_moved` says whether objects with a label go in a bin. `checkpoint` runs between jobs.
    """

    def __init__(
        self,
        context: Context,
        skills: MobileSkills,
        is_moved: Callable[[str], bool],
        checkpoint: Callable[[], None],
        appraise: Callable[[Track], Appraisal] | None = None,
    ) -> None:
        self._appraise, self._search_seconds = appraise, 0.0
        self._found: dict[Track, Appraisal] = {}
        self._context, self._skills = context, skills
        self._is_moved, self._checkpoint = is_moved, checkpoint
        self.named: list[Track] | None = None
        """If a feed names the objects, only those are handled, and no floor is searched."""
        self._fetched: set[tuple[int, str | None]] = set()
        self._retried: set[int] = set()

    def next_track(self) -> Track | None:
        """Search until there is an object to go to. None if there is none, or the time is up."""
        skills = self._skills
        while not self._context.is_late():
            self._checkpoint()
            skills.approach.back_away()
            job = self._answered() or self._next_job()
            if job is None and self._try_a_narrow_way():
                continue
            if not isinstance(job, Pose):
                return job
            self._context.channel.say("Searching the floor")
            began = self._context.channel.now()
            skills.explore.run(job)
            self._search_seconds += self._context.channel.now() - began
        return None

    def put_off(self) -> Track | None:
        """Once all else is done, what stood in an object's way may have gone."""
        for track, record in self._unmoved():
            # A named grasp that has missed may have knocked the object over.
            may_retry = self._context.journal.labels_are_kinds or not record.failed
            if record.question and may_retry and record.number not in self._retried:
                self._retried.add(record.number)
                return None if self._context.is_late() else track
        return None

    def due(self) -> list[Track]:
        """The objects that have been seen, and not yet dealt with."""
        world = self._skills.senses.world
        tracks = (t for t in world.objects.tracks if self.named is None or t in self.named)
        due, is_wanted = (track for track in tracks if not track.is_settled), world.in_part()
        return [track for track in due if is_wanted[world.grid.cells(world.objects.place(track))]]

    def note_left(self) -> None:
        """Tell the owner what there was no time for, or no way to."""
        if self.named is not None:
            return
        if area := self._skills.passages.area_cut_off(self._skills.senses.world.in_part()):
            _LOG.warning(
                "Warning: at least %.1f square metres of floor were not searched, since the way "
                "there is too narrow",
                area,
            )
        if self._context.is_late():
            seen = sum(not track.is_a_glimpse for track in self.due())
            view = self._next_view(self._skills.go.costmap())
            if seen or view:
                floor = "Some floor has not been searched" if view else "The search was finished"
                _LOG.warning("Warning: objects seen, and not yet dealt with: %d. %s", seen, floor)

    def _next_job(self) -> Track | Pose | None:
        """Whichever is nearer: the next object, or the next place to search from."""
        skills, planned = self._skills, self._skills.go.costmap()
        view = self._next_view(planned)
        to_view = skills.go.estimate(float(planned.cost_to(view))) if view else math.inf
        due = [track for track in self.due() if not track.times_unreached]
        due = due or ([] if view else self.due())
        times = [(skills.approach.estimate(track, planned), track) for track in due]
        times = [(s, t) for s, t in times if s < _GLIMPSE_SECONDS or not t.is_a_glimpse]
        if self._appraise and math.isfinite(self._context.seconds_left()):
            times = self._most_worthwhile(self._appraise, times, view is not None) or (
                [] if view else times
            )
        to_object, track = min(times, key=itemgetter(0), default=(math.inf, None))
        is_nearer = to_view < to_object + _SEARCH_FIRST * skills.driver.sight.seconds
        return view if is_nearer else track

    def _try_a_narrow_way(self) -> bool:
        within = self._skills.senses.world.in_part()
        return self.named is None and self._skills.passages.try_next(within)

    def _next_view(self, planned: Costmap) -> Pose | None:
        if self.named is not None:
            return None
        return self._skills.explore.next_view(planned, within=self._skills.senses.world.in_part())

    def _most_worthwhile(
        self,
        appraise: Callable[[Track], Appraisal],
        times: list[tuple[float, Track]],
        can_search: bool,
    ) -> list[tuple[float, Track]]:
        """The first job of the best plan, or none if the time is better spent on searching."""
        times = [(seconds, track) for seconds, track in times if math.isfinite(seconds)]
        go, objects = self._skills.go, self._skills.senses.world.objects
        jobs, places = [appraise(t) for _, t in times], [objects.place(t) for _, t in times]
        trips = [[go.estimate_between(job.ends_at, place) for place in places] for job in jobs]
        seconds = np.array([*trips, [each for each, _ in times]]) + [job.seconds for job in jobs]
        self._found |= {t: j for (_, t), j in zip(times, jobs, strict=True) if not t.is_a_glimpse}
        rate = can_search * self._search_rate()
        order = best_order([job.worth for job in jobs], seconds, self._context.seconds_left(), rate)
        return [times[job] for job in order[:1]]

    def _search_rate(self) -> float:
        """The worth of a second of searching, if what it finds is like what has been found."""
        jobs = self._found.values()
        seconds = self._search_seconds + _USUAL_SEARCH + sum(job.seconds for job in jobs)
        return sum(job.worth for job in jobs) / seconds

    def _answered(self) -> Track | None:
        """An object that was left, if the owner has since said where it goes."""
        for track, record in self._unmoved():
            if (
                record.is_due
                and (key := (record.number, record.settled_label)) not in self._fetched
            ):
                self._fetched.add(key)
                return track
        return None

    def _unmoved(self) -> list[tuple[Track, Record]]:
        """The objects on the floor that are known to belong somewhere else."""
        tracks, journal = self._skills.senses.world.objects.tracks, self._context.journal
        met = ((track, journal.record(track.number)) for track in tracks if track.number)
        return [(t, r) for t, r in met if r.settled_label and self._is_moved(r.settled_label)]


def note_gone(journal: Journal, number: int) -> None:
    """Record that an object is no longer on the floor, so nothing more is due for it."""
    journal.add_grasp(replace(journal.record(number), grasp="gone", question=None))


def close_unfinished(journal: Journal) -> None:
    """Mark the grasps that an earlier stop cut short. Call this only with an empty hand."""
    for record in [record for record in journal.records if record.grasp == UNFINISHED]:
        journal.add_grasp(replace(record, grasp=INTERRUPTED))
