"""`robocsl explain` shows what was learned or planned, or why an object was decided as it was."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robocsl.errors import InputError, require_non_negative
from robocsl.ui.cli.data.run_options import FolderOption, RunRobotOption, chosen_run
from robocsl.ui.cli.output import progress

if TYPE_CHECKING:
    from robocsl.ui.report.blocks import Block


def command(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]",
            help="A state folder, a model or a policy. By default, the robot's own state folder.",
        ),
    ] = None,
    number: Annotated[
        int | None,
        typer.Option("--object", metavar="N", help="Tell why this object was decided as it was."),
    ] = None,
    waited: Annotated[
        float, typer.Option(metavar="SECONDS", help="For a case that has waited this long.")
    ] = 0.0,
    queue: Annotated[
        int, typer.Option(min=0, max=10_000, metavar="N", help="With this many waiting behind it.")
    ] = 0,
    depth: Annotated[
        int | None,
        typer.Option(min=1, max=50, metavar="N", help="Levels of a tree. By default, what fits."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Also draw it, as .svg or .png.")
    ] = None,
    state: FolderOption = None,
    robot: RunRobotOption = None,
) -> None:
    """Show what was learned or planned, or why one object was decided as it was."""
    from robocsl.io.text import require_writable
    from robocsl.ui.report.blocks import to_text

    is_folder = path is None
    path, _ = chosen_run(path, state, robot)
    require_non_negative("--waited", waited)
    if number is not None and (waited or queue or depth):
        raise InputError("--object tells what happened; leave out --waited, --queue and --depth")
    if out is not None:
        if out.suffix.lower() not in (".svg", ".png"):
            raise InputError(f"--out must end in .svg or .png, and {out} does not")
        require_writable(out, path)
    with progress("Explaining"):
        blocks = _explain(path, is_folder or path.is_dir(), number, waited, queue, depth)
        if out is not None:
            _save_picture(blocks, out)
    print(to_text(blocks))


def _save_picture(blocks: "list[Block]", out: Path) -> None:
    from robocsl.ui.report.plots.diagrams import draw_blocks
    from robocsl.ui.report.plots.figures import figure_style, save

    with figure_style():
        save(draw_blocks(blocks), out, "An explanation by robocsl")


def _explain(
    path: Path, is_folder: bool, number: int | None, waited: float, queue: int, depth: int | None
) -> "list[Block]":
    from robocsl.decide.case import Case
    from robocsl.storage.history import FILE
    from robocsl.storage.models import load_model
    from robocsl.storage.policies import read_policy
    from robocsl.ui.report.blocks import count
    from robocsl.ui.report.decisions import explain_object
    from robocsl.ui.report.learners import explain_learner
    from robocsl.ui.report.policies import explain_policy
    from robocsl.ui.report.runs import latest_learner, read_run
    from robocsl.ui.report.wording import after_waiting

    if is_folder or path.name == FILE:
        history = read_run(path)
        if number is not None:
            return explain_object(history, number)
        learner, case = latest_learner(history)
        examples = count(sum(record.taught is not None for record in history.records), "example")
        heading = f"{history.details[-1].learner} after {examples}, from the last object's start."
        heading = heading if history.learners else f"No learner has run yet. The default, {heading}"
    elif (file_format := _file_format(path)) not in ("model", "policy"):
        raise InputError(
            f"{path} is not a state folder, a model or a policy; make one with `robocsl run "
            "--state`, `robocsl learn --out` or `robocsl plan --out`"
        )
    elif number is not None:
        raise InputError(f"--object needs a state folder, and {path} is a {file_format}")
    elif file_format == "policy":
        policy, layout = read_policy(path)
        return [*explain_policy(policy, waited, queue, depth), *layout.notes()]
    else:
        model = load_model(path)
        learner, case = model.learner, Case(model.task)
        heading = f"{model.name} after {count(len(model.examples), 'example')}."
    return [heading, *explain_learner(learner, after_waiting(case.task, waited, queue), depth)]


def _file_format(path: Path) -> str | None:
    """Guess the format without parsing, so that a damaged file gets its loader's message."""
    from robocsl.io.text import read_text
    from robocsl.io.versioned import MAX_BYTES

    found = re.search(r'"format"\s*:\s*"robocsl-(\w+)"', read_text(path, MAX_BYTES))
    return found[1] if found else None
