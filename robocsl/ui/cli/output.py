"""How commands print: JSON, tables and progress bars. rich is imported late, as it is slow."""

import json
import math
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from robocsl.errors import InputError

_LINE_SECONDS = 3.0


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Print aligned columns as plain text. No value is wrapped, cut short or read as markup."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from robocsl.ui.report.blocks import printable

    # Each column is one cell of many lines, which rich lays out much faster than many cells.
    columns = [
        "\n".join(printable(str(cell)) for cell in cells) for cells in zip(*rows, strict=True)
    ]
    if not columns:
        return
    table = Table.grid(padding=(0, 2))
    table.add_row(*(Text(column, no_wrap=True) for column in columns))
    console = Console()
    for line in console.render_lines(table, console.options.update_width(sys.maxsize), pad=False):
        print(indent + "".join(segment.text for segment in line).rstrip())


def print_figures(figures: Mapping[str, object], as_json: bool) -> None:
    """Print a command's result as JSON, or as a table of names and values."""
    if any(isinstance(value, float) and not math.isfinite(value) for value in figures.values()):
        raise InputError("the costs are too large to add up; scale them down")
    if as_json:
        print_json(figures)
    else:
        print_table(
            (key.replace("_", " "), _format_figure(value)) for key, value in figures.items()
        )


def print_state_folder(folder: Path) -> None:
    print(f"Examples are kept in {folder}", file=sys.stderr)


def _format_figure(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return str(value)


@contextmanager
def progress(
    description: str, total: int | None = None, lines: bool = False
) -> Iterator[Callable[[str], None]]:
    """Show a bar on standard error, if that is a terminal. Yields `step(note)`, to advance it.

    With `lines`, anything but a terminal gets the latest note as a line every few seconds.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console, ended = Console(stderr=True), threading.Event()
    note = TextColumn("{task.fields[note]}", markup=False)
    columns = (description, BarColumn(), TimeElapsedColumn(), note)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(description, total=total, note="")

    def print_lines() -> None:
        while lines and not console.is_terminal and not ended.wait(_LINE_SECONDS):
            (state,) = bar.tasks
            text = state.fields["note"] or f"{state.elapsed:.0f} s"
            print(f"{description}: {text}", file=sys.stderr, flush=True)

    printer = threading.Thread(target=print_lines, daemon=True)
    with bar:
        printer.start()
        try:
            yield lambda text: bar.update(task, advance=1, note=text)
        finally:
            ended.set()
            printer.join()
