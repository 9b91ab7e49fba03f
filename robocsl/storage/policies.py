"""Policy files. Each holds all that is needed to decide a case, and to read a table of cases."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from robocsl.decide.models.counts import CountedRows
from robocsl.decide.models.ensemble.model import Ensemble
from robocsl.decide.models.pictures.model import PictureModel
from robocsl.decide.planning.background.policy import BackgroundPolicy
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy, online_policy
from robocsl.decide.planning.release_1_scoring import Input, Scorer, ScoringPolicy
from robocsl.decide.task import Task
from robocsl.errors import InputError
from robocsl.io.documents import Schema, validate
from robocsl.io.tables.layout import TableSchema
from robocsl.io.text import read_text, write_text
from robocsl.io.versioned import MAX_BYTES, from_json, to_json
from robocsl.storage.policy_parts.actions import StoredBackground
from robocsl.storage.policy_parts.graphs import StoredGraph
from robocsl.storage.policy_parts.models import StoredCounts, StoredEnsemble
from robocsl.storage.policy_parts.pictures import StoredRecogniser
from robocsl.storage.schema import Stored
from robocsl.storage.tasks import StoredTask

VERSION = 3
"""Version 2 added the probability model, and 3 pictures. A file has the lowest that it can."""


class _StoredInput(Stored[Input], stores=Input):
    feature: str
    centre: float = 0.0
    scale: PositiveFloat = 1.0
    category: str | None = None


class _StoredScorer(Schema):
    inputs: tuple[_StoredInput, ...]
    whitening: list[list[float]]
    means: list[list[float]]


class _StoredScoring(Schema):
    labels: tuple[str, ...]
    prior: list[PositiveFloat]
    temper: NonNegativeFloat
    scorers: list[_StoredScorer]
    outlooks: list[list[list[NonNegativeFloat]]]

    @classmethod
    def of(cls, policy: ScoringPolicy) -> Self:
        scorers = [
            _StoredScorer(
                inputs=tuple(map(_StoredInput.of, s.inputs)),
                whitening=s.whitening.tolist(),
                means=s.means.tolist(),
            )
            for s in policy.scorers
        ]
        return cls(
            labels=policy.labels,
            prior=policy.prior.tolist(),
            temper=policy.temper,
            scorers=scorers,
            outlooks=policy.outlooks.tolist(),
        )

    def build(self, task: Task) -> ScoringPolicy:
        """Raises ValueError if the parts do not fit together."""
        labels, scorers = len(self.labels), []
        for keys, _ in zip(self.scorers, task.measurements, strict=True):
            width, inputs = len(keys.inputs), tuple(entry.build() for entry in keys.inputs)
            whitening = np.reshape(keys.whitening, (width, width))
            scorers.append(Scorer(inputs, whitening, np.reshape(keys.means, (labels, width))))
        prior = np.reshape(self.prior, labels)
        outlooks = np.reshape(self.outlooks, (len(scorers), -1, labels))
        return ScoringPolicy(task, self.labels, prior, tuple(scorers), self.temper, outlooks)


class _PolicyFile(Schema):
    task: StoredTask
    layout: TableSchema
    graph: StoredGraph | None = None
    background: StoredBackground | None = None
    scoring: _StoredScoring | None = None
    ensemble: StoredEnsemble | None = None
    counts: StoredCounts | None = None
    pictures: StoredRecogniser | None = None

    def build(self) -> AnyPolicy:
        """Raises ValueError if the parts do not fit together."""
        task = self.task.build()
        if self.background and self.counts:
            return self.background.build(task, self.counts)
        ensemble = self.ensemble.build(task.without_pictures) if self.ensemble else None
        if self.pictures:
            return online_policy(task, PictureModel(task, self.pictures.build(task), ensemble))
        if self.graph and not self.scoring:
            policy = self.graph.build(task)
            counts = self.counts.build(task, policy.discretisers) if self.counts else None
            return replace(policy, model=ensemble or counts)
        if self.scoring and not self.graph:
            return self.scoring.build(task)
        if self.graph or not ensemble:
            raise ValueError
        return online_policy(task, ensemble)


def save_policy(path: Path, policy: AnyPolicy, layout: TableSchema) -> None:
    write_text(path, policy_to_json(policy, layout))


def read_policy(path: Path) -> tuple[AnyPolicy, TableSchema]:
    return policy_from_json(read_text(path, MAX_BYTES), str(path))


def policy_to_json(policy: AnyPolicy, layout: TableSchema) -> str:
    content = {"task": StoredTask.of(policy.task).model_dump(), "layout": layout.model_dump()}
    if isinstance(policy, GraphPolicy):
        content["graph"] = StoredGraph.of(policy).model_dump()
    if isinstance(policy, BackgroundPolicy):
        content["background"] = StoredBackground.of(policy).model_dump()
    if isinstance(policy, ScoringPolicy):
        content["scoring"] = _StoredScoring.of(policy).model_dump()
        return to_json("policy", 1, content)
    model = policy.model
    if isinstance(model, PictureModel):
        content["pictures"] = StoredRecogniser.of(model.recogniser).model_dump()
        model = model.others
    if isinstance(model, Ensemble):
        content["ensemble"] = StoredEnsemble.of(model).model_dump()
    elif isinstance(model, CountedRows):
        content["counts"] = StoredCounts.of(model).model_dump()
    return to_json("policy", VERSION if "pictures" in content else 2 if model else 1, content)


def policy_from_json(text: str, origin: str) -> tuple[AnyPolicy, TableSchema]:
    document = validate(from_json(text, "policy", VERSION, origin), _PolicyFile, origin)
    try:
        return document.build(), document.layout
    except ValueError:
        raise InputError(f"{origin} is damaged: its parts do not fit; plan it again") from None
