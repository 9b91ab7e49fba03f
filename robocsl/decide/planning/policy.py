"""A planned policy, as a decider."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robocsl.arrays import Floats
from robocsl.decide.case import Case
from robocsl.decide.loop import Decision
from robocsl.decide.models.counts import CountedRows
from robocsl.decide.models.discretisation import Discretiser
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.interface import Model
from robocsl.decide.planning.aostar.expansion import DECIDE
from robocsl.decide.planning.aostar.graph import PolicyGraph
from robocsl.decide.planning.background.online import OnlineBackgroundPolicy
from robocsl.decide.planning.background.policy import BackgroundPolicy
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.release_1_scoring import ScoringPolicy
from robocsl.decide.planning.time.transitions import CellIndex
from robocsl.decide.task import Measurement, Task
from robocsl.errors import InputError


@dataclass(frozen=True, eq=False)
class GraphPolicy:
    """Finds each action in a graph, by the outcomes so far and the cell of the elapsed time."""

    task: Task
    discretisers: tuple[Discretiser, ...]
    grid: CellIndex
    graph: PolicyGraph
    model: Ensemble | CountedRows | None = None
    """Gives the probabilities of the labels. Release 1 stored none."""

    def act(self, case: Case) -> Measurement | Decision:
        graph, node = self.graph, self.node_of(case)
        arc = graph.arcs.item(node, self.grid.cell(case.elapsed, case.queue))
        if arc != DECIDE:
            measurement = self.task.measurements[graph.measurement.item(arc)]
            if not measurement.requires or case.failed.isdisjoint(measurement.requires):
                return measurement
        return self._decisions[graph.decisions.item(node)]

    def node_of(self, case: Case) -> int:
        """Follow the case's readings, which may have been taken in any order."""
        graph, node = self.graph, self.graph.start
        unused = list(case.readings)
        while unused:
            arcs = self._arcs_of(node)
            for reading in unused:
                if reading.measurement in arcs:
                    break
            else:
                break
            unused.remove(reading)
            discretiser, first_child = arcs[reading.measurement]
            node = graph.children.item(first_child + discretiser.of(reading.values))

        return node

    def probabilities(self, case: Case) -> Floats:
        """The probability of each of the task's labels."""
        if self.model is None:
            raise InputError("this policy was saved without probabilities; plan it again")
        return self.model.probabilities(case.readings)

    def _arcs_of(self, node: int) -> dict[str, tuple[Discretiser, int]]:
        """Index a node's arcs on first use, since most nodes of a large policy are seldom met."""
        if node not in self._known_arcs:
            graph = self.graph
            arcs = [arc for arc in np.unique(graph.arcs[node]).tolist() if arc != DECIDE]
            pairs = zip(graph.measurement[arcs], graph.first_child[arcs].tolist(), strict=True)
            self._known_arcs[node] = {
                self.task.measurements[index].name: (self.discretisers[index], first_child)
                for index, first_child in pairs
            }
        return self._known_arcs[node]

    @cached_property
    def _known_arcs(self) -> dict[int, dict[str, tuple[Discretiser, int]]]:
        return {}

    @cached_property
    def _decisions(self) -> list[Decision]:
        return [Decision(label) for label in self.task.labels]


AnyPolicy = (
    GraphPolicy | OnlinePolicy[Model] | ScoringPolicy | BackgroundPolicy | OnlineBackgroundPolicy
)


def online_policy(task: Task, model: Model) -> AnyPolicy:
    return OnlineBackgroundPolicy(task, model) if task.has_background else OnlinePolicy(task, model)
