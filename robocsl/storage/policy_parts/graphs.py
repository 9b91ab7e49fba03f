"""The stored form of a policy's graph."""

from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from robocsl.decide.models.discretisation import Bins, Discretiser
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.aostar.graph import PolicyGraph
from robocsl.decide.planning.policy import GraphPolicy
from robocsl.decide.planning.queueing.dynamics import QueueCells
from robocsl.decide.planning.queueing.grid import QueueGrid
from robocsl.decide.planning.time.transitions import CellIndex, TimeGrid
from robocsl.decide.task import Task
from robocsl.io.documents import Schema
from robocsl.storage.schema import Stored

_MAX_ENTRIES = 1 << 28
"""A limit on nodes times cells, since a small run-length-coded file could claim any size."""


class StoredBins(Stored[Bins], stores=Bins):
    feature: str
    cuts: tuple[float, ...] | None = None
    categories: tuple[str, ...] = ()
    has_gaps: bool = False


class StoredOutcomes(Stored[Discretiser], stores=Discretiser):
    bins: tuple[StoredBins, ...]
    combinations: tuple[tuple[int, ...], ...] = ()


class _StoredTimeGrid(Stored[TimeGrid], stores=TimeGrid):
    step: PositiveFloat
    rounding: Literal["nearest", "down"]
    cells: PositiveInt


class _StoredQueue(Schema):
    lengths: tuple[NonNegativeInt, ...]
    wait_step: PositiveFloat
    cells: list[NonNegativeInt]


class StoredGraph(Schema):
    outcomes: tuple[StoredOutcomes, ...]
    time: _StoredTimeGrid
    queue: _StoredQueue | None
    start: NonNegativeInt
    nodes: list[tuple[NonNegativeInt, list[tuple[NonNegativeInt, int]]]]
    """Each node's decision, and its arc by time cell, run-length coded as (first cell, arc)."""
    arcs: list[tuple[NonNegativeInt, list[NonNegativeInt]]]
    """Each arc's measurement, and its child node for each outcome."""

    @classmethod
    def of(cls, policy: GraphPolicy) -> Self:
        graph, time, queue = policy.graph, policy.grid, None
        if isinstance(time, QueueCells):
            grid, cells = time.grid, time.cell_of.tolist()
            queue = _StoredQueue(lengths=grid.lengths, wait_step=grid.wait_step, cells=cells)
            time = grid.time
        runs: list[list[tuple[int, int]]] = [[] for _ in graph.decisions]
        changes = np.nonzero(np.diff(graph.arcs, prepend=DECIDE - 1))
        for node, cell, arc in np.column_stack([*changes, graph.arcs[changes]]).tolist():
            runs[node].append((cell, arc))
        children = [part.tolist() for part in np.split(graph.children, graph.first_child)[1:]]
        return cls(
            outcomes=tuple(map(StoredOutcomes.of, policy.discretisers)),
            time=_StoredTimeGrid.model_validate(time),
            queue=queue,
            start=graph.start,
            nodes=list(zip(graph.decisions.tolist(), runs, strict=True)),
            arcs=list(zip(graph.measurement.tolist(), children, strict=True)),
        )

    def build(self, task: Task) -> GraphPolicy:
        """Raises ValueError if the parts do not fit together."""
        grid, discretisers = self._cells(), tuple(each.build() for each in self.outcomes)
        if not (
            0 < len(self.nodes) * grid.cells <= _MAX_ENTRIES
            and self._is_consistent(task, discretisers)
        ):
            raise ValueError
        arcs = np.full((len(self.nodes), grid.cells), DECIDE, "i4")
        for node, (_, runs) in enumerate(self.nodes):
            for cell, arc in runs:
                arcs[node, cell:] = arc
        sizes = np.array([len(children) for _, children in self.arcs], int)
        graph = PolicyGraph(
            np.array([decision for decision, _ in self.nodes], int),
            arcs,
            np.array([measurement for measurement, _ in self.arcs], int),
            np.cumsum(sizes) - sizes,
            np.array([child for _, children in self.arcs for child in children], int),
            self.start,
        )
        return GraphPolicy(task, discretisers, grid, graph)

    def _cells(self) -> CellIndex:
        time, queue = self.time.build(), self.queue
        if queue is None:
            return time
        grid = QueueGrid(time, queue.lengths, queue.wait_step)
        fits = time.cells * len(queue.lengths) <= len(queue.cells) and max(queue.lengths) < 1 << 16
        if not fits or len(grid) != len(queue.cells):
            raise ValueError
        return QueueCells(grid, np.array(queue.cells))

    def _is_consistent(self, task: Task, discretisers: tuple[Discretiser, ...]) -> bool:
        """Whether every index is in range, and there is no cycle: each child is a leaf or a later
        node.
        """
        nodes, arcs, start = self.nodes, self.arcs, self.start
        features = [
            tuple(bins.feature for bins in discretiser.bins) for discretiser in discretisers
        ]
        if start >= len(nodes) or features != [m.features for m in task.measurements]:
            return False
        if any(
            m >= len(discretisers) or len(children) != discretisers[m].count + 1
            for m, children in arcs
        ):
            return False
        for node, (decision, runs) in enumerate(nodes):
            taken = [arc for _, arc in runs if arc != DECIDE]
            if decision >= len(task.labels) or (taken and node < start):
                return False
            if not all(0 <= arc < len(arcs) for arc in taken):
                return False
            children = [child for arc in taken for child in arcs[arc][1]]
            if not all(child < start or node < child < len(nodes) for child in children):
                return False
        return True
