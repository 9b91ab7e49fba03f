"""What the benchmarks and experiments have in common."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

ROOT = Path(__file__).resolve().parents[1]
FIGURES = ROOT / "docs" / "figures"


def shared_folder() -> Path:
    """The public data's folder. Without it, the benchmark is skipped with the reason."""
    folder = Path(os.environ.get("ROBOCSL_SHARED", ROOT.parent / "shared"))
    if not (folder / "problems").is_dir():
        print(f"skipped: no public data at {folder}; set ROBOCSL_SHARED")
        sys.exit(0)
    return folder


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def half_interval(samples: Sequence[float]) -> float:
    """Half the width of the 95% confidence interval of the mean."""
    if len(samples) < 2:
        return float("nan")
    return float(stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples))


def with_interval(samples: Sequence[float], digits: int = 0) -> str:
    return f"{np.mean(samples):.{digits}f} ± {half_interval(samples):.{digits}f}"
