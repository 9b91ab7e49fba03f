"""Fits the bins and the discrete model from which a graph policy is planned."""

from functools import partial

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.models.binning import fit_discretisers, min_entropy_cuts, mixed_cuts
from robocsl.decide.models.counts import CountModel
from robocsl.decide.models.discretisation import Discretiser, discretise
from robocsl.decide.models.ensemble.fitting import Size, first_costs, fit_histograms
from robocsl.decide.models.ensemble.histograms import BinnedRows
from robocsl.decide.models.latent_class import LatentClassModel
from robocsl.decide.table import PlanSettings, Table, numbered
from robocsl.decide.task import Task

_MIN_BINS, _MAX_BINS = 4, 6
_MAX_STATES = 20_000
"""A problem is small if its measurements' outcomes have at most this many combinations."""
_MAX_OUTCOMES = 32  # of one measurement, in a small problem
_SIZE = Size(trees=6, tree_components=24, latent_classes=(1, 1, 2, 2, 2, 3, 3, 4), shapes=())


def fit_counts(
    task: Task, table: Table, settings: PlanSettings
) -> tuple[tuple[Discretiser, ...], CountModel]:
    """The paper's model."""
    discretisers = fit_discretisers(task, table, partial(min_entropy_cuts, bins=settings.bins))
    names, labels = numbered(table.labels)
    codes, outcomes = discretise(discretisers, table), _outcomes(discretisers)
    return discretisers, CountModel(codes, outcomes, labels, task.loss(names), settings.smoothing)


def fit_smooth(task: Task, table: Table) -> tuple[tuple[Discretiser, ...], LatentClassModel]:
    """The ensemble's histogram experts, on bins that are few enough for a graph."""
    discretisers = fit_discretisers(task, table, _coarse_cuts)
    names, labels = numbered(table.labels)
    outcomes = _outcomes(discretisers)
    rows = BinnedRows(discretise(discretisers, table), labels, outcomes, 0 * outcomes)
    histograms = fit_histograms(rows, first_costs(task), np.arange(len(outcomes)), _SIZE)
    occurs = np.arange(outcomes.max()) < outcomes[:, None]
    likelihood = histograms.probabilities[:, occurs].astype(float)
    likelihood /= np.add.reduceat(likelihood, outcomes.cumsum() - outcomes, 1).repeat(outcomes, 1)
    components = histograms.components
    weights = components.posterior(np.zeros(len(components)))
    loss = task.loss(names)[components.label]
    return discretisers, LatentClassModel(weights, likelihood, outcomes, loss)


def is_small(task: Task, table: Table) -> bool:
    return has_few_outcomes(task, table) and sum(_log_outcomes(task, table)) <= np.log(_MAX_STATES)


def has_few_outcomes(task: Task, table: Table) -> bool:
    """Whether a graph can branch on each measurement that has several columns."""
    pairs = zip(task.measurements, _log_outcomes(task, table), strict=True)
    return all(len(m.features) <= 2 or log <= np.log(_MAX_OUTCOMES + 0.5) for m, log in pairs)


def _log_outcomes(task: Task, table: Table) -> list[float]:
    def bins(feature: str) -> int:
        column = table.columns[feature][:1000]
        count = len(set(map(str, column.tolist())))
        return count if column.dtype == object else min(count, _MIN_BINS)

    return [float(np.log([bins(f) for f in m.features]).sum()) for m in task.measurements]


def _coarse_cuts(values: Floats, labels: Ints) -> Floats:
    return mixed_cuts(
        values, labels, int(np.clip(round(len(values) ** 0.25), _MIN_BINS, _MAX_BINS))
    )


def _outcomes(discretisers: tuple[Discretiser, ...]) -> Ints:
    return np.array([discretiser.count for discretiser in discretisers], int)
