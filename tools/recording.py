"""Measure the size and the processor time of recording, and of exporting it as MCAP.

Usage: python -m tools.recording
"""

import tempfile
from contextlib import closing
from pathlib import Path
from time import process_time

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.session import Session
from robocsl.ui.report.export.mcap import to_mcap
from robocsl.ui.report.export.playback import Playback
from robocsl.ui.report.runs import read_run

OBJECTS = 20


def measure(name: str, folder: Path) -> str:
    spec, spent = load_robot(name), []
    with closing(Session(spec, load_scene(spec), "tcsc", state=folder)) as session:
        note = session.manipulator.limiter.on_event

        def timed(event: str, value: object) -> None:
            began = process_time()
            note(event, value)
            spent.append(process_time() - began)

        session.manipulator.limiter.on_event = timed
        seconds = sum(record.cycle_seconds for record in session.run(OBJECTS, RunOptions()))
    size = sum(path.stat().st_size for path in (folder / "recording").iterdir())
    began = process_time()
    exported = len(to_mcap(Playback(read_run(folder), spec)))
    return (
        f"| `{name}` | {size / OBJECTS / 1e3:.0f} kB | {size / seconds * 3600 / 1e6:.2f} MB "
        f"| {sum(spent) / len(spent) * 1e6:.0f} µs | {sum(spent) / seconds:.3%} "
        f"| {exported / 1e6:.1f} MB in {process_time() - began:.1f} s |"
    )


if __name__ == "__main__":
    for robot in ("hero2000", "lekiwi", "so101"):
        with tempfile.TemporaryDirectory() as state:
            print(measure(robot, Path(state)))
