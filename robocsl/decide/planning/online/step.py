"""Chooses a case's next step from a model's belief.

The risk is the expected error cost of deciding now. Each measurement is first given a worth:

    worth = max(risk * share of the label's entropy that it removes, one-step value of information)

If one is clearly worth its cost, it is taken. This greedy rule is quick, and it starts a long
series of measurements, whose gain a shallow search cannot see. It fails where measurements pay
only together, share a price or a journey, or compete for time before a deadline. In those cases,
and when it may be time to stop, AO* searches a shortlist.
"""

from dataclasses import dataclass, field, replace
from operator import itemgetter

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Case
from robocsl.decide.models.interface import Belief, Forecast
from robocsl.decide.models.latent_class import LatentClassModel
from robocsl.decide.planning.online import information
from robocsl.decide.planning.online.lookahead import first_steps
from robocsl.decide.task import Measurement

CLEAR_RATIO = 2.0
"""A measurement that is worth this many times its cost is taken without a search."""
_SHORTLIST, _OUTCOMES = 3, 5
"""How many of the best measurements, and outcomes of each, a search considers."""
_MIN_DECISIONS, _MAX_LOSSES = 6, 1000
"""It considers at least 6 decisions, or as many as keep decisions * components under 1000."""
SHARERS = 3
"""A group's price, a prerequisite or a journey may be repaid by this many measurements together."""
OPTIMISM = 1.1
"""A search tends to pick a plan that the model overrates, so a plan's errors are scaled up."""
_ROUNDING = 1e-5  # the relative error of a forecast, which is in single precision


@dataclass(frozen=True)
class Step:
    """What to do next, and why."""

    risks: Floats
    """The expected error cost of each decision: the task's labels, and then any asking."""
    measurement: str | None = None
    """What to measure, or None to take the decision of least risk."""
    worth: dict[str, float] = field(default_factory=dict)
    """The worth of each measurement that costs less than the risk."""
    costs_to_go: dict[str, float] = field(default_factory=dict)
    """If there was a search, the expected cost of the best plan that starts with each."""


