"""Model files: a learner's name, its task and its lessons, from which it is rebuilt."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from robocsl.core.errors import InputError, describe_unknown
from robocsl.core.loop import Example, Learner
from robocsl.core.task import Task
from robocsl.files.documents import Schema, validate
from robocsl.files.tables import Layout
from robocsl.files.tasks import task_from_document, task_to_document
from robocsl.files.text import read_text, write_text
from robocsl.learn.registry import LEARNERS, make_learner

FORMAT = "robocsl-model"
VERSION = 1
MOST_BYTES = 512 << 20


class _Document(Schema):
    format: str
    version: int
    learner: str
    task: dict[str, Any]
    layout: Layout | None = None
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Model:
    name: str
    learner: Learner
    task: Task
    examples: tuple[Example, ...]
    layout: Layout | None
    """How its table was read, if it learned from one."""


def save_model(
    path: Path, name: str, task: Task, examples: Sequence[Example], layout: Layout | None = None
) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "learner": name,
        "task": task_to_document(task),
        "layout": layout and layout.model_dump(),
        "examples": [asdict(example) for example in examples],
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n"
    if len(text) > MOST_BYTES:
        raise InputError(f"{path} would be larger than the limit of {MOST_BYTES >> 20} MiB")
    write_text(path, text)


def load_model(path: Path) -> Model:
    """The learner as it was when saved, ready to decide or to learn on."""
    try:
        data = json.loads(read_text(path, MOST_BYTES))
    except InputError:
        raise
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{path} is not a whole model file; make one with `robocsl learn --out`")
    if data.get("version") != VERSION:
        raise InputError(
            f"{path} is a model of version {data.get('version')!r:.20}, and this robocsl reads "
            f"version {VERSION}; upgrade robocsl, or learn the model again"
        )
    document = validate(data, _Document, str(path))
    if document.learner not in LEARNERS:
        raise InputError(f"{path}: {describe_unknown('learner', document.learner, LEARNERS)}")
    task = task_from_document(document.task, str(path))
    learner = make_learner(document.learner)
    for number, example in enumerate(document.examples):
        _check(example, task, f"{path}: examples.{number}")
        learner.learn(example)
    return Model(document.learner, learner, task, document.examples, document.layout)


def _check(example: Example, task: Task, where: str) -> None:
    for kind, names, known in (
        ("label", [example.label], task.labels),
        ("measurement", [reading.measurement for reading in example.readings], task.by_name),
        ("feature", example.values, task.by_feature),
    ):
        for name in names:
            if name not in known:
                raise InputError(f"{where}: {describe_unknown(kind, name, known)}")
