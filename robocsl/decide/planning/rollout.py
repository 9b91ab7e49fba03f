"""Runs a policy on many cases: a graph on all of them at once, any other decider one by one."""

from dataclasses import dataclass

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Case
from robocsl.decide.loop import Decider, decide
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.aostar.graph import PolicyGraph
from robocsl.decide.planning.prices import Prices
from robocsl.decide.planning.time.transitions import CellIndex
from robocsl.decide.table import Table
from robocsl.decide.task import Task


@dataclass(frozen=True)
class Rollout:
    """Each case's decision, elapsed seconds, measurements taken and total price."""

    decisions: Ints
    elapsed: Floats
    taken: Bools
    price: Floats


def roll_out_graph(
    graph: PolicyGraph, grid: CellIndex, codes: Ints, seconds: Floats, task: Task, waited: Floats
) -> Rollout:
    """`codes` and `seconds` hold the outcomes and the durations. Axes: case, measurement."""
    nodes, prices = np.full(len(codes), graph.start), Prices(task)
    elapsed, price = np.zeros(len(codes)) + waited, np.zeros(len(codes))
    taken = np.zeros(codes.shape, bool)
    cases = np.arange(len(codes))
    while len(cases):
        arcs = graph.arcs[nodes[cases], grid.cells_at(elapsed[cases])]
        cases, arcs = cases[arcs != DECIDE], arcs[arcs != DECIDE]
        measurements = graph.measurement[arcs]
        price[cases] += prices(taken[cases])[np.arange(len(cases)), measurements]
        taken[cases, measurements] = True
        elapsed[cases] += seconds[cases, measurements]
        nodes[cases] = graph.children[graph.first_child[arcs] + codes[cases, measurements]]
    return Rollout(graph.decisions[nodes], elapsed, taken, price)


def roll_out_decider(
    decider: Decider,
    task: Task,
    table: Table,
    seconds: Floats,
    waited: Floats,
) -> Rollout:
    cases, decisions = [], []
    for row, durations in enumerate(seconds.tolist()):
        source = table.timed_source(row, dict(zip(task.by_name, durations, strict=True)))
        case, decision = decide(decider, source, Case(task, elapsed=float(waited[row])))
        cases.append(case)
        decisions.append(task.labels.index(decision))
    return Rollout(
        np.array(decisions),
        np.array([case.elapsed for case in cases]),
        np.array([[name in case.taken for name in task.by_name] for case in cases], bool),
        np.array([case.price for case in cases], float),
    )
