"""Draws what any decider would do as a tree, by running it on typical results."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from robocsl.decide.background import Start, Wait
from robocsl.decide.case import Case, Reading, Value
from robocsl.decide.loop import Decider, Decision
from robocsl.decide.models.discretisation import Bins, Discretiser
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.planning.policy import GraphPolicy
from robocsl.decide.task import Measurement
from robocsl.ui.report.blocks import TRUNCATED, TreeNode, show
from robocsl.ui.report.wording import (
    action_text,
    after_waiting,
    outcomes_text,
    step_lines,
    threshold_text,
    value_text,
)

Results = tuple[list[dict[str, Value]], Callable[[list[int]], str]]
"""Some results of a measurement, and a function that describes a choice of them."""

_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
"""A model's typical readings are at these quantiles of what it expects."""


@dataclass(frozen=True)
class PlanTree:
    decider: Decider
    results: Callable[[Case, Measurement], Results]
    later_times: Sequence[float] = ()
    """A step says what it becomes at the first of these times at which it changes."""

    def node(self, case: Case, depth: int) -> TreeNode:
        """The steps up to the next result, and a branch for each of its outcomes."""
        lines, by_name = [], case.task.by_name
        while True:
            left = {name: _usual_seconds(by_name[name]) - age for name, age in case.running.items()}
            if come := [name for name, seconds in left.items() if seconds <= 1e-9]:
                lines.append(f"the result of {come[0]}")
                return self._branches(case, by_name[come[0]], lines, depth)
            action = self.decider.act(case)
            if isinstance(action, Decision):
                label = "ask" if action.label is None else action.label
                abandoned = [f"(without {', '.join(left)})"] * bool(left)
                return TreeNode([*lines, label, *abandoned], label=label)
            if isinstance(action, Wait):
                lines.append(f"wait {show(round(min(left.values()), 1))} s")
                case = case.later(min(left.values()))
            elif isinstance(action, Start):
                lines.append(f"start {step_lines(case, action.measurement)[0]}")
                case = case.starting(action.measurement)
            else:
                first = case.steps_to(action)[0]
                lines += [*step_lines(case, first), *(self._change(case, action) if depth else ())]
                return self._branches(case, first, lines, depth)

    def _branches(self, case: Case, read: Measurement, lines: list[str], depth: int) -> TreeNode:
        if not depth:
            return TreeNode([*lines[:-1], f"{lines[-1]} {TRUNCATED}"])
        results, describe = self.results(case, read)
        if not results:
            return TreeNode([*lines, "the next step depends on what it reads"])
        timed = None if read.name in case.running else case.after_expected(read).readings[-1]
        subtrees, alike = dict[Hashable, TreeNode](), dict[Hashable, tuple[TreeNode, list[int]]]()
        for number, values in enumerate(results):
            if timed:
                after = case.after(replace(timed, values=values))
            else:
                after = case.receiving([Reading(read.name, values)])
            # Many of a graph's outcomes may lead to one node.
            key = self.decider.node_of(after) if isinstance(self.decider, GraphPolicy) else number
            subtree = subtrees[key] = subtrees.get(key) or self.node(after, depth - 1)
            # Subtrees that are cut short may differ further down, so they do not share a branch.
            text = repr(subtree)
            alike.setdefault(key if TRUNCATED in text else text, (subtree, []))[1].append(number)
        return TreeNode(lines, [replace(t, condition=describe(own)) for t, own in alike.values()])

    def _change(self, case: Case, action: Measurement) -> list[str]:
        for seconds in (seconds for seconds in self.later_times if seconds > case.elapsed):
            later = replace(
                after_waiting(case.task, seconds, case.queue.length), readings=case.readings
            )
            if (other := self.decider.act(later)) != action:
                return [f"from {show(seconds)} s: {action_text(other)}"]
        return []


def every_outcome(discretisers: Sequence[Discretiser], case: Case, read: Measurement) -> Results:
    discretiser = discretisers[case.task.measurements.index(read)]
    results = [
        {
            bins.feature: _value_in(bins, n)
            for bins, n in zip(discretiser.bins, numbers, strict=True)
        }
        for numbers in discretiser.combinations or [(n,) for n in range(discretiser.count)]
    ]
    return results, partial(outcomes_text, discretiser, measurement=read)


def typical_readings(model: object, case: Case, read: Measurement) -> Results:
    """There are none unless an ensemble forecasts the measurement's one column."""
    feature, values = read.features[0], list[Value]()
    if isinstance(model, Ensemble) and read.features == (feature,) and feature in model.column_of:
        forecast = model.belief(case).forecast(case.task.measurement_indices([feature]))
        below = (forecast.weights @ forecast.likelihood[:, 0]).cumsum()
        encoder = model.encoders[model.column_of[feature]]
        bins = np.unique(np.searchsorted(below, _QUANTILES)).tolist()
        values = [_value_in(encoder.bins, number, encoder.knots.tolist()) for number in bins]
    numbers = [value for value in values if isinstance(value, float)]
    texts = [
        threshold_text(v, numbers) if isinstance(v, float) else value_text(v, read) for v in values
    ]
    return [{feature: v} for v in values], lambda chosen: " or ".join(texts[n] for n in chosen)


def _value_in(bins: Bins, number: int, seen: Sequence[float] = ()) -> Value:
    """A value in the bin: one of those `seen`, if any lies in it."""
    if number >= bins.count - bins.has_gaps:
        return None
    if bins.cuts is None:
        return bins.categories[number]
    inside = [value for value in seen if bins.of(value) == number]
    return inside[len(inside) // 2] if inside else (*bins.cuts, math.inf)[number]


def _usual_seconds(measurement: Measurement) -> float:
    """A mean may lie between the times that a measurement ever takes, so the median is used."""
    seconds, chances = measurement.duration.outcomes
    return float(np.quantile(seconds, 0.5, weights=chances, method="inverted_cdf"))
