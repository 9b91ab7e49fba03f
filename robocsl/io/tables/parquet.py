"""Reads a Parquet file, with pyarrow."""

from typing import Any

from robocsl.core.errors import InputError, require_extra
from robocsl.io.tables.sheets import TypedColumn, TypedSheet, object_array


def read_parquet(data: bytes, origin: str) -> TypedSheet:
    require_extra(f"reading {origin}", "parquet", "pyarrow")
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(pyarrow.BufferReader(data)).read(use_threads=False)
        # Parquet itself keeps no categorical type for numbers, but pandas leaves a note of it.
        notes = (table.schema.pandas_metadata or {}).get("columns", ())
        unordered = {
            note["field_name"]
            for note in notes
            if note["pandas_type"] == "categorical" and not note["metadata"]["ordered"]
        }
        columns = [
            _column(column.combine_chunks(), name in unordered)
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"cannot read {origin} as Parquet: {error}") from None
    return TypedSheet(origin, table.column_names, columns)


def _column(array: Any, is_categorical: bool) -> TypedColumn:
    from pyarrow import types

    if types.is_dictionary(array.type):
        values = object_array(array.to_pylist())
        return TypedColumn(values, array.dictionary.to_pylist(), array.type.ordered)
    is_plain = types.is_floating(array.type) or types.is_temporal(array.type)
    values = array.to_numpy(zero_copy_only=False) if is_plain else object_array(array.to_pylist())
    return TypedColumn(values, () if is_categorical else None)
