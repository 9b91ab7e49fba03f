"""Reads a finished or running run from its state folder, and rebuilds its learner."""

from contextlib import suppress
from pathlib import Path

from robocsl.config.robot import RobotSpec, load_robot
from robocsl.decide.case import Case, Queue
from robocsl.decide.learners.registry import make_robot_learner
from robocsl.decide.loop import Learner
from robocsl.errors import InputError
from robocsl.mission.supervision.training import trained, usable, with_labels
from robocsl.storage.history import FILE, History
from robocsl.storage.records import Trace


def read_run(path: Path, may_be_empty: bool = False) -> History:
    """Read the journal, given a state folder or the journal's own path."""
    folder = path.parent if path.name == FILE else path
    if not (folder / FILE).is_file():
        raise InputError(f"{path} is not a state folder; give the --state or --robot of a run")
    history = History(folder, details=True)
    if not (history.records or may_be_empty):
        raise InputError(f"{history.path} holds no objects yet; run the robot first")
    return history


def robot_of(history: History, given: str | None) -> RobotSpec | None:
    """Load the given robot, or else the preset that the journal names, if there is one."""
    if given is None:
        with suppress(InputError):
            return load_robot(history.robot) if history.robot.isalnum() else None
        return None
    spec = load_robot(given)
    if spec.name != history.robot:
        raise InputError(
            f"this run was made by {history.robot!r}, not {spec.name!r}; give that one"
        )
    return spec


def queue_at(trace: Trace, step: int) -> Queue:
    """Return the queue after `step` readings. After the decision, it is as at the decision."""
    return Queue(*trace.queues[min(step, len(trace.queues) - 1)]) if trace.queues else Queue()


def latest_learner(history: History) -> tuple[Learner, Case]:
    """Return the latest learner, taught every example, and a new case of the latest task."""
    latest = history.details[-1]
    records = usable(history.records, latest.task)
    task = with_labels(latest.task, (record.taught for record in records))
    return trained(make_robot_learner(latest.learner), records), Case(task)
