"""Explains what a learner knows: its tree, its stored examples, or its clusters and its plan."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median, mode

from robocsl.decide.case import Case, Value
from robocsl.decide.learners.cs_id3 import CsId3
from robocsl.decide.learners.ibl import Ibl
from robocsl.decide.learners.id3 import Id3
from robocsl.decide.learners.splits import Branch, Split, ThresholdSide
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.learners.trees import Tree
from robocsl.decide.loop import Learner
from robocsl.decide.models.mixture.fitted import FittedMixture
from robocsl.decide.task import Measurement, Task
from robocsl.ui.report.blocks import TRUNCATED, Block, Cell, Grid, TreeNode, count, limited_tree
from robocsl.ui.report.plan_trees import PlanTree, Results
from robocsl.ui.report.policies import explain_steps
from robocsl.ui.report.wording import (
    action_text,
    by_measurement,
    feature_text,
    procedure_text,
    step_lines,
    threshold_text,
    value_text,
)


def explain_learner(learner: Learner, case: Case, depth: int | None = None) -> list[Block]:
    """Explain the learner for a case with no readings yet, whose costs shape a tree or a plan."""
    if isinstance(learner, CsId3):
        return _explain_tree(learner, case, depth)
    if isinstance(learner, Ibl):
        return _explain_stored_examples(learner, case)
    if not isinstance(learner, Tcsc):
        return ["It is told each label, so it learns nothing."]
    changes: list[Block] = [drift.text() for drift in learner.drifts]
    if (policy := learner.policy(case)) and not isinstance(policy.model, FittedMixture):
        return changes + explain_steps(policy, case, depth)
    if case.task.picture_features:
        return ["It has been taught no picture yet, so it asks."]
    return changes + _explain_clusters(learner, case, depth)


def _explain_tree(learner: CsId3, case: Case, depth: int | None) -> list[Block]:
    tree = learner.tree(case)
    note = "Each test gives the move, if any, the procedure, and the feature that it looks at."
    if isinstance(learner, Id3):
        note = "It measures everything first, and then tests these features."
        for measurement in case.task.measurements:
            case = case.after_expected(measurement)
    return [note, limited_tree(partial(_tree_node, tree, case), depth)]


def _tree_node(tree: Tree, case: Case, depth: int) -> TreeNode:
    if tree.split is None:
        name = "ask" if tree.label is None else tree.label
        return TreeNode([f"{name} ({count(tree.examples, 'example')})"], label=name)
    if not depth:
        return TreeNode([TRUNCATED])
    feature = tree.split.feature
    measurement = case.task.by_feature[feature]
    if measurement.name in case.taken:
        has_moved = any(case.task.by_name[name].place != case.place for name in case.taken)
        lines = [f"{measurement.name if has_moved else procedure_text(measurement)} (already read)"]
    else:
        lines, case = step_lines(case, measurement), case.after_expected(measurement)
    if feature != measurement.name:
        lines.append(feature_text(feature, measurement))
    # Numbers come first, then categories (2), then the missing value.
    order: dict[Branch, int] = {ThresholdSide.LOW: 0, ThresholdSide.HIGH: 1, None: 3}
    branches = []
    for branch in sorted(tree.branches, key=lambda branch: order.get(branch, 2)):
        subtree = _tree_node(tree.branches[branch], case, depth - 1)
        branches.append(replace(subtree, condition=_condition(tree.split, branch, measurement)))
    return TreeNode(lines, branches)


def _condition(split: Split, branch: Branch, measurement: Measurement) -> str:
    if not isinstance(branch, ThresholdSide):
        return value_text(branch, measurement)
    if split.threshold == math.inf:
        return "any number"
    return f"{'<=' if branch is ThresholdSide.LOW else '>'} {threshold_text(split.threshold)}"


def _explain_stored_examples(learner: Ibl, case: Case) -> list[Block]:
    rows = []
    for number, example in enumerate(learner.stored, 1):
        rows += _value_rows([f"#{number}", example.label], example.values, case.task)
    return [
        f"It stores only the examples that it got wrong or asked about: {len(learner.stored)}. "
        f"Its first step now is to {action_text(learner.act(case))}.",
        Grid("Stored examples", ["example", "label", "measurement", "values"], rows),
    ]


def _value_rows(head: list[Cell], values: Mapping[str, Value], task: Task) -> list[list[Cell]]:
    """Return a row for each measurement. Only the first row shows the cells of `head`."""
    pairs = by_measurement(values, task) or [("nothing", "")]
    return [[*(head if not i else [""] * len(head)), *pair] for i, pair in enumerate(pairs)]


@dataclass(frozen=True)
class _ClusterSummary:
    name: str
    label: str
    examples: int
    typical: dict[str, Value]


def _explain_clusters(learner: Tcsc, case: Case, depth: int | None) -> list[Block]:
    clusters = _summarise_clusters(learner)
    if not clusters:
        return ["It knows nothing yet, so it asks."]
    rows = []
    for each in clusters:
        rows += _value_rows([each.name, each.label, str(each.examples)], each.typical, case.task)
    columns = ["cluster", "label", "examples", "measurement", "typical values"]
    tree = PlanTree(learner, partial(_typical_of_clusters, clusters))
    new_kind = learner.mixture.belief(case).weights[-1]
    return [
        Grid("Clusters: the kinds that it has told apart", columns, rows),
        f"It gives the next case a {new_kind:.0%} chance of being a new kind. "
        "It plans again after every reading. This is its plan now, for a case that reads as each "
        "cluster typically does.",
        limited_tree(partial(tree.node, case), depth),
    ]


def _summarise_clusters(learner: Tcsc) -> list[_ClusterSummary]:
    mixture, summaries = learner.mixture, []
    for number, label in enumerate(mixture.labels):
        assigned = zip(mixture.examples, mixture.cluster_of, strict=True)
        examples = [example for example, cluster in assigned if cluster == number]
        observed: dict[str, list[Value]] = {}
        for reading in (reading for example in examples for reading in example.readings):
            for feature, value in reading.values.items():
                observed.setdefault(feature, []).append(value)
        name = label if isinstance(label, str) else f"not {', '.join(sorted(label))}"
        typical = {feature: _typical_value(values) for feature, values in observed.items()}
        summaries.append(_ClusterSummary(f"#{number + 1}", name, len(examples), typical))
    return summaries


def _typical_value(values: Sequence[Value]) -> Value:
    """Return the median if most of the values are numbers, and otherwise the mode."""
    numbers = [value for value in values if isinstance(value, int | float)]
    return median(numbers) if 2 * len(numbers) > len(values) else mode(values)


def _typical_of_clusters(
    clusters: Sequence[_ClusterSummary], case: Case, measurement: Measurement
) -> Results:
    """The typical reading of each cluster that has one, and that has read as the case has."""
    alike = [
        cluster
        for cluster in clusters
        if case.values.items() <= cluster.typical.items()
        and all(feature in cluster.typical for feature in measurement.features)
    ]
    results = [{f: cluster.typical[f] for f in measurement.features} for cluster in alike]
    return results, lambda chosen: "like " + ", ".join(alike[number].name for number in chosen)
