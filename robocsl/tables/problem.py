"""Loads a problem file with its table."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from robocsl.config.presets import read_versioned
from robocsl.config.problem_schema import ProblemSpec
from robocsl.config.tasks import measurements_of, task_of
from robocsl.decide.labels import category_key
from robocsl.decide.table import Problem, distinct
from robocsl.decide.task import Measurement
from robocsl.errors import InputError, error_context
from robocsl.io.documents import validate
from robocsl.io.tables.files import open_sheet
from robocsl.io.tables.headers import Header
from robocsl.io.tables.layout import TableSchema
from robocsl.io.tables.reader import read_table
from robocsl.tables.pictures import picture_columns, with_pictures

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".dat", ".gz", ".xlsx", ".parquet")


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedProblem(Problem):
    data: Path | None
    """Where the table was read from, unless it was a DataFrame."""
    layout: TableSchema
    """For reading further cases with `read_cases`."""


def load_problem(path: Path, data: object = None) -> LoadedProblem:
    """Read a problem file with its table, or with `data`, a path or a DataFrame, in its place."""
    spec = _load_keys(path)
    data = _data_path(spec, path) if data is None else data
    sheet = open_sheet(data, [spec.label, *spec.column_names], spec)
    with error_context(path):
        measurements = measurements_of(spec, sheet.header, spec.label, spec.split_by)
        categorical = _named("categorical", spec.categorical, sheet.header)
        measurements = _with_images(measurements, spec, sheet.header)
    features = [feature for m in measurements if not m.is_picture for feature in m.features]
    table, layout = read_table(
        sheet,
        spec,
        features,
        _required_labels(spec, path),
        categorical,
        spec.split_by,
        partial(picture_columns, measurements, spec, data),
    )
    with error_context(path):
        task = task_of(spec, measurements, distinct(table.labels), spec.exact_text)
    for name in task.picture_features:
        if not any(table.columns[name]):
            raise InputError(f"{sheet.origin}: column {name} holds no pictures; fill it in")
    source = data if isinstance(data, Path) else None
    return LoadedProblem(task, table, spec.settings, data=source, layout=layout)


def _load_keys(path: Path) -> ProblemSpec:
    try:
        return validate(read_versioned(path), ProblemSpec, str(path))
    except InputError:
        if path.suffix.lower() in _TABLE_SUFFIXES and path.is_file():
            raise InputError(
                f"{path} is a table, not a problem file; to draft one for it, run: "
                f"robocsl draft {shlex.quote(str(path))} --out problem.yaml"
            ) from None
        raise


def _required_labels(spec: ProblemSpec, path: Path) -> list[str]:
    """Two labels that the table's cells could not tell apart are refused."""
    labels, spellings = spec.error_cost.required_labels(spec.exact_text), dict[str, str]()
    for label in () if spec.exact_text else labels:
        if (other := spellings.setdefault(category_key(label), label)) != label:
            raise InputError(
                f"{path}: error_cost: {label!r} and {other!r} are the same label; "
                "keep one, or set `exact_text: true`"
            )
    return labels


def _data_path(spec: ProblemSpec, path: Path) -> Path:
    if spec.data is None:
        raise InputError(f"{path}: data: this key is missing; add it, or give --data")
    return path.parent / spec.data


def _with_images(
    measurements: tuple[Measurement, ...], spec: ProblemSpec, header: Header
) -> tuple[Measurement, ...]:
    """A column that no measurement reads is ignored, even if it is listed under `images`."""
    places = {header.place(name) for name in _named("images", spec.images, header)}
    images = [f for m in measurements for f in m.features if header.place(f) in places]
    with error_context("images"):
        if images and spec.model == "counts":
            raise InputError("`model: counts` cannot count pictures; use `model: auto`")
        return with_pictures(measurements, images)


def _named(key: str, names: Sequence[str], header: Header) -> list[str]:
    """The columns that these names or patterns stand for."""
    with error_context(key):
        return [
            name
            for given in names
            for name in header.matching(given) or [header.names[header.place(given)]]
        ]
