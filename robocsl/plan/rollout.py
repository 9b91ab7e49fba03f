"""Run a policy's graph on many cases at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from robocsl.core.arrays import Bools, Floats, Ints
from robocsl.plan.clock import TimeGrid
from robocsl.plan.expansion import DECIDE
from robocsl.plan.graph import Graph


@dataclass(frozen=True)
class Rollout:
    decisions: Ints
    elapsed: Floats
    taken: Bools
    """Axes: case, measurement."""
    price: Floats


def roll_out(
    graph: Graph,
    grid: TimeGrid,
    codes: Ints,
    seconds: Floats,
    prices: Callable[[Bools], Floats],
    waited: Floats | float = 0.0,
) -> Rollout:
    """`codes` and `seconds` hold each case's outcome and duration for every measurement.

    `prices` gives every measurement's price after those taken.
    """
    nodes = np.full(len(codes), graph.start)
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
