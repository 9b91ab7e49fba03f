"""Problem files: a table, what its columns cost, and what errors and time cost."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from robocsl.core.costs import ErrorCost, Weights
from robocsl.core.errors import InputError, describe_unknown
from robocsl.core.table import Problem, Settings
from robocsl.core.task import Measurement, Task
from robocsl.files.cells import category_key
from robocsl.files.documents import load_yaml
from robocsl.files.problem_schema import ProblemKeys
from robocsl.files.sheets import Sheet
from robocsl.files.tables import Layout, distinct, read_table
from robocsl.files.tasks import task_from_document, task_to_document

__all__ = ["LoadedProblem", "load_problem", "task_from_document", "task_to_document"]

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".data", ".dat")


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedProblem(Problem):
    data: Path
    """Where the table was read from."""
    layout: Layout
    """For reading further cases with `tables.read_cases`."""


def load_problem(path: Path, data: Path | None = None) -> LoadedProblem:
    """Read a problem file with its table, or with `data` in the table's place."""
    path = Path(path)
    keys = _load_keys(path)
    error_cost = _error_cost(keys, path)
    wanted = [name for own, m in keys.measurements.items() for name in m.columns or (own,)]
    sheet = Sheet(Path(data or _data_path(keys, path)), [keys.label, *wanted], keys.columns)
    measurements = _measurements(keys, sheet, path)
    features = [feature for m in measurements for feature in m.features]
    categorical = [
        name
        for given in keys.categorical
        for name in sheet.matching(given) or [_require(sheet, given, f"{path}: categorical")]
    ]
    table, layout = read_table(
        sheet, keys, features, list(error_cost.matrix), categorical, keys.split_by
    )
    labels = tuple(dict.fromkeys([*distinct(table.labels), *error_cost.matrix]))
    weights = Weights(**keys.weights.model_dump())
    try:
        task = Task(measurements, labels, error_cost, keys.time_cost.build(), weights)
    except InputError as error:
        raise InputError(f"{path}: measurements: {error}") from None
    settings = Settings(keys.model, keys.smoothing, keys.bins, keys.time_step, keys.rounding)
    return LoadedProblem(task, table, settings, data=sheet.path, layout=layout)


def _load_keys(path: Path) -> ProblemKeys:
    try:
        return load_yaml(path, ProblemKeys)
    except InputError:
        if path.suffix.lower() in _TABLE_SUFFIXES and path.is_file():
            raise InputError(
                f"{path} is a table, not a problem file; to draft one for it, run: "
                f"robocsl draft {shlex.quote(str(path))} --out problem.yaml"
            ) from None
        raise


def _data_path(keys: ProblemKeys, path: Path) -> Path:
    if keys.data is None:
        raise InputError(f"{path}: data: this key is missing; add it, or give --data")
    return path.parent / keys.data


def _require(sheet: Sheet, name: str, where: str) -> str:
    if name not in sheet:
        problem = describe_unknown("column", name, sheet.header)
        raise InputError(f"{where}: in {sheet.path}, {problem}")
    return name


def _measurements(keys: ProblemKeys, sheet: Sheet, path: Path) -> tuple[Measurement, ...]:
    def place(key: str, name: str) -> int:
        return sheet.place(_require(sheet, name, f"{path}: {key}"))

    owners = {place("label", keys.label): "label"}
    reserved = {*owners, *([place("split_by", keys.split_by)] if keys.split_by else [])}
    measurements = []
    for name, told in keys.measurements.items():
        key = f"measurements.{name}"
        features: dict[int, str] = {}
        for given in told.columns or (name,):
            pattern = told.columns is not None and given not in sheet
            matches = sheet.matching(given) if pattern else []
            for column in [c for c in matches if sheet.place(c) not in reserved] or [given]:
                features.setdefault(place(key, column), column)
        for number, column in features.items():
            if owners.setdefault(number, key) != key:
                raise InputError(
                    f"{path}: {key}: column {column!r} belongs to {owners[number]} already; "
                    "a column can serve only one"
                )
        measurements.append(told.build(name, tuple(features.values())))
    return tuple(measurements)


def _error_cost(keys: ProblemKeys, path: Path) -> ErrorCost:
    if not isinstance(keys.error_cost, dict):
        return ErrorCost(keys.error_cost)
    key = str.strip if keys.exact_text else category_key
    spellings: dict[str, str] = {}

    def respelt(names: Mapping[str, object], where: str) -> list[str]:
        labels = [spellings.setdefault(key(name), name.strip()) for name in names]
        for name, label in zip(names, labels, strict=True):
            if name != label and labels.count(label) > 1:
                raise InputError(
                    f"{path}: {where}: {name!r} and {label!r} are the same label; "
                    "keep one, or set `exact_text: true`"
                )
        return labels

    actuals = respelt(keys.error_cost, "error_cost")
    matrix = {
        actual: dict(zip(respelt(row, f"error_cost.{actual}"), row.values(), strict=True))
        for actual, row in zip(actuals, keys.error_cost.values(), strict=True)
    }
    for actual in spellings.values():
        for guess in spellings.values():
            if guess != actual and guess not in matrix.get(actual, {}):
                raise InputError(
                    f"{path}: error_cost.{actual}: the cost of deciding {guess!r} for a "
                    f"{actual!r} is missing; name every wrong pair, or give one number for all"
                )
    return ErrorCost(matrix=matrix)
