"""What an object that has been seen from afar is likely to be worth, and how long it will take."""

import math
from collections import Counter
from statistics import fmean

from robocsl.config.world import LEAVE
from robocsl.decide.case import Case
from robocsl.mission.agenda import Appraisal
from robocsl.mission.context import Context
from robocsl.mission.sight.views import FAR, Views
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.world.objects import Track

_USUAL_SECONDS = 25.0  # To look and pick. It counts as one delivery in the journal.
_USUAL_SUCCESS, _USUAL_WEIGHT = 0.85, 3  # Likewise, but as so many deliveries of each kind.
_BLIND_WORTH = 0.5  # Of an object that cannot be recognised from afar. Most are known from near.
_GLIMPSE_SHARE = 0.2
_RELEASE_SECONDS, _FINDING_SECONDS = 20.0, 60.0  # At a bin; and for one that has not been seen yet.


class Appraiser:
    def __init__(self, context: Context, skills: SkillSet) -> None:
        self._context, self._skills = context, skills
        self._beliefs: dict[Track, tuple[float, dict[str, float]]] = {}

    def __call__(self, track: Track) -> Appraisal:
        journal, world = self._context.journal, self._skills.senses.world
        beliefs, place = self._belief(track), world.objects.place(track)
        bins, worth = Counter[str](), _BLIND_WORTH * (1 - sum(beliefs.values()))
        for kind, chance in beliefs.items():
            if (bin := journal.destinations.get(kind, LEAVE)) != LEAVE:
                bins[bin] += chance  # type: ignore[assignment]
                worth += chance * journal.worths.get(kind, 1.0) * self._success(kind)
        likeliest = world.bins.get(journal.bin_tags[bins.most_common()[0][0]]) if bins else None
        carry = _FINDING_SECONDS
        if likeliest is not None:
            carry = self._skills.go.estimate_between(place, likeliest)
        share = _GLIMPSE_SHARE if track.is_a_glimpse else 1.0
        return Appraisal(share * worth, share * (self._handling() + carry), likeliest or place)

    def _belief(self, track: Track) -> dict[str, float]:
        """It is worked out afresh only when a nearer picture has come."""
        if track.picture is None:
            return {}
        if self._beliefs.get(track, (math.nan,))[0] != track.picture_distance:
            training = self._context.training
            reading = Views(self._skills, track)(training.task.by_name[FAR])
            beliefs = training.learner.beliefs(Case(training.task).after(reading))
            self._beliefs[track] = track.picture_distance, beliefs
        return self._beliefs[track][1]

    def _success(self, kind: str) -> float:
        records = self._context.journal.records
        tried = [r.bin is not None for r in records if r.tries and r.settled_label == kind]
        return (sum(tried) + _USUAL_SUCCESS * _USUAL_WEIGHT) / (len(tried) + _USUAL_WEIGHT)

    def _handling(self) -> float:
        """Without the drive to the object, which the readings count as travel."""
        seconds = [_USUAL_SECONDS]
        for record in (record for record in self._context.journal.records if record.bin):
            looking = sum(each.seconds - each.travel_seconds for each in record.readings)
            seconds.append(looking + record.grasp_seconds)
        return fmean(seconds) + _RELEASE_SECONDS
