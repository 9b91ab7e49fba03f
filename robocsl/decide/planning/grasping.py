"""Plans looks and grasps together: how many views to take before each try, and when to give up.

An object may lie so that no grasp can hold it. Otherwise a try holds with a chance that grows with
the views that shaped it. So a try is a priced measurement too: a failure suggests that no grasp
will hold. It also moves the object, so the views must be taken again. The AND/OR tree is small
enough to solve whole.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    seconds: float
    """The expected cost from here on."""
    views: int | None
    """How many to have before the next try. None is to give up."""


@dataclass(frozen=True)
class GraspProblem:
    graspable: float
    """The chance, before any try, that some grasp can hold the object."""
    holds: Mapping[int, float]
    """For each number of views, the chance that a try then holds such an object."""
    look_seconds: Mapping[int, float]
    """To take so many views, from none."""
    try_seconds: float
    give_up_cost: float
    most_tries: int

    def best_step(self, views: int = 0, failed: tuple[int, ...] = ()) -> Step:
        """`views` have been taken. `failed` has the number of views of each try so far."""
        steps = [Step(self.give_up_cost, None)]
        for wanted, holds in self.holds.items() if len(failed) < self.most_tries else ():
            if wanted >= views:
                seconds = self.look_seconds[wanted] - self.look_seconds[views] + self.try_seconds
                fails = 1 - holds * self._graspable_after(failed)
                later = self.best_step(0, (*failed, wanted)).seconds
                steps.append(Step(seconds + fails * later, wanted))
        return min(steps, key=lambda step: step.seconds)

    def _graspable_after(self, failed: tuple[int, ...]) -> float:
        odds = self.graspable / (1 - self.graspable)
        for views in failed:
            odds *= 1 - self.holds[views]
        return odds / (1 + odds)
