"""AO* over the states of a case whose measurements may overlap.

A state is a stage (what has ended, what is running and for how long, and the time) with the
outcomes so far. How stages follow one another does not depend on the outcomes. So a node of the
search is a stage, and holds a lower and an upper bound for every combination of outcomes at once.

A sweep descends through the moves whose lower bound is below their state's upper bound. In each
layer it expands the stages that could change the bounds at the start most, and it then backs the
bounds up. A sweep that is wide enough to leave no stage out proves the optimum.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.interface import ProbabilityModel
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.background.beliefs import BeliefTable, Observation
from robocsl.decide.planning.background.schedule import Move, Schedule, Stage

DECIDING = -2

_LOWER, _UPPER = 0, 1
_TOLERANCE = 1e-11  # costs closer than this share of the start's risk are equal
_WIDTH_GROWTH = 6
_SHARE = 0.2  # each move gets this share of the visits of the next more promising one
_MOVE_EFFORT, _STAGE_EFFORT = 5e3, 5e2  # in the units of `SearchLimits.effort`
_STAGE_BYTES = 300


@dataclass(frozen=True)
class _Arc:
    """A move, with its stages grouped by the results that come during it."""

    move: Move
    groups: list[tuple[list[Observation], list[tuple[Stage, float]]]]


class BackgroundSearch:
    """One search. The model must already include the results that had come by the `start`."""

    def __init__(
        self, model: ProbabilityModel[Any], schedule: Schedule, start: Stage, failed: int = 0
    ) -> None:
        self._schedule, self.start, self._failed = schedule, start, failed
        self.beliefs = BeliefTable(model, start.ended)
        self._arcs: dict[Stage, list[_Arc]] = {}
        self._bounds: dict[Stage, Floats] = {}
        self._tolerance = _TOLERANCE * self.upper + 1e-300
        self.effort, self._bytes = 0.0, 0

    @property
    def lower(self) -> float:
        return float(self._bounds_of(self.start)[_LOWER, 0])

    @property
    def upper(self) -> float:
        """The expected cost to go of the best policy so far."""
        return float(self._bounds_of(self.start)[_UPPER, 0])

    @property
    def is_proved(self) -> bool:
        return self.upper - self.lower <= 100 * self._tolerance

    def run(self, limits: SearchLimits, width: int = 2) -> None:
        """Make ever wider sweeps, until the optimum is proved or a limit is met."""

        def stop() -> bool:
            is_late = limits.left < 0.5 * (limits.elapsed - began)  # backing up takes time too
            is_full = self._bytes + self.beliefs.bytes > limits.bytes / 2
            return is_late or is_full or self.effort > limits.effort

        while True:
            began, effort = limits.elapsed, self.effort
            took_all = self.sweep(width, stop)
            limits.report(self.lower, self.upper)
            # A wider sweep that is cut short finds less than the last one did.
            seconds, effort = limits.elapsed - began, self.effort - effort
            room = min(limits.left / (seconds + 1e-9), (limits.effort - self.effort) / (effort + 1))
            if self.is_proved or took_all or stop() or room < 1:
                return
            width = int(width * min(_WIDTH_GROWTH, 0.8 * room)) + 1

    def sweep(self, width: int, stop: Callable[[], bool] = lambda: False) -> bool:
        """Expand up to `width` stages of each rank. Returns whether that left none out."""
        layers: defaultdict[int, dict[Stage, Floats]] = defaultdict(dict)
        layers[self.start.rank][self.start] = np.ones(1)
        expanded, took_all = list[Stage](), True
        while layers:
            layer = layers.pop(min(layers))
            gaps = {s: float(visits @ self._gap(s)) for s, visits in layer.items()}
            open_stages = [stage for stage, gap in gaps.items() if gap > 0]
            took_all &= len(open_stages) <= width
            for stage in nlargest(width, open_stages, key=gaps.__getitem__):
                if expanded and stop():
                    layers.clear()
                    took_all = False
                    break
                expanded.append(stage)
                for arc, visits in self._promising(stage, layer[stage]):
                    for after, reached in self._spread(arc, visits):
                        below = layers[after.rank]
                        below[after] = below[after] + reached if after in below else reached
        for stage in reversed(expanded):
            costs = self._costs(stage).min(axis=0)
            costs[_LOWER] = np.clip(self._bounds_of(stage)[_LOWER], costs[_LOWER], costs[_UPPER])
            self._bounds[stage] = costs
        return took_all

    def first_steps(self) -> dict[int, float]:
        """The expected cost to go of the best plan so far that begins with each action."""
        costs = self._costs(self.start)[:, _UPPER, 0].tolist()
        return dict(zip(self._actions(self.start), costs, strict=True))

    def policy(self) -> Iterator[tuple[Stage, Ints, Ints]]:
        """Each stage that the best policy reaches, with its beliefs and actions there."""
        layers: defaultdict[int, dict[Stage, Floats]] = defaultdict(dict)
        layers[self.start.rank][self.start] = np.ones(1)
        while layers:
            for stage, visits in layers.pop(min(layers)).items():
                (reached,), best = visits.nonzero(), np.zeros(len(visits), int)
                if stage in self._arcs:
                    costs = self._costs(stage)[:, _UPPER]
                    best = (costs <= costs.min(axis=0) + self._tolerance).argmax(axis=0)
                for number in set(best[reached].tolist()) - {0}:
                    taking = 1.0 * (visits > 0) * (best == number)
                    for after, more in self._spread(self._arcs[stage][number - 1], taking):
                        layers[after.rank][after] = layers[after.rank].get(after, 0) + more
                yield stage, reached, np.array(self._actions(stage))[best[reached]]

    def policy_cost(self) -> float:
        """Back up every stage, since a sweep leaves the bounds of those that it skips too high."""
        for stage in sorted(self._bounds, key=lambda stage: -stage.rank):
            self._bounds[stage][_UPPER] = self._costs(stage)[:, _UPPER].min(axis=0)
        return self.upper

    def _actions(self, stage: Stage) -> list[int]:
        """Of equal actions the first is chosen, so nothing is bought that waiting could spare."""
        return [DECIDING, *(arc.move.action for arc in self._arcs.get(stage, ()))]

    def _bounds_of(self, stage: Stage) -> Floats:
        bounds = self._bounds.get(stage)
        return self.beliefs[stage.ended].bounds if bounds is None else bounds

    def _gap(self, stage: Stage) -> Floats:
        lower, upper = self._bounds_of(stage)
        return np.where(upper - lower > self._tolerance, upper - lower, 0)

    def _expand(self, stage: Stage) -> None:
        arcs = self._arcs[stage] = []
        for move in self._schedule.moves(stage, self._failed):
            groups = defaultdict(list)
            for after, chance in move.stages.items():
                groups[after.ended ^ stage.ended].append((after, chance))
            observe = self.beliefs.observations
            arcs.append(_Arc(move, [(observe(stage.ended, c), own) for c, own in groups.items()]))
            self._bytes += _STAGE_BYTES * (2 + len(move.stages))
        self._bytes += 3 * self._bounds_of(stage).nbytes

    def _costs(self, stage: Stage) -> Floats:
        """Bound the cost of deciding, and then of each move. Axes: action, bound, belief."""
        risk, arcs = self.beliefs[stage.ended].bounds[_UPPER], self._arcs.get(stage, ())
        costs = np.empty((1 + len(arcs), 2, len(risk)))
        costs[0] = risk
        for cost, arc in zip(costs[1:], arcs, strict=True):
            cost.fill(arc.move.cost)
            self.effort += _MOVE_EFFORT + _STAGE_EFFORT * len(arc.move.stages) + 5 * len(risk)
            for observations, stages in arc.groups:
                total = sum(chance for _, chance in stages)
                value: Any = self._bounds_of(stages[0][0])
                if len(stages) > 1:
                    value = sum(chance / total * self._bounds_of(s) for s, chance in stages)
                for observation in reversed(observations):
                    value = observation.expected(value)
                cost += total * value
        return costs

    def _promising(self, stage: Stage, visits: Floats) -> Iterator[tuple[_Arc, Floats]]:
        """Share each belief's visits among the moves that are not pruned, best first."""
        if stage not in self._arcs:
            self._expand(stage)
        arcs, costs = self._arcs[stage], self._costs(stage)
        is_open = costs[1:, _LOWER] < costs[:, _UPPER].min(axis=0) - self._tolerance
        guesses = costs[1:, _UPPER]
        for guess, arc in zip(guesses, arcs, strict=True):
            # Until a start has been searched, it looks like a price for nothing.
            if (
                after := next(reversed(arc.move.stages))
            ).ended == stage.ended and after not in self._bounds:
                bit = 1 << arc.move.action
                (observation,) = self.beliefs.observations(stage.ended, bit)
                risk = observation.expected(self.beliefs[stage.ended | bit].bounds[_UPPER])
                guess[:] = arc.move.cost + risk
        places = guesses.argsort(axis=0, kind="stable").argsort(axis=0)
        shares = (is_open & (visits > 0)) * np.maximum(visits * _SHARE**places, 1e-100)
        return ((arc, share) for arc, share in zip(arcs, shares, strict=True) if share.any())

    def _spread(self, arc: _Arc, visits: Floats) -> Iterator[tuple[Stage, Floats]]:
        for observations, stages in arc.groups:
            reached = visits
            for observation in observations:
                reached = observation.spread(reached)
            for after, chance in stages:
                yield after, chance * reached
