"""Fits every expert of the ensemble to rows that may be partly measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from heapq import nlargest
from itertools import chain

import numpy as np

from robocsl.arrays import Bools, Floats, Ints
from robocsl.decide.case import Case
from robocsl.decide.models.ensemble.components import Components
from robocsl.decide.models.ensemble.encoding import UNKNOWN, Encoder, encode, fit_encoder
from robocsl.decide.models.ensemble.forest import fit_tree
from robocsl.decide.models.ensemble.histograms import BinnedRows, Histograms
from robocsl.decide.models.ensemble.imputation import complete
from robocsl.decide.models.ensemble.latent_classes import fit_latent_classes
from robocsl.decide.models.ensemble.model import Blend, Ensemble
from robocsl.decide.models.ensemble.student import Students
from robocsl.decide.models.ensemble.student_fit import MixtureShape, fit_students
from robocsl.decide.table import Table
from robocsl.decide.task import Task

FOREST, LATENT_CLASSES, FIRST_STUDENT = range(3)
"""The experts' numbers. Each of `Size.shapes` is one more."""

_MAX_MIXTURE_COMPONENTS = 400
_MAX_COLUMNS, _MAX_MEASUREMENT_COLUMNS = 300, 64


@dataclass(frozen=True)
class Size:
    """Which experts are fitted, and how large they are."""

    trees: int
    tree_components: int
    latent_classes: tuple[int, ...]
    """For each latent class model, its components for each label."""
    shapes: tuple[MixtureShape | None, ...]
    supervised_bins: bool = True
    histogram_cells: float = 3e6
    covariance_cells: float = 2e6
    """The most numbers in an expert. They bound the memory, the file and the time of a step."""

    def only(self, experts: Bools) -> "Size":
        shapes = zip(self.shapes, experts[FIRST_STUDENT:], strict=True)
        return replace(
            self,
            trees=self.trees if experts[FOREST] else 0,
            latent_classes=self.latent_classes if experts[LATENT_CLASSES] else (),
            shapes=tuple(shape if is_kept else None for shape, is_kept in shapes),
        )


FULL = Size(
    trees=16,
    tree_components=160,
    latent_classes=(1, 1, 2, 2, 2, 3, 3, 4),
    shapes=(
        MixtureShape(1, np.inf, 0.02),
        MixtureShape(1, np.inf, 0.3),
        MixtureShape(1, 10, 0.02),
        MixtureShape(3, 15, 0.05),
        MixtureShape(8, 15, 0.05),
        MixtureShape(16, 6, 0.02),
    ),
)


def fit_ensemble(
    task: Task,
    table: Table,
    measured: Mapping[str, Bools] | None = None,
    size: Size = FULL,
    hurry: Callable[[], bool] = lambda: False,
) -> Ensemble:
    """`measured` marks the rows in which each feature was read. By default, all were.

    Once `hurry()` is true, the experts that are still to be fitted are left out.
    """
    labels, rng = task.label_indices(table.labels), np.random.default_rng(0)
    known = measured or dict.fromkeys(task.by_feature, np.ones(len(table), bool))
    features = _screened(task, table, known, labels)
    encoders = tuple(
        fit_encoder(
            f, table.columns[f][known[f]], labels[known[f]], size.supervised_bins and not hurry()
        )
        for f in features
    )
    measurement_of = task.measurement_indices(features)
    codes, scores = encode(encoders, table.columns)
    unread = ~np.column_stack([known[feature] for feature in features])
    codes[unread], scores[unread] = UNKNOWN, np.nan

    completed, students = complete(scores, labels), list[Students]()
    for expert, shape in enumerate(size.shapes, FIRST_STUDENT):
        if shape and (
            not students or (_has_room(shape, labels, len(features), size) and not hurry())
        ):
            students.append(fit_students(completed, shape, expert, rng))
    rows, costs = _binned_rows(encoders, codes, labels), first_costs(task)[measurement_of]
    histograms = fit_histograms(rows, costs, measurement_of, size, hurry)

    joined = Students.joined(students)
    weights = np.zeros(FIRST_STUDENT + len(size.shapes))
    weights[joined.components.expert] = 1 / len(students)
    weights[histograms.components.expert] = 0.5
    blend = Blend(weights / weights.sum())
    return Ensemble(len(task.labels), encoders, measurement_of, joined, histograms, blend)


def _has_room(shape: MixtureShape, labels: Ints, columns: int, size: Size) -> bool:
    classes = len(np.unique(labels))
    count = classes * shape.size
    cells = count * columns**2 if np.isfinite(shape.pooled_rows) else 0
    return cells <= size.covariance_cells and count <= max(classes, _MAX_MIXTURE_COMPONENTS)


def _screened(task: Task, table: Table, known: Mapping[str, Bools], labels: Ints) -> list[str]:
    """The features to model. Of too many, those that differ most between labels are kept."""
    widest = max(len(m.features) for m in task.measurements)
    if len(task.by_feature) <= _MAX_COLUMNS and widest <= _MAX_MEASUREMENT_COLUMNS:
        return list(task.by_feature)

    @cache
    def separation(feature: str) -> float:
        column, own = table.columns[feature][known[feature]], labels[known[feature]]
        scores = np.nan_to_num(fit_encoder(feature, column, own, False).of_column(column)[1])
        return float((np.bincount(own, scores) ** 2 / (np.bincount(own) + 1)).sum())

    best = (nlargest(_MAX_MEASUREMENT_COLUMNS, m.features, separation) for m in task.measurements)
    kept = set(nlargest(_MAX_COLUMNS, chain(*best), separation))
    return [feature for feature in task.by_feature if feature in kept]


def fit_histograms(
    rows: BinnedRows,
    costs: Floats,
    measurement_of: Ints,
    size: Size,
    hurry: Callable[[], bool] = lambda: False,
) -> Histograms:
    """The forest and the latent class models, as far as there is room for them."""
    rng, classes = np.random.default_rng(0), len(np.unique(rows.labels))
    room = int(size.histogram_cells / rows.by_label[0].size)
    sizes = size.latent_classes
    while len(sizes) > 1 and classes * sum(sizes) > min(room, _MAX_MIXTURE_COMPONENTS):
        sizes = sizes[::2]
    parts = fit_latent_classes(rows, sizes, LATENT_CLASSES, rng) if sizes and not hurry() else []
    per_tree = min(room // max(size.trees, 1), max(size.tree_components, 4 * classes))
    for _ in range(size.trees if per_tree >= 2 * classes else 0):
        if not hurry():
            parts.append(fit_tree(rows, costs, measurement_of, per_tree, FOREST, rng))
    if not parts:  # naive Bayes
        present, counts = np.unique(rows.labels, return_counts=True)
        components = Components.of_mixture(present, counts.astype(float), LATENT_CLASSES)
        parts = [Histograms(components, rows.by_label[present])]
    return Histograms.joined(parts)


def first_costs(task: Task) -> Floats:
    """What each measurement costs as the first of a case."""
    case = Case(task)
    return np.array([case.cost(m) for m in task.measurements], float)


def _binned_rows(encoders: tuple[Encoder, ...], codes: Ints, labels: Ints) -> BinnedRows:
    bins = np.array([e.bins.count for e in encoders], int)
    ordered = np.array([0 if e.bins.cuts is None else len(e.bins.cuts) + 1 for e in encoders], int)
    return BinnedRows(codes, labels, np.maximum(bins, 1), ordered)
