"""What the journal says of grasping a kind: how often it holds, and how long that takes."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from robocsl.decide.planning.grasping import GraspProblem
from robocsl.storage.records import Record

MAX_TRIES = 4

_HOLDS = {2: 0.65, 3: 0.68, 4: 0.8, 5: 0.8}
"""The prior chance of a hold, by the number of views, as `tools.household.looks` measures it."""
_HOLDS_WEIGHT = 12  # The prior counts as this many tries.
_GRASPABLE, _GRASPABLE_WEIGHT = 0.96, 3  # A prior, which counts as this many objects.
_LEAST_GRASPABLE = 0.15  # So that every kind still gets a try, and can prove the record wrong.
_TRY_SECONDS = 8.0
_UPSET_SECONDS = 15.0  # Expected, to find an object and park again after a failed try.


def grasp_problem(
    records: Sequence[Record], kind: str, look_seconds: Mapping[int, float], give_up_cost: float
) -> GraspProblem:
    tried = [record for record in records if record.grasp_views]
    alike = [record for record in tried if record.settled_label == kind]
    graspable = _shrunk([bool(record.held) for record in alike], _GRASPABLE, _GRASPABLE_WEIGHT)
    graspable = max(graspable, _LEAST_GRASPABLE)
    holds, last = {}, 0.0
    for views, usual in _HOLDS.items():
        # A kind's own tries refine what all kinds have shown. More views never do harm.
        overall = _shrunk(_outcomes(tried, views), usual, _HOLDS_WEIGHT)
        holds[views] = last = max(_shrunk(_outcomes(alike, views), overall, _HOLDS_WEIGHT), last)
    first_tries = [record.grasp_seconds for record in tried if record.tries[0][1] == "held"]
    seconds = fmean([_TRY_SECONDS, *first_tries]) + _UPSET_SECONDS
    return GraspProblem(graspable, holds, look_seconds, seconds, give_up_cost, MAX_TRIES)


def _outcomes(records: Sequence[Record], views: int) -> list[bool]:
    """Of the tries with so many views, at objects that were held in the end."""
    return [
        outcome == "held"
        for record in records
        if record.held
        for (_, outcome), count in zip(record.tries, record.grasp_views, strict=False)
        if count == views
    ]


def _shrunk(outcomes: Sequence[bool], usual: float, weight: float) -> float:
    return (sum(outcomes) + usual * weight) / (len(outcomes) + weight)
