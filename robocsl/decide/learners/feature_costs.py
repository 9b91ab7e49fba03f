"""The cost of each feature for a case, and two ways to choose a measurement by cost alone."""

import math
from collections.abc import Collection, Container, Hashable, Iterable, Mapping

from robocsl.decide.case import Case
from robocsl.decide.task import Measurement, Task

_MAX_CACHE_ENTRIES = 1000


def feature_costs(case: Case, features: Container[str]) -> dict[str, float]:
    """The costs of those `features` that are available, in the task's order. Known ones cost 0."""
    costs = {}
    for measurement in case.task.measurements:
        cost = math.inf if measurement.name in case.taken else None  # no reading is repeated
        for feature in measurement.features:
            if feature not in features:
                continue
            if feature in case.values:
                costs[feature] = 0.0
                continue
            cost = case.cost(measurement) if cost is None else cost
            if cost < math.inf:
                costs[feature] = cost
    return costs


class FeatureCostCache:
    """Caches `feature_costs` for one task, if its costs do not depend on the elapsed time."""

    def __init__(self) -> None:
        self._task: Task | None = None
        self._cache: dict[Hashable, dict[str, float]] = {}

    def costs(self, case: Case, features: Collection[str]) -> Mapping[str, float]:
        """`features` may only grow between calls, because its length is the cache's key."""
        if not case.task.time_cost.is_linear:
            return feature_costs(case, features)
        if case.task is not self._task or len(self._cache) > _MAX_CACHE_ENTRIES:
            self._task, self._cache = case.task, {}
        state = (len(features), case.place, case.taken, case.failed, frozenset(case.values))
        if state not in self._cache:
            self._cache[state] = feature_costs(case, features)
        return self._cache[state]


def cheapest(case: Case) -> Measurement | None:
    """The cheapest available measurement that has not been taken."""
    return _cheapest_of(case, case.task.measurements)


def next_on_tour(case: Case) -> Measurement | None:
    """The next step in measuring everything: finish at this place, then follow a short tour."""
    task = case.task

    def cheapest_at(place: str) -> Measurement | None:
        return _cheapest_of(case, (m for m in task.measurements if (m.place or place) == place))

    if (here := cheapest_at(case.place)) is not None:
        return here
    left = _available_costs(case, task.measurements)
    places = list(dict.fromkeys(task.by_name[name].place or case.place for name in left))
    if not places:
        return None
    return cheapest_at(min(places, key=lambda to: _tour_seconds(task, case.place, to, places)))


def _cheapest_of(case: Case, measurements: Iterable[Measurement]) -> Measurement | None:
    costs = _available_costs(case, measurements)
    return case.task.by_name[min(costs, key=costs.__getitem__)] if costs else None


def _available_costs(case: Case, measurements: Iterable[Measurement]) -> dict[str, float]:
    costs = {m.name: case.cost(m) for m in measurements if m.name not in case.taken}
    return {name: cost for name, cost in costs.items() if cost < math.inf}


def _tour_seconds(task: Task, start: str, first: str, places: list[str]) -> float:
    """The travel time of a nearest-neighbour tour of `places` that begins with `first`."""
    total, here = task.travel.get((start, first), math.inf), first
    left = [place for place in places if place != first]
    while left:
        seconds, here = min((task.travel.get((here, place), math.inf), place) for place in left)
        total += seconds
        left.remove(here)
    return total
