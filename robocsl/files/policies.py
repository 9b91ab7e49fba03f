"""Policy files. One holds all that is needed to decide a case, and to read a table of cases."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from robocsl.core.errors import InputError
from robocsl.core.task import Task
from robocsl.files.documents import Schema, validate
from robocsl.files.stored import load_json, save_json
from robocsl.files.tables import Layout
from robocsl.files.tasks import task_from_document, task_to_document
from robocsl.plan.clock import TimeGrid
from robocsl.plan.coding import Coder
from robocsl.plan.expansion import DECIDE
from robocsl.plan.graph import Graph
from robocsl.plan.policy import Policy

VERSION = 1
_MOST_ENTRIES = 1 << 28
"""Of nodes times cells, which a few runs could make enormous."""


class _Document(Schema):
    task: Any
    layout: Layout
    outcomes: tuple[Coder, ...]
    grid: TimeGrid
    start: NonNegativeInt
    nodes: list[tuple[NonNegativeInt, list[tuple[NonNegativeInt, int]]]]
    """Each is its decision, and runs of (first cell, arc)."""
    arcs: list[tuple[NonNegativeInt, list[NonNegativeInt]]]
    """Each is its measurement, and its children."""


def save_policy(path: Path, policy: Policy, layout: Layout) -> None:
    graph = policy.graph
    runs: list[list[tuple[int, int]]] = [[] for _ in graph.decisions]
    nodes, cells = np.nonzero(np.diff(graph.arcs, prepend=DECIDE - 1))
    for node, cell, arc in np.column_stack([nodes, cells, graph.arcs[nodes, cells]]).tolist():
        runs[node].append((cell, arc))
    children = [part.tolist() for part in np.split(graph.children, graph.first_child)[1:]]
    content = {
        "task": task_to_document(policy.task),
        "layout": layout.model_dump(),
        "outcomes": [asdict(coder) for coder in policy.coders],
        "grid": asdict(policy.grid),
        "start": graph.start,
        "nodes": list(zip(graph.decisions.tolist(), runs, strict=True)),
        "arcs": list(zip(graph.measurement.tolist(), children, strict=True)),
    }
    save_json(path, "policy", VERSION, content)


def read_policy(path: Path) -> tuple[Policy, Layout]:
    document = validate(load_json(path, "policy", VERSION), _Document, str(path))
    task = task_from_document(document.task, f"{path}: task")
    if not _is_whole(document, task):
        raise InputError(f"{path} is damaged: its parts do not fit together; plan it again")
    arcs = np.full((len(document.nodes), document.grid.cells), DECIDE, "i4")
    for node, (_, runs) in enumerate(document.nodes):
        for cell, arc in runs:
            arcs[node, cell:] = arc
    sizes = np.array([len(children) for _, children in document.arcs], int)
    graph = Graph(
        np.array([decision for decision, _ in document.nodes], int),
        arcs,
        np.array([measurement for measurement, _ in document.arcs], int),
        np.cumsum(sizes) - sizes,
        np.array([child for _, children in document.arcs for child in children], int),
        document.start,
    )
    return Policy(task, document.outcomes, document.grid, graph), document.layout


def _is_whole(document: _Document, task: Task) -> bool:
    """Whether every index is in range and every path ends: a child is a leaf or a later node."""
    nodes, arcs, coders, grid = document.nodes, document.arcs, document.outcomes, document.grid
    if not (document.start < len(nodes) and 0 < len(nodes) * grid.cells <= _MOST_ENTRIES):
        return False
    features = [tuple(bins.feature for bins in coder.bins) for coder in coders]
    if grid.step <= 0 or features != [m.features for m in task.measurements]:
        return False
    if any(m >= len(coders) or len(children) != coders[m].count + 1 for m, children in arcs):
        return False
    for node, (decision, runs) in enumerate(nodes):
        taken = [arc for _, arc in runs if arc != DECIDE]
        if decision >= len(task.labels) or (taken and node < document.start):
            return False
        if not all(0 <= arc < len(arcs) for arc in taken):
            return False
        children = [child for arc in taken for child in arcs[arc][1]]
        if not all(child < document.start or node < child < len(nodes) for child in children):
            return False
    return True
