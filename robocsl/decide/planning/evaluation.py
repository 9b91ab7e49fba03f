"""Evaluates what a policy costs on the rows of a table, with continuous durations."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import compress

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Case
from robocsl.decide.loop import decide
from robocsl.decide.models.discretisation import discretise
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.costs import Prices
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy
from robocsl.decide.table import Column, Table, numbered
from robocsl.decide.task import Task

_Rollout = tuple[Ints, Floats, Floats, Bools]
"""Each case's decision, elapsed seconds, total price, and the measurements that it took."""


@dataclass(frozen=True)
class CaseCosts:
    """Each case's decision, weighted costs, measurements taken and elapsed seconds."""

    decisions: Column
    error: Floats
    price: Floats
    time: Floats
    taken: Bools
    elapsed: Floats

    @staticmethod
    def joined(parts: Sequence["CaseCosts"]) -> "CaseCosts":
        names = [field.name for field in fields(CaseCosts)]
        return CaseCosts(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))

    @property
    def total(self) -> Floats:
        return self.error + self.price + self.time

    def figures(self, labels: Column) -> dict[str, float]:
        return {
            "rows": len(labels),
            "error_rate": float(np.mean(self.decisions != labels)),
            "mean_cost": float(self.total.mean()),
            "standard_error": standard_error(self.total),
            "mean_error_cost": float(self.error.mean()),
            "mean_price": float(self.price.mean()),
            "mean_time_cost": float(self.time.mean()),
            "mean_measurements": float(self.taken.sum(axis=1).mean()),
        }


def standard_error(costs: Floats) -> float:
    """The standard error of the mean. One cost alone gives 0."""
    scale = float(np.abs(costs).max()) or 1.0  # squares of large costs would overflow
    return scale * float((costs / scale).std() / np.sqrt(max(len(costs) - 1, 1)))


def evaluate(
    policy: AnyPolicy,
    table: Table,
    seed: int = 0,
    waited: Floats | float = 0.0,
    seconds: Floats | None = None,
) -> CaseCosts:
    """Run the policy on every row. A row without a label has no error cost.

    If `waited` is a column of seconds, the results have the axes (wait, row).
    `seconds` holds the durations, by row and measurement. By default, they are drawn.
    """
    task, shape = policy.task, (*np.shape(waited)[:1], len(table))
    if seconds is None:
        seconds = draw_seconds(task, len(table), np.random.default_rng(seed))
    rows = np.broadcast_to(np.arange(len(table)), shape).ravel()
    waits = np.broadcast_to(waited, shape).ravel()
    if isinstance(policy, GraphPolicy):
        codes = discretise(policy.discretisers, table)[rows]
        *results, taken = _roll_out_graph(policy, codes, seconds[rows], waits)
    else:
        *results, taken = _roll_out(policy, table.take(rows), seconds[rows], waits)
    decisions, elapsed, price = (np.reshape(each, shape) for each in results)
    names, labels = numbered(table.labels)
    loss = task.loss(names) * np.array([name is not None for name in names])[:, None]
    return CaseCosts(
        np.array(task.labels, object)[decisions],
        loss[labels, decisions],
        price,
        task.weights.time * task.time_cost(elapsed),
        taken.reshape(*shape, len(task.measurements)),
        elapsed,
    )


def _roll_out_graph(policy: GraphPolicy, codes: Ints, seconds: Floats, waited: Floats) -> _Rollout:
    """Run all the cases at once. Axes of `codes` and `seconds`: case, measurement."""
    graph, prices, cases = policy.graph, Prices(policy.task), np.arange(len(codes))
    nodes, taken = np.full(len(codes), graph.start), np.zeros(codes.shape, bool)
    elapsed, price = np.zeros(len(codes)) + waited, np.zeros(len(codes))
    while len(cases):
        arcs = graph.arcs[nodes[cases], policy.grid.cells_at(elapsed[cases])]
        cases, arcs = cases[arcs != DECIDE], arcs[arcs != DECIDE]
        measurements = graph.measurement[arcs]
        price[cases] += prices(taken[cases])[np.arange(len(cases)), measurements]
        taken[cases, measurements] = True
        elapsed[cases] += seconds[cases, measurements]
        nodes[cases] = graph.children[graph.first_child[arcs] + codes[cases, measurements]]
    return graph.decisions[nodes], elapsed, price, taken


def _roll_out(policy: AnyPolicy, table: Table, seconds: Floats, waited: Floats) -> _Rollout:
    task, cases, decisions = policy.task, [], []
    for row, durations in enumerate(seconds.tolist()):
        source = table.timed_source(row, dict(zip(task.by_name, durations, strict=True)))
        case, decision = decide(policy, source, Case(task, elapsed=float(waited[row])))
        cases.append(case)
        decisions.append(task.labels.index(decision))
    elapsed, price = np.array([(case.elapsed, case.price) for case in cases]).reshape(-1, 2).T
    taken = np.array([[name in case.taken for name in task.by_name] for case in cases], bool)
    return np.array(decisions), elapsed, price, taken


def label_probabilities(policy: AnyPolicy, table: Table, costs: CaseCosts) -> Floats:
    """Each label's probability, given the measurements that were taken. Axes: row, label."""
    task, rows = policy.task, []
    for row, taken in enumerate(costs.taken.tolist()):
        source = table.timed_source(row, dict.fromkeys(task.by_name, 0.0))
        readings = tuple(map(source, compress(task.measurements, taken)))
        rows.append(policy.probabilities(Case(task, readings)))
    return np.reshape(rows, (len(table), len(task.labels)))


def expected_seconds(task: Task, cases: int) -> Floats:
    """With these durations, no row's decision depends on its place in the table."""
    return np.tile([m.duration.expected for m in task.measurements], (cases, 1))


def draw_seconds(task: Task, cases: int, rng: np.random.Generator) -> Floats:
    """Draw every duration in advance, so that compared policies get the same."""
    draws = np.array([m.duration.draws(rng, cases) for m in task.measurements], float)
    return draws.reshape(len(task.measurements), cases).T
