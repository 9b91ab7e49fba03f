"""Options and output that the commands have in common."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from robocsl.core.errors import InputError

ProblemArgument = Annotated[Path, typer.Argument(metavar="PROBLEM", help="A problem file (YAML).")]
PolicyArgument = Annotated[
    Path, typer.Argument(metavar="POLICY", help="A file from `robocsl plan --out`.")
]
DataOption = Annotated[
    Path | None, typer.Option(metavar="CSV", help="Use this table instead of the problem's.")
]
SeedOption = Annotated[int, typer.Option(min=0, metavar="N", help="Fixes every random draw.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False))


def print_figures(figures: Mapping[str, object], as_json: bool) -> None:
    """Show a command's result: as JSON, or as a line for each figure."""
    if any(isinstance(value, float) and not math.isfinite(value) for value in figures.values()):
        raise InputError("the costs are too large to add up; scale them down")
    if as_json:
        print_json(figures)
        return
    width = max(map(len, figures))
    for key, value in figures.items():
        print(f"{key.replace('_', ' '):<{width}}  {_readable(value)}")


def _readable(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"
    return str(value)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
    """A bar on standard error, if that is a terminal. Call the result with a note at each step."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    note = TextColumn("{task.fields[note]}", markup=False)
    columns = (description, BarColumn(), TimeElapsedColumn(), note)
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=total, note="")
        yield lambda text: bar.update(task, advance=1, note=text)
