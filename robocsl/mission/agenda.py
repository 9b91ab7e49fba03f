"""Chooses the robot's next job: an object to deal with, or floor to search."""

import math
from operator import itemgetter

from robocsl.mission.skill_set import SkillSet
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.objects import Track

_SEARCH_FIRST_SECONDS = 6.0  # A delivery takes the robot away, so it searches nearby floor first.


class Agenda:
    def __init__(self, skills: SkillSet) -> None:
        self._skills = skills

    def due(self) -> list[Track]:
        """The objects that have been seen, and not yet dealt with."""
        world = self._skills.senses.world
        due, is_wanted = (t for t in world.objects.tracks if not t.is_settled), world.in_part()
        return [track for track in due if is_wanted[world.grid.cells(world.objects.place(track))]]

    def next_job(self) -> Track | Pose | None:
        """Whichever is nearer: the next object, or the next place to search from."""
        skills, planned = self._skills, self._skills.go.costmap()
        view = skills.explore.next_view(planned, within=skills.senses.world.in_part())
        to_view = skills.go.estimate(float(planned.cost_to(view))) if view else math.inf
        times = [(skills.approach.estimate(track, planned), track) for track in self.due()]
        to_object, track = min(times, key=itemgetter(0), default=(math.inf, None))
        return view if view is not None and to_view < to_object + _SEARCH_FIRST_SECONDS else track

    def search(self, view: Pose) -> None:
        self._skills.explore.run(view)
