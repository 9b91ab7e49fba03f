"""Measures the time and memory needed to read large tables: python -m tools.table_speed"""

import io
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from robocsl.tables.problem import load_problem
from tools.common import print_table

COLUMNS = 40
BLOCK = 50_000
TABLES = ((50_000, ","), (50_000, ";"), (100_000, ","), (1_000_000, ","))
"""In rising size, since a process reports only its peak memory so far."""


def write_table(path: Path, rows: int, delimiter: str) -> None:
    numbers, block = np.random.default_rng(0).normal(size=(BLOCK, COLUMNS + 1)), io.StringIO()
    numbers[:, -1] = numbers[:, 0] > 0
    np.savetxt(block, numbers, ["%.4f"] * COLUMNS + ["%d"], delimiter)
    with path.open("w") as file:
        print(*(f"x{i}" for i in range(COLUMNS)), "label", sep=delimiter, file=file)
        for _ in range(rows // BLOCK):
            file.write(block.getvalue().replace(".", "," if delimiter == ";" else "."))


def measure(folder: Path, rows: int, delimiter: str) -> list[str]:
    problem, table = folder / "problem.yaml", folder / "table.csv"
    problem.write_text("label: label\nerror_cost: 1\nmeasurements: {x: {columns: x*}}")
    write_table(table, rows, delimiter)
    began = time.process_time()
    assert len(load_problem(problem, table).table) == rows
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    decimals = "comma" if delimiter == ";" else "point"
    return [f"{rows:,}", decimals, f"{table.stat().st_size >> 20}", f"{seconds:.1f}", f"{peak}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(folder), *table) for table in TABLES]
    print_table(["Rows", "Decimals", "File, MiB", "Processor seconds", "Peak memory, MiB"], rows)


if __name__ == "__main__":
    main()
