"""The Markov decision process of a case whose measurements are taken one at a time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.models.interface import Branches, ProbabilityModel
from robocsl.decide.planning.aostar.bounds import StateKeys
from robocsl.decide.planning.aostar.expansion import DECIDE, Arcs, Edges, Expansion
from robocsl.decide.planning.aostar.search import TOLERANCE
from robocsl.decide.planning.costs import Prices
from robocsl.decide.planning.time.action_durations import BLOCKED, ActionDurations
from robocsl.decide.planning.time.transitions import TimeTransitions
from robocsl.decide.task import Task

_OUTCOME_EFFORT, _CELL_EFFORT = 12, 2  # a state's effort per outcome, and per measurement and cell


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


@lru_cache(maxsize=64)
def _random_keys(count: int) -> StateKeys:
    """Two states share a key by chance about once in 2^64 pairs."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


class DecisionProcess:
    """A task's states and actions under a probability model. No measurement is taken twice.

    Until a state is expanded, its lower bound is the paper's equation 2: decide, or pay for the
    cheapest measurement. `tight_bound` adds to that price the risk that no measuring can remove.
    """

    is_layered, bytes = True, 0

    def __init__(
        self,
        task: Task,
        model: ProbabilityModel[Any],
        durations: ActionDurations,
        transitions: TimeTransitions,
        tight_bound: bool = True,
    ) -> None:
        self.model, self.transitions, self._durations = model, transitions, durations
        measurements, self._tight_bound = task.measurements, tight_bound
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
        cells = transitions.cells * len(names)
        self._state_effort = _OUTCOME_EFFORT * len(self.measurement_of) + _CELL_EFFORT * cells
        self._prior = model.start()
        self._tolerance = TOLERANCE * float(self._prior[1].min()) + 1e-300

    def start(self) -> "MeasurementExpansion":
        (beliefs, risks), place, history = self._prior, np.zeros(1, int), np.zeros(1, np.uint64)
        taken = np.zeros((1, len(self.first_outcome)), bool)
        key = history + self._place_hash[place]
        return self.expand(States(beliefs, risks[:, None], taken, place, history, key))

    def expand(self, states: States) -> "MeasurementExpansion":
        """A state has an arc for each measurement that may pay."""
        branches, risk = self.model.branch(states.beliefs), states.risks.min(axis=0)
        allowed, price, duration_id, cheapest_next = self._actions(states)
        upper, lower = branches.risks.min(axis=0), cheapest_next[:, self.measurement_of]
        lower = np.minimum(lower + branches.risk_lower_bound if self._tight_bound else lower, upper)
        least = self.sum_outcomes(branches.probability * lower) + price
        may_pay = least + self.min_time_cost[duration_id] < risk[:, None] - self._tolerance
        useful = allowed & may_pay & ~self._uninformative(branches)

        position = np.cumsum(useful, axis=1) - 1
        shape = position.max(initial=0) + 1, len(risk)
        arcs = Arcs(np.full(shape, DECIDE), np.zeros(shape, int), np.tile(risk, (shape[0], 1)))
        state, measurement = np.nonzero(useful)
        at = position[useful], state
        arcs.action[at], arcs.duration_id[at] = measurement, duration_id[useful]
        arcs.cost[at] = (self.sum_outcomes(branches.probability * upper) + price)[useful]

        is_open = useful[:, self.measurement_of] & (branches.probability > 0) & (lower < upper)
        parent, outcome = np.nonzero(is_open)
        edges = Edges(
            position[parent, self.measurement_of[outcome]] * len(risk) + parent,
            branches.probability[is_open],
            self.keys_after(states, parent, outcome),
            lower[is_open],
            upper[is_open],
            branches.effort[is_open] + self._state_effort,
        )
        return MeasurementExpansion(
            states.key, risk, arcs, edges, self._tolerance, self, states, branches, price, outcome
        )

    def _actions(self, states: States) -> tuple[Bools, Floats, Ints, Floats]:
        """By state and measurement: whether it is allowed, its price, its duration id, and the
        least that any measurement after it could cost.
        """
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
        return allowed, price, duration_id, np.minimum(cheapest_next, unlocked)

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

    def _uninformative(self, branches: Branches) -> Bools:
        """Find measurements whose outcome is certain and which change nothing for the others."""
        return (self.sum_outcomes((branches.probability >= 1).astype(float)) > 0) & ~self._unlocks

    def _place_after(self, states: States, parents: Ints, outcomes: Ints) -> Ints:
        destination = self._durations.destination[self.measurement_of[outcomes]]
        return np.where(destination < 0, states.place[parents], destination)


@dataclass(eq=False)
class MeasurementExpansion(Expansion):
    process: DecisionProcess
    states: States
    branches: Branches
    price: Floats
    """Axes: state, measurement."""
    outcome: Ints
    """That of each edge."""

    def follow(self, edges: Ints) -> "MeasurementExpansion":
        return self.after(self.edges.arc[edges] % len(self.keys), self.outcome[edges])

    def after(self, parents: Ints, outcomes: Ints) -> "MeasurementExpansion":
        return self.process.expand(
            self.process.follow(self.states, self.branches, parents, outcomes)
        )

    def promise(self) -> Floats:
        """The fall in impurity per cost, which needs no decision to change."""
        process, at = self.process, (np.arange(len(self.risk)), self.arcs.action)
        after = process.sum_outcomes(self.branches.probability * _impurity(self.branches.risks))
        gain = _impurity(self.states.risks) - after[at]
        cost = self.price[at] + process.min_time_cost[self.arcs.duration_id] + self.tolerance
        return np.where(self.arcs.action == DECIDE, -np.inf, gain / cost)


def _impurity(risks: Floats) -> Floats:
    """A smooth approximation of the least risk. For two labels it is the Gini index."""
    return np.asarray(1 / (1 / (risks + 1e-300)).sum(axis=0))
