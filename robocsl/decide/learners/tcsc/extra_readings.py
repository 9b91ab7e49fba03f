"""Active feature acquisition: what an extra reading of a labelled case would save on later cases.

If a plan needs a measurement for which a cluster has no data, that costs about one question to the
operator. So a reading that the cluster has n of already is valued at

    _FIRST_READING_VALUE * (loss on an unknown case) * P(needed) / (1 + n) ** _DECAY_EXPONENT

Every cluster thus gets the same few measurements, so that clusters can be compared. All but the
cheapest are needed only as far as the readings in hand leave the label in doubt. A cluster
that keeps failing also tries other measurements, since the usual ones do not identify it. Each
try makes the next one less promising, so the trying dies out where nothing helps.
"""

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.loop import Example
from robocsl.decide.models.mixture.fitted import FittedMixture
from robocsl.decide.task import Task

_FIRST_READING_VALUE = 0.35
"""The value of a cluster's first reading, as a fraction of the loss on an unknown case."""
_DECAY_EXPONENT = 1.5
_ALWAYS_NEEDED = 3
"""This many of the cheapest measurements count as needed. The need then falls as 1 / rank³."""
_DEAR_RATIO, _CHEAP_SHARE = 1.5, 0.05
"""It also falls as 1 / cost³, for those that cost over 1.5 times the second cheapest and over 5% of
the loss on an unknown case.
"""
_FULL_DOUBT = 0.25
"""They are needed in full if the other labels were this probable, and else in proportion."""
_RECENT_EXAMPLES = 20
"""A measurement is also needed as often as it was taken in this many of the latest examples."""
_SURPRISE_THRESHOLD = 0.2
"""A label less probable than this suggests a new cluster, so earlier readings count for less."""
_MIN_SURPRISE_WEIGHT = 1 / 8
"""They always keep at least this fraction of their weight."""
_IGNORED_EXAMPLES, _FAILURE_WINDOW, _MIN_FAILURES = 2, 5, 3
"""After its first 2 examples, a cluster keeps failing if 3 of its last 5 were wrong or asked."""
_LOOK_ALIKE_WEIGHT = 0.15
"""A cluster that was this probable for a case looks like the case's own."""
_FAILURES_PER_LOSS = 40
"""After this many failures, the first dear measurement is valued at the loss on an unknown case."""


def value_of_extra_readings(
    before: FittedMixture, example: Example, case: Case, task: Task
) -> Floats:
    """One value for each measurement. Unlike `case.task`, `task` still has its deadline."""
    mixture, new_case = before.including(example), Case(task)
    counts = mixture.clusters.counts[mixture.measurement_indices(case), mixture.cluster_of[-1]]
    costs = np.array([new_case.cost(m) for m in task.measurements])
    unknown_loss = task.decision_loss.mean(axis=0).min()
    saving = unknown_loss * (costs < unknown_loss)  # no plan would take a costlier measurement

    weights = before.belief(case).weights[:-1]
    predicted = weights @ [label == example.label for label in before.labels]
    effective_counts = counts * np.clip(predicted / _SURPRISE_THRESHOLD, _MIN_SURPRISE_WEIGHT, 1)
    need = _probability_of_need(mixture, case, costs, unknown_loss)
    need[costs > _DEAR_RATIO * np.sort(costs)[:2].max()] *= min((1 - predicted) / _FULL_DOUBT, 1)

    # The cheapest measurement could save most, and would look poor merely for lack of data.
    decay = np.full(len(costs), _DECAY_EXPONENT)
    decay[costs.argmin()] /= 2
    values = _FIRST_READING_VALUE * saving * need / (1 + effective_counts) ** decay
    # To tell a failing cluster from its look-alikes, they need the same readings.
    alike = [mixture.cluster_of[-1], *np.flatnonzero(weights > _LOOK_ALIKE_WEIGHT)]
    if failures := max(_persistent_failures(mixture, cluster) for cluster in alike):
        explored = counts[costs > _cheap_limit(costs, unknown_loss)].sum()
        exploration = saving * failures / (_FAILURES_PER_LOSS * (1 + counts) * (1 + explored))
        values = np.maximum(values, _only_most_cost_effective(exploration, case))
    return np.asarray(values)


def _probability_of_need(mixture: FittedMixture, case: Case, costs: Floats, loss: float) -> Floats:
    rank = 1 + np.searchsorted(np.sort(costs), costs)
    samples = mixture.samples.without_repeats
    recent = samples.measurement[samples.example >= len(mixture.examples) - _RECENT_EXAMPLES]
    usage = np.bincount(recent, minlength=len(mixture.clusters.counts)) / _RECENT_EXAMPLES
    cheap = _cheap_limit(costs, loss)
    by_cost = np.minimum(_ALWAYS_NEEDED / rank, cheap / np.maximum(costs, cheap)) ** 3
    return np.asarray(np.maximum(by_cost, usage[mixture.measurement_indices(case)]))


def _cheap_limit(costs: Floats, loss: float) -> float:
    return max(_DEAR_RATIO * float(np.sort(costs)[:2].max()), _CHEAP_SHARE * loss)


def _persistent_failures(mixture: FittedMixture, cluster: int) -> int:
    """The number of failures in the cluster if it keeps failing, or else 0."""
    members = np.flatnonzero(mixture.cluster_of == cluster)
    examples = [mixture.examples[index] for index in members]
    failed = [isinstance(x, Example) and x.decision != x.label for x in examples]
    return sum(failed) if sum(failed[_IGNORED_EXAMPLES:][-_FAILURE_WINDOW:]) >= _MIN_FAILURES else 0


def _only_most_cost_effective(values: Floats, case: Case) -> Floats:
    """Zero all values but that of the untaken measurement with the most value per cost."""
    costs = [np.inf if m.name in case.taken else case.cost(m) for m in case.task.measurements]
    ratios = values / (np.array(costs) + 1e-9 * values.max() + 1e-200)
    return np.where(np.arange(len(values)) == ratios.argmax(), values, 0)
