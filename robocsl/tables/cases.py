"""Reads a table of further cases of a known task."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from robocsl.arrays import Bools
from robocsl.decide.task import Task
from robocsl.errors import InputError, describe_unknown
from robocsl.io.tables.cases import Cases, read_features, unknown_labels
from robocsl.io.tables.columns import ColumnReader
from robocsl.io.tables.files import open_sheet
from robocsl.io.tables.layout import TableSchema
from robocsl.io.tables.reader import labelled_rows
from robocsl.tables.pictures import picture_columns

_log = logging.getLogger(__name__)


def read_cases(path: Path, task: Task, layout: TableSchema, need_labels: bool = True) -> Cases:
    """With `need_labels`, rows without a label are left out. Otherwise no label is read."""
    sheet = open_sheet(path, [*task.by_feature, layout.label], layout)

    def features(rows: Bools) -> Cases:
        cases = read_features(sheet, list(task.without_pictures.by_feature), layout, rows)
        pictures = picture_columns(task.measurements, layout, path, sheet, rows)
        return replace(cases, columns={**cases.columns, **pictures})

    if not need_labels:
        if sheet.empty_lines:
            _log.warning(
                f"{sheet.origin}: {len(sheet.empty_lines)} empty row(s) get no decision and no "
                f"number, the first on {sheet.unit} {sheet.empty_lines[0]}"
            )
        return features(np.ones(len(sheet.lines), bool))
    labels = ColumnReader(sheet, layout).labels(task.labels, closed=bool(task.error_cost.matrix))
    rows = labelled_rows(labels, sheet, layout.label, task.labels)
    if set(task.labels).isdisjoint(labels[rows]):
        problem = describe_unknown("label", labels[rows][0], task.labels)
        raise InputError(f"{sheet.origin}, column {layout.label}: {problem}")
    cases = features(rows)
    new = unknown_labels(labels, task.labels, layout.label, sheet.where)
    return replace(cases, labels=labels[rows], unfamiliar=[*cases.unfamiliar, *new])
