"""Reads Parquet, a folder of it, Feather and JSON Lines, with pyarrow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from robocsl.errors import InputError, require_extra
from robocsl.io.tables.headers import Header
from robocsl.io.tables.sheets import TypedColumn, TypedSheet, require_shape
from robocsl.io.text import require_within


def read_arrow(source: bytes | Path, origin: str, most_bytes: int) -> TypedSheet:
    """A subfolder such as `kiln=gas` gives a column, and so does each field of a struct."""
    require_extra(f"reading {origin}", "parquet", "pyarrow")
    import pyarrow

    try:
        tables, rows, size = [], 0, 0
        for batch in _batches(source, most_bytes):
            # A repeated text is stored only once, so the size is checked while it is unpacked.
            plain = (c.dictionary_decode() if hasattr(c, "indices") else c for c in batch.columns)
            require_within(size := size + sum(c.nbytes for c in plain), most_bytes, "unpacked, it")
            require_shape("it", rows := rows + len(batch), batch.num_columns)
            tables.append(pyarrow.table(batch))
        tables = tables or [pyarrow.table({})]
        table = pyarrow.concat_tables(tables, promote_options="permissive").flatten()
        # Parquet itself keeps no categorical type for numbers, but pandas leaves a note of it.
        notes = tables[0].schema.pandas_metadata or {}
        kinds = [note for note in notes.get("columns", ()) if note["pandas_type"] == "categorical"]
        unordered = {note["field_name"] for note in kinds if not note["metadata"]["ordered"]}
        names = table.column_names
        columns = [_column(table[p].combine_chunks(), n in unordered) for p, n in enumerate(names)]
    except (pyarrow.ArrowException, OSError, OverflowError, ValueError) as error:
        raise InputError(f"cannot read {origin} as Parquet, Feather or JSON: {error}") from None
    return TypedSheet(Header(names, origin, notes.get("index_columns", ())), columns)


def _batches(source: bytes | Path, most_bytes: int) -> Iterator[Any]:
    from pyarrow import BufferReader, dataset, ipc, json

    if isinstance(source, Path):
        for part in dataset.dataset(source, partitioning="hive").get_fragments():
            keys = dataset.get_partition_keys(part.partition_expression)
            yield from _parquet_batches(part.path, keys, most_bytes)
    elif source.startswith(b"PAR1"):
        yield from _parquet_batches(BufferReader(source), {}, most_bytes)
    elif source.startswith(b"ARROW1"):
        file = ipc.open_file(source)
        yield from map(file.get_batch, range(file.num_record_batches))
    else:
        yield json.read_json(BufferReader(source))


def _parquet_batches(part: Any, keys: dict[str, Any], most_bytes: int) -> Iterator[Any]:
    from pyarrow import parquet, repeat

    file = parquet.ParquetFile(part)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    stored = [max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks]
    require_within(sum(stored), most_bytes, "unpacked, it")
    longest = max((chunk.total_uncompressed_size for chunk in chunks), default=0)
    batch_rows = most_bytes // min(1 + longest, 1 << 20)  # a value seldom passes 1 MiB
    for batch in file.iter_batches(batch_rows, use_threads=False):
        for name, value in keys.items():
            batch = batch.append_column(name, repeat(value, len(batch)))
        yield batch


def _column(array: Any, is_categorical: bool) -> TypedColumn:
    from pyarrow import types

    is_plain = types.is_floating(array.type) or types.is_temporal(array.type)
    values = array.to_numpy(False) if is_plain else np.fromiter(array.to_pylist(), object)
    if types.is_dictionary(array.type):
        return TypedColumn(values, array.dictionary.to_pylist(), array.type.ordered)
    return TypedColumn(values, () if is_categorical else None)
