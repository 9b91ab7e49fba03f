"""The `robocsl draft` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from robocsl.errors import InputError
from robocsl.ui.cli.data.cases import EncodingOption
from robocsl.ui.cli.options import TableArgument
from robocsl.ui.cli.output import progress


def command(
    table: TableArgument,
    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column to predict. By default, it is guessed."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="PROBLEM", help="Write it here, instead of printing it.")
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Draft a problem file for a table, with costs left for you to fill in."""
    from robocsl.config.drafts import draft_problem
    from robocsl.io.tables.layout import require_encoding
    from robocsl.io.text import write_text

    if out is not None and out.is_file():
        raise InputError(f"{out} exists already; remove it, or choose another name")
    require_encoding(encoding)
    with progress("Reading", lines=True):
        text = draft_problem(table, Path() if out is None else out.parent, label, encoding)
    if out is None:
        print(text, end="")
    else:
        write_text(out, text)
        print(f"Put your own costs into {out}, then try: robocsl plan {out}", file=sys.stderr)