def plan_step(case: Case, belief: Belief, costs: Floats, search_ratio: float = 1.0) -> Step:
    """`costs` has each measurement's, infinite if it is ruled out.

    There is a search only if a measurement, or a pair, is worth `search_ratio` times its cost.
    """
    loss = case.task.open_loss[: len(belief.probabilities)]
    risks = belief.probabilities @ loss
    risk = float(risks.min())
    candidates = np.flatnonzero(costs < risk)
    if not len(candidates):
        return Step(risks)
    measurements = [case.task.measurements[index] for index in candidates.tolist()]
    forecast, costs = belief.forecast(candidates), costs[candidates] + 1e-9 * risk
    decisions = max(_MIN_DECISIONS, _MAX_LOSSES // len(forecast.weights))
    likely = np.argsort(risks, kind="stable")[:decisions]
    # The cost of asking is certain, so it is not raised.
    raised = loss[:, likely] * np.where(likely < len(case.task.labels), OPTIMISM, 1)
    joint = information.joint_of(forecast)
    # The forecast is a sample of the components, so its own risk is the one to beat.
    sampled = (1 - _ROUNDING) * forecast.weights @ forecast.labels
    risk_now = float((sampled @ loss[:, likely]).min())
    saved = risk_now - information.risk_left(joint, loss[:, likely])
    weighted = joint * information.stakes(loss)[:, None, None]
    worth = np.maximum(risk * information.entropy_removed(weighted), saved)
    names, best = [m.name for m in measurements], int((worth / costs).argmax())
    is_clear = is_taken = bool(worth[best] > CLEAR_RATIO * costs[best])
    if not is_clear:
        totals = costs + information.risk_left(joint, raised)
        best, is_taken = int(totals.argmin()), totals.min() < risk_now
    greedy = case.steps_to(measurements[best])[0].name if is_taken else None
    step = Step(risks, greedy, dict(zip(names, worth.tolist(), strict=True)))
    if is_clear and not _is_before_deadline(case) and not any(m.place for m in measurements):
        return step

    may_pay = bool((worth > search_ratio * _shared_costs(case, measurements, costs)).any())
    chosen: list[int] = []
    if not is_clear and len(candidates) > 1:
        pair, removed = information.best_pair(forecast, weighted, costs)
        if risk * removed > search_ratio * costs[pair].sum():
            chosen, may_pay = pair.tolist(), True
    if not may_pay:
        return step
    chosen += _shortlist(case, measurements, worth, costs)
    needed = {before.name for index in chosen for before in case.steps_to(measurements[index])}
    kept = np.array([index for index, name in enumerate(names) if name in needed])
    likelihood = forecast.likelihood[:, kept]
    if forecast.is_ordered:
        likelihood = information.merged(likelihood, weighted[:, kept], _OUTCOMES)
    forecast = replace(forecast, likelihood=likelihood)
    costs_to_go = _search_ahead(case, candidates[kept], forecast, raised)
    name, cost = min(costs_to_go.items(), key=itemgetter(1), default=("", np.inf))
    # If measuring clearly pays, the search only chooses which, so both risks are scaled alike.
    pays = cost < ((sampled @ raised).min() if is_clear else risk_now)
    return replace(step, measurement=name if pays else greedy, costs_to_go=costs_to_go)


def _search_ahead(case: Case, chosen: Ints, forecast: Forecast, loss: Floats) -> dict[str, float]:
    """The expected cost of the best plan that starts with each of the `chosen` measurements.

    They must include their prerequisites.
    """
    occurs = forecast.likelihood.any(axis=0)
    likelihood = forecast.likelihood[:, occurs].astype(float) + 1e-30
    model = LatentClassModel(
        forecast.weights, likelihood, occurs.sum(axis=1), forecast.labels @ loss
    )
    measurements = tuple(_as_of_now(case.task.measurements[index], case) for index in chosen)
    task = replace(case.task, measurements=measurements)
    return first_steps(replace(case, task=task, readings=()), model)


def _shared_costs(case: Case, measurements: list[Measurement], costs: Floats) -> Floats:
    """The costs, if what several measurements could share were divided among them."""
    entered, shareable = {case.task.by_name[name].group for name in case.taken}, 0 * costs
    for index, m in enumerate(measurements):
        if m.requires or m.place:
            shareable[index] = costs[index]
        elif m.group is not None and m.group not in entered:
            shareable[index] = case.task.weights.price * max(m.price - m.price_after([m]), 0)
    return costs - shareable * (1 - 1 / SHARERS)


def _is_before_deadline(case: Case) -> bool:
    """Whether the time cost may yet jump. A piecewise linear one can act as a deadline too."""
    cost = case.task.time_cost
    last_point = cost.points[-1][0] if cost.points else -np.inf
    is_ahead = (cost.penalty and not cost.is_late(case.elapsed)) or case.elapsed < last_point
    return bool(is_ahead and case.task.weights.time)


def _shortlist(
    case: Case, measurements: list[Measurement], worth: Floats, costs: Floats
) -> list[int]:
    """The best for their cost, and the best at any cost, which may settle what they cannot."""
    chosen = [*np.argsort(-worth / costs, kind="stable")[:_SHORTLIST].tolist(), int(worth.argmax())]
    if _is_before_deadline(case):
        seconds = np.array([m.duration.expected for m in measurements])
        chosen += np.argsort(-worth / (seconds + 1e-9), kind="stable")[:2].tolist()
    return chosen


def _as_of_now(measurement: Measurement, case: Case) -> Measurement:
    """The measurement with its current group price and unmet prerequisites, and no repeats."""
    return replace(
        measurement,
        price=measurement.price_after([case.task.by_name[name] for name in case.taken]),
        requires=tuple(name for name in measurement.requires if name not in case.taken),
        repeatable=False,
    )
