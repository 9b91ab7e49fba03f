"""A search over a few measurements from a case's current state, with simplified durations."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.background import WAIT, Start
from robocsl.decide.case import Case
from robocsl.decide.loop import Action
from robocsl.decide.models.latent_class import LatentClassModel
from robocsl.decide.planning.aostar.descent import thorough
from robocsl.decide.planning.aostar.search import AOStarSearch
from robocsl.decide.planning.background.mdp import OverlapProcess
from robocsl.decide.planning.background.schedule import Schedule, Stage, Steps
from robocsl.decide.planning.queueing.delay import delay_cost
from robocsl.decide.task import Measurement

MAX_APART = 2
"""More running measurements than this are searched as one, which ends when the last does."""

_STEPS = 1000  # in the longest duration
_QUANTILES = np.array([0.5, 0.85])
"""A random duration is cut at these quantiles, and each part is replaced by its mean."""
_WIDTH = 6e5  # the effort on each layer
_TIE = 1e-6  # the share of the risk that an action must save over one that commits to less


def savings(
    case: Case, likelihoods: Mapping[str, Floats], weights: Floats, loss: Floats
) -> dict[Action, float]:
    """For each first action, how much less than deciding now the best plan after it costs.

    `likelihoods` has P(outcome | component) for each measurement to search, with its prerequisites.
    `weights` has the components' probabilities, and `loss` is by (component, decision).
    """
    measurements = [case.task.by_name[name] for name in likelihoods]
    tables = [table[:, table.any(axis=0)].astype(float) + 1e-30 for table in likelihoods.values()]
    model = LatentClassModel(
        weights, np.hstack(tables), np.array([t.shape[1] for t in tables]), loss
    )
    running = tuple((index, 0) for index, m in enumerate(measurements) if m.name in case.running)
    search = AOStarSearch(
        OverlapProcess(model, _schedule(case, measurements), Stage(0, running, 0))
    )
    search.sweep(thorough, _WIDTH)
    risk, saved = float(search.start.risk[0]), dict[Action, float]()
    for index, cost in search.first_steps().items():
        if index == len(measurements):
            saved[WAIT] = risk - cost
        elif (m := measurements[index]).background:
            saved[Start(m)] = risk - cost - 2 * _TIE * risk
        else:
            saved[m] = risk - cost - _TIE * risk
    return saved


def remaining(case: Case, measurement: Measurement) -> tuple[Floats, Floats]:
    """The seconds that it would still take, with their chances. If overdue, it is due at once."""
    seconds, chances = measurement.duration.outcomes
    if (age := case.running.get(measurement.name)) is None:
        return seconds, chances
    is_later = (seconds > age) & (chances > 0)
    if not is_later.any():
        return np.zeros(1), np.ones(1)
    return seconds[is_later] - age, chances[is_later] / chances[is_later].sum()


def _schedule(case: Case, measurements: list[Measurement]) -> Schedule:
    names = [m.name for m in measurements]
    # A prerequisite that is running may be among those that the first stands for.
    stands_for = dict.fromkeys(case.running, names[0]) | {name: name for name in names}
    as_of_now = tuple(
        replace(
            m,
            price=m.price_after(case.tried),
            requires=tuple(stands_for[name] for name in m.requires if name in stands_for),
        )
        for m in measurements
    )
    longest = max(float(np.dot(*remaining(case, m))) for m in measurements) or 1.0
    step, task = longest / _STEPS, replace(case.task, measurements=as_of_now)
    rate = delay_cost(case, np.array([longest]))[0] / longest if task.arrival_rate else 0.0
    return Schedule(task, [_steps(case, m, step) for m in measurements], step, case.elapsed, rate)


def _steps(case: Case, measurement: Measurement, step: float) -> Steps:
    seconds, chances = remaining(case, measurement)
    order = seconds.argsort(kind="stable")
    seconds, chances, groups = seconds[order], chances[order], np.arange(len(order))
    if case.task.time_cost.is_linear:
        groups[:] = 0
    elif len(groups) > len(_QUANTILES) + 1:
        groups = _QUANTILES.searchsorted(chances.cumsum() - chances / 2)
    steps: dict[int, float] = {}
    totals = np.bincount(groups, seconds * chances).tolist()
    for total, chance in zip(totals, np.bincount(groups, chances).tolist(), strict=True):
        if chance:
            count = max(int(total / chance / step + 1e-6), int(measurement.name in case.running))
            steps[count] = steps.get(count, 0.0) + chance
    return steps
