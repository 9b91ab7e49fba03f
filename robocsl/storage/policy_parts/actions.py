"""The stored form of a policy that overlaps measurements, under `model: counts`."""

from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat

from robocsl.decide.planning.background.policy import (
    DECIDING,
    NOT_BEGUN,
    RUNNING,
    WAITING,
    BackgroundPolicy,
)
from robocsl.decide.task import Task
from robocsl.io.documents import Schema
from robocsl.storage.policy_parts.graphs import StoredOutcomes
from robocsl.storage.policy_parts.models import StoredArray, StoredCounts


class StoredBackground(Schema):
    outcomes: tuple[StoredOutcomes, ...]
    step: PositiveFloat
    rounding: Literal["nearest", "down"]
    actions: StoredArray
    """Each row is a state, and then its action."""

    @classmethod
    def of(cls, policy: BackgroundPolicy) -> Self:
        rows = np.array([(*state, action) for state, action in policy.actions.items()])
        return cls(
            outcomes=tuple(map(StoredOutcomes.of, policy.model.discretisers)),
            step=policy.step,
            rounding=policy.rounding,
            actions=StoredArray.of(rows, "i4"),
        )

    def build(self, task: Task, counts: StoredCounts) -> BackgroundPolicy:
        """Raises ValueError if the parts do not fit together."""
        discretisers, count = tuple(each.build() for each in self.outcomes), len(task.measurements)
        model, rows = counts.build(task, discretisers), self.actions.build("i4", None, count + 2)
        statuses, actions = rows[:, 1:-1], rows[:, -1]
        begins = np.flatnonzero(actions >= 0)
        if (
            [tuple(b.feature for b in d.bins) for d in discretisers]
            != [m.features for m in task.measurements]
            or ((model.codes < 0) | (model.codes >= [d.count for d in discretisers])).any()
            or ((actions >= count) | (actions <= DECIDING - len(task.labels))).any()
            or (statuses[begins, actions[begins]] != NOT_BEGUN).any()
            or (statuses[actions == WAITING] > RUNNING).all(axis=1).any()
        ):
            raise ValueError
        table = dict(zip(map(tuple, rows[:, :-1].tolist()), actions.tolist(), strict=True))
        return BackgroundPolicy(task, model, self.step, self.rounding, table)
