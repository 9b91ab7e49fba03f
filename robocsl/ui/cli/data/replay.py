"""`robocsl replay` goes through a run again on its recorded readings."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robocsl.errors import InputError
from robocsl.ui.cli.data.run_options import FolderArgument, FolderOption, RunRobotOption, chosen_run
from robocsl.ui.cli.options import JsonOption
from robocsl.ui.cli.output import print_json, progress

if TYPE_CHECKING:
    from robocsl.storage.history import History, RecordContext
    from robocsl.storage.records import Record
    from robocsl.ui.report.replay import ReplayedObject

_COMPARED_FIGURES = ("objects", "errors", "asks", "mean_sensing_seconds", "mean_cost")


def command(
    folder: FolderArgument = None,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="tcsc, cs-id3, cs-ibl, id3 or ibl. By default, the run's."
        ),
    ] = None,
    scene: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Work the features out again, with its procedures."),
    ] = None,
    state: FolderOption = None,
    robot: RunRobotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go through a run again on its recorded readings, with another learner or new features."""
    from robocsl.ui.report.replay import replay
    from robocsl.ui.report.runs import read_run

    folder, robot = chosen_run(folder, state, robot)
    history = read_run(folder)
    objects = list(zip(history.records, history.details, strict=True))
    if scene is not None:
        objects = _with_new_features(history, scene, robot)
    kept = sum(len(record.readings) for record, _ in objects)
    dropped = sum(len(record.readings) for record in history.records) - kept
    replayed = []
    with progress("Replaying", len(objects)) as step:
        for each in replay(objects, learner):
            replayed.append(each)
            step(each.record.kind or "")
    _print_comparison(history, replayed, dropped, as_json)


def _with_new_features(
    history: "History", scene: Path, robot: str | None
) -> "list[tuple[Record, RecordContext]]":
    from robocsl.config.scene import load_scene
    from robocsl.runtime.assembly import simulated_robot
    from robocsl.ui.report.features import recompute_features
    from robocsl.ui.report.runs import robot_of

    spec = robot_of(history, robot)
    if spec is None:
        raise InputError(f"{history.robot!r} is not a preset; give its file with --robot")
    simulated, _ = simulated_robot(spec, load_scene(spec, scene), noise=0, seed=0)
    objects = []
    with progress("Filtering", len(history.records)) as step:
        for record, context in zip(history.records, history.details, strict=True):
            objects.append(recompute_features(record, context, simulated))
            step("")
    if not any(record.readings for record, _ in objects if not record.skipped):
        raise InputError(
            f"{scene}: none of its procedures can use the recorded pings; keep a procedure's name, "
            "viewpoints and aims, and change only what it makes of the echoes"
        )
    return objects


def _print_comparison(
    history: "History", replayed: "list[ReplayedObject]", dropped: int, as_json: bool
) -> None:
    from robocsl.mission.results import describe, summarise
    from robocsl.ui.report.blocks import Block, Grid, count, to_text

    examples = sum(record.taught is not None for record in history.records)
    before = summarise(history.records, examples)
    after = summarise([each.record for each in replayed], examples)
    pairs = [pair for pair in zip(history.records, replayed, strict=True) if not pair[0].skipped]
    same = sum(record.decision == again.record.decision for record, again in pairs)
    lacking = sum(bool(each.missing) for each in replayed)
    if as_json:
        counts = {"same_decisions": same, "objects_missing_readings": lacking}
        objects = [describe(each.record) | {"missing": each.missing} for _, each in pairs]
        summary = after | counts | {"readings_dropped": dropped}
        print_json({"objects": objects, "summary": summary, "original": before})
        return
    rows = [[key.replace("_", " "), before[key], after[key]] for key in _COMPARED_FIGURES]
    title = f"{same} of {count(len(pairs), 'decision')} came out as in the run"
    blocks: list[Block] = [Grid(title, ["", "run", "replay"], rows)]
    if dropped:
        blocks.append(f"Dropped, as the scene cannot redo them: {count(dropped, 'reading')}.")
    if lacking:
        ((name, _),) = Counter(each.missing[0] for each in replayed if each.missing).most_common(1)
        blocks.append(
            f"On {count(lacking, 'object')} the learner wanted a reading that was not taken, most "
            f"often {name}. It went on without it, free of charge. So these figures tell how it "
            "does on this run's readings, not how it would do on the robot."
        )
    print(to_text(blocks))
