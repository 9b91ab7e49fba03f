"""The methods that the planner is compared with. `mean_cost` evaluates any decider."""

from functools import partial

import numpy as np

from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Decision, cost_at_decision, decide
from robocsl.decide.models.binning import fit_discretisers, min_entropy_cuts
from robocsl.decide.models.discretisation import discretise


def mean_cost(decider, task, table):
    rng, total = np.random.default_rng(0), 0.0
    for row, label in enumerate(table.labels):
        total += cost_at_decision(*decide(decider, table.source(row, rng), Case(task)), label).total
    return total / len(table)


class _BinnedTable:
    """The table cut into three supervised bins, which leaves an already binned one as it is."""

    def __init__(self, problem):
        self.task = problem.task
        self.discretisers = fit_discretisers(
            problem.task, problem.table, partial(min_entropy_cuts, bins=3)
        )
        self.codes = discretise(self.discretisers, problem.table)
        self.names, self.labels = np.unique(problem.table.labels, return_inverse=True)
        self.loss = problem.task.loss(self.names)

    def known(self, case):
        """The outcome of each measurement taken, by its number."""
        pairs = enumerate(zip(self.task.measurements, self.discretisers, strict=True))
        return {
            i: discretiser.of(case.values) for i, (m, discretiser) in pairs if m.name in case.taken
        }


class NaiveBayes(_BinnedTable):
    """Naive Bayes with Laplace smoothing, which measures by one-step value of information."""

    def __init__(self, problem):
        super().__init__(problem)
        self.prior = np.bincount(self.labels) + 1.0
        self.tables = []
        for discretiser, column in zip(self.discretisers, self.codes.T, strict=True):
            counts = np.ones((discretiser.count, len(self.names)))
            np.add.at(counts, (column, self.labels), 1)
            self.tables.append(counts / counts.sum(axis=0))

    def act(self, case):
        belief, known = self.prior.copy(), self.known(case)
        for index, outcome in known.items():
            if outcome < len(self.tables[index]):
                belief *= self.tables[index][outcome]
        belief /= belief.sum()
        costs = [
            case.cost(m) + ((table * belief) @ self.loss).min(axis=1).sum()
            for m, table in zip(self.task.measurements, self.tables, strict=True)
        ]
        if min(costs) < (belief @ self.loss).min() - 1e-9:
            return self.task.measurements[np.argmin(costs)]
        return Decision(self.task.labels[(belief @ self.loss).argmin()])


class Streed(_BinnedTable):
    """An optimal cost-sensitive decision tree, from the pystreed package."""

    def __init__(self, problem, **options):
        from pystreed import STreeDCostSensitiveClassifier
        from pystreed.data import CostSpecifier, FeatureCostSpecifier

        super().__init__(problem)
        # A column for each "bin > k": two for an attribute of three bins.
        self.tests = [
            (i, k) for i, c in enumerate(self.discretisers) for k in range(max(2, c.count - 1))
        ]
        self.columns = np.column_stack([self.codes[:, i] > k for i, k in self.tests]).astype(int)
        prices = []
        for index, m in enumerate(self.task.measurements):
            own = [column for column, (i, _) in enumerate(self.tests) if i == index]
            specification = m.price, m.price_after([m]), m.group or m.name, own[0], own[-1]
            prices.append(FeatureCostSpecifier(*specification))
        matrix = [[self.task.error_cost(a, b) for b in self.names] for a in self.names]
        self.costs = CostSpecifier(matrix, prices)
        self.solver = STreeDCostSensitiveClassifier(**options)

    def fit(self):
        self.solver.fit(self.columns, self.labels, self.costs)
        return self

    def act(self, case):
        node, known = self.solver.tree_, self.known(case)
        while node.is_branching_node():
            index, threshold = self.tests[node.feature]
            if index not in known:
                return self.task.measurements[index]
            node = node.right_child if known[index] > threshold else node.left_child
        return Decision(self.names[node.label])


def greedy_cost(problem):
    """The expected cost of one-step value of information, on the same counts as the planner."""
    data, smoothing = _BinnedTable(problem), problem.settings.smoothing

    def risk(counts):
        counts = counts + smoothing
        return (counts @ data.loss).min(axis=-1) / np.maximum(counts.sum(axis=-1), 1e-300)

    def cost_to_go(rows, case):
        labels, classes = data.labels[rows], len(data.names)
        least, best = risk(np.bincount(labels, minlength=classes)), None
        for index, (m, discretiser) in enumerate(
            zip(data.task.measurements, data.discretisers, strict=True)
        ):
            cells = data.codes[rows, index] * classes + labels
            counts = np.bincount(cells, minlength=discretiser.count * classes).reshape(-1, classes)
            probabilities = counts.sum(axis=1) + smoothing
            probabilities = probabilities / probabilities.sum()
            if (cost := case.cost(m) + probabilities @ risk(counts)) < least - 1e-9:
                least, best = cost, (index, m, probabilities)
        if best is None:
            return least
        index, m, probabilities = best
        after = case.after(Reading(m.name, {}))
        parts = [rows[data.codes[rows, index] == outcome] for outcome in range(len(probabilities))]
        pairs = zip(probabilities, parts, strict=True)
        return case.cost(m) + sum(
            probability * cost_to_go(part, after) for probability, part in pairs if probability
        )

    return cost_to_go(np.arange(len(data.labels)), Case(data.task))
