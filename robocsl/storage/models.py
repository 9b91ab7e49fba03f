"""Model files: a learner's name, its task and its examples, from which it is rebuilt."""

from dataclasses import dataclass, field
from pathlib import Path

from robocsl.decide.learners.registry import make_learner
from robocsl.decide.loop import Example, Learner
from robocsl.decide.task import Task
from robocsl.errors import InputError, describe_unknown, error_context
from robocsl.io.documents import Schema, validate
from robocsl.io.tables.layout import FIRST_KEYS, TableSchema
from robocsl.io.text import read_text, write_text
from robocsl.io.versioned import MAX_BYTES, from_json, to_json
from robocsl.storage.schema import Stored, StoredReading
from robocsl.storage.tasks import StoredTask

VERSION = 3
"""Version 2 added keys to `layout`, and 3 pictures. A file has the lowest that it can."""


class _StoredExample(Stored[Example], stores=Example):
    readings: tuple[StoredReading, ...]
    decision: str | None
    label: str


class _ModelFile(Schema):
    learner: str
    task: StoredTask
    layout: TableSchema | None = None
    examples: tuple[_StoredExample, ...]


@dataclass(frozen=True)
class TrainedModel:
    name: str
    learner: Learner
    task: Task
    examples: list[Example] = field(default_factory=list)
    """All that the learner has been taught."""
    layout: TableSchema | None = None
    """How its table was read, if it learned from one."""


def save_model(path: Path, model: TrainedModel) -> None:
    write_text(path, model_to_json(model))


def load_model(path: Path) -> TrainedModel:
    """The learner as it was when saved, ready to decide or to learn more."""
    return model_from_json(read_text(path, MAX_BYTES), str(path))


def model_to_json(model: TrainedModel) -> str:
    examples = tuple(map(_StoredExample.of, model.examples))
    task = StoredTask.of(model.task)
    file = _ModelFile(learner=model.name, task=task, layout=model.layout, examples=examples)
    content = file.model_dump()
    version = 1 if FIRST_KEYS.issuperset(content["layout"] or ()) else 2
    return to_json("model", VERSION if model.task.picture_features else version, content)


def model_from_json(text: str, origin: str) -> TrainedModel:
    file = validate(from_json(text, "model", VERSION, origin), _ModelFile, origin)
    with error_context(origin):
        learner = make_learner(file.learner)
    task, examples = file.task.build(), [example.build() for example in file.examples]
    for number, example in enumerate(examples):
        _check(example, task, f"{origin}: examples.{number}")
        learner.learn(example)
    return TrainedModel(file.learner, learner, task, examples, file.layout)


def _check(example: Example, task: Task, where: str) -> None:
    for kind, names, known in (
        ("label", [example.label], task.labels),
        ("measurement", [reading.measurement for reading in example.readings], task.by_name),
        ("feature", example.values, task.by_feature),
    ):
        for name in names:
            if name not in known:
                raise InputError(f"{where}: {describe_unknown(kind, name, known)}")
