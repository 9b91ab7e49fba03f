"""Builds a task from a problem's keys, whether they come from a file or from a program."""

from collections.abc import Sequence

from robocsl.config.problem_schema import TaskSpec
from robocsl.decide.costs import Weights
from robocsl.decide.labels import match_label
from robocsl.decide.task import Measurement, Task
from robocsl.errors import InputError, describe_unknown, error_context
from robocsl.io.tables.headers import Header


def measurements_of(
    spec: TaskSpec, header: Header, label: str | None = None, split_by: str | None = None
) -> tuple[Measurement, ...]:
    """The measurements, each with its columns. A pattern never matches `label` or `split_by`."""

    def place(key: str, name: str) -> int:
        with error_context(key):
            return header.place(name)

    owners = {} if label is None else {place("label", label): "label"}
    reserved = {*owners, *([] if split_by is None else [place("split_by", split_by)])}
    measurements = []
    for name, told in spec.measurements.items():
        key = f"measurements.{name}"
        features: dict[int, str] = {}
        for given in told.columns or (name,):
            is_pattern = told.columns is not None and given not in header
            matches = header.matching(given) if is_pattern else []
            for column in [c for c in matches if place(key, c) not in reserved] or [given]:
                features.setdefault(place(key, column), column)
        for number, column in features.items():
            if owners.setdefault(number, key) != key:
                raise InputError(
                    f"{key}: column {column!r} belongs to {owners[number]} already; "
                    "a column can serve only one"
                )
        measurements.append(told.build(name, tuple(features.values())))
    return tuple(measurements)


def task_of(
    spec: TaskSpec, measurements: tuple[Measurement, ...], seen: Sequence[str], exact: bool = False
) -> Task:
    """The task's labels are those `seen`, and then any others that a complete matrix names."""
    required = spec.error_cost.required_labels(exact)
    matches = {label: match_label(label, required, exact) for label in seen}
    labels = [*seen, *(name for name in required if name not in matches.values())]
    with error_context("error_cost"):
        for label, match in matches.items():
            if required and match is None:
                raise InputError(f"{describe_unknown('label', label, required)}, or add it there")
        error_cost = spec.error_cost.build(labels, exact)
    weights = Weights(**spec.weights.model_dump())
    with error_context("measurements"):
        return Task(measurements, tuple(labels), error_cost, spec.time_cost.build(), weights)
