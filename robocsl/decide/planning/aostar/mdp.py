"""The Markov decision process: the measurements that a state allows, and where they lead."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.interface import Branches, ProbabilityModel
from robocsl.decide.planning.prices import Prices
from robocsl.decide.planning.time.action_durations import BLOCKED, ActionDurations
from robocsl.decide.planning.time.transitions import TimeTransitions
from robocsl.decide.task import Task

StateKeys = NDArray[np.uint64]


@dataclass(frozen=True)
class States:
    """A batch of states, without the time. `key` is a hash of the outcomes seen and the place."""

    beliefs: Any
    risks: Floats
    """The expected error cost of each decision, on the leading axis."""
    taken: Bools
    place: Ints
    history: StateKeys
    """The sum of a random number for each outcome seen (Zobrist hashing), the same in any order."""
    key: StateKeys

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True)
class Actions:
    """What a batch of states could measure next. Axes: state, measurement."""

    allowed: Bools
    price: Floats
    duration_id: Ints
    cheapest_next: Floats
    """The least that any measurement after this one could cost."""


@lru_cache(maxsize=64)
def _random_keys(count: int) -> StateKeys:
    """Two states share a key by chance about once in 2^64 pairs."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


class DecisionProcess:
    """A task's states and actions under a probability model. No measurement is taken twice."""

    def __init__(
        self,
        task: Task,
        model: ProbabilityModel[Any],
        durations: ActionDurations,
        transitions: TimeTransitions,
    ) -> None:
        self.model, self.transitions, self._durations = model, transitions, durations
        measurements = task.measurements
        names = [m.name for m in measurements]
        self.measurement_of: Ints = np.repeat(np.arange(len(names)), model.outcomes)
        self.first_outcome: Ints = np.cumsum(model.outcomes) - model.outcomes
        self._membership = np.eye(len(names))[self.measurement_of]

        self._prices = prices = Prices(task)
        self._requires = np.zeros((len(names), len(names)), np.float32)
        for index, measurement in enumerate(measurements):
            self._requires[[names.index(name) for name in measurement.requires], index] = 1
        grouped = prices.same_group.any(axis=1)
        self._unlocks = grouped | self._requires.any(axis=1) | (durations.destination >= 0)

        self.min_time_cost: Floats = np.append(transitions.cost.min(axis=1), np.inf)
        """The least time cost of each duration id, in any cell. The extra entry serves BLOCKED."""
        self._min_time_cost_of = self.min_time_cost[durations.ids].min(axis=0)
        others = prices.same_group & ~np.eye(len(names), dtype=bool)
        discounted = np.where(others, prices.reduced + self._min_time_cost_of, np.inf)
        self._cheapest_discounted = discounted.min(axis=1, initial=np.inf)

        hashes = _random_keys(len(self.measurement_of) + len(durations.ids))
        self._outcome_hash, self._place_hash = np.split(hashes, [len(self.measurement_of)])

    def start(self) -> States:
        beliefs, risks = self.model.start()
        place, history = np.zeros(1, int), np.zeros(1, np.uint64)
        taken = np.zeros((1, len(self.first_outcome)), bool)
        key = history + self._place_hash[place]
        return States(beliefs, risks[:, None], taken, place, history, key)

    def actions(self, states: States) -> Actions:
        discounted = self._prices.discounted(states.taken)
        price = np.where(discounted, self._prices.reduced, self._prices.full)
        remaining = ~states.taken
        duration_id = self._durations.ids[states.place]
        allowed = remaining & (duration_id != BLOCKED) & (remaining @ self._requires == 0)

        cost = np.where(remaining, price + self._min_time_cost_of, np.inf)
        padded = np.concatenate([cost, np.full((len(cost), 2), np.inf)], axis=1)
        first, second = np.sort(padded)[:, :2].T[:, :, None]
        cheapest_next = np.where(cost == first, second, first)
        unlocked = np.where(discounted, np.inf, self._cheapest_discounted)
        return Actions(allowed, price, duration_id, np.minimum(cheapest_next, unlocked))

    def keys_after(self, states: States, parents: Ints, outcomes: Ints) -> StateKeys:
        place = self._place_after(states, parents, outcomes)
        return states.history[parents] + self._outcome_hash[outcomes] + self._place_hash[place]

    def follow(self, states: States, branches: Branches, parents: Ints, outcomes: Ints) -> States:
        taken = states.taken[parents]
        taken[np.arange(len(parents)), self.measurement_of[outcomes]] = True
        return States(
            self.model.follow(states.beliefs, parents, outcomes),
            branches.risks[:, parents, outcomes],
            taken,
            self._place_after(states, parents, outcomes),
            states.history[parents] + self._outcome_hash[outcomes],
            self.keys_after(states, parents, outcomes),
        )

    def sum_outcomes(self, values: Floats) -> Floats:
        """Add up the last axis over each measurement's outcomes."""
        return values @ self._membership

    def uninformative(self, branches: Branches) -> Bools:
        """Find measurements whose outcome is certain and which change nothing for the others."""
        return (self.sum_outcomes((branches.probability >= 1).astype(float)) > 0) & ~self._unlocks

    def _place_after(self, states: States, parents: Ints, outcomes: Ints) -> Ints:
        destination = self._durations.destination[self.measurement_of[outcomes]]
        return np.where(destination < 0, states.place[parents], destination)
