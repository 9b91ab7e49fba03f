"""Converts a `Policy` or a `Model` that release 1 pickled with its private classes inside.

Those classes' modules are gone. `robocsl._removed_modules` lets pickle import them all the same,
and gives it a plain namespace for each object.
"""

from typing import Any

from robocsl.decide.learners.registry import make_learner
from robocsl.decide.models.discretisation import Bins, Discretiser
from robocsl.decide.planning.aostar.graph import PolicyGraph
from robocsl.decide.planning.policy import AnyPolicy, GraphPolicy
from robocsl.decide.planning.queueing.dynamics import QueueCells
from robocsl.decide.planning.queueing.grid import QueueGrid
from robocsl.decide.planning.release_1_scoring import Input, Scorer, ScoringPolicy
from robocsl.decide.planning.time.transitions import TimeGrid
from robocsl.io.tables.layout import TableSchema
from robocsl.storage.models import TrainedModel, model_to_json
from robocsl.storage.policies import policy_to_json

_CLASSES: dict[str, tuple[type, str]] = {
    "Policy": (GraphPolicy, "task coders grid graph"),
    "Coder": (Discretiser, "bins combinations"),
    "Bins": (Bins, "feature cuts categories has_gaps"),
    "TimeGrid": (TimeGrid, "step rounding cells"),
    "QueueCells": (QueueCells, "grid cell_of"),
    "QueueGrid": (QueueGrid, "time lengths wait_step"),
    "Graph": (PolicyGraph, "decisions arcs measurement first_child children start"),
    "ScoringPolicy": (ScoringPolicy, "task labels prior scorers temper outlooks"),
    "Scorer": (Scorer, "inputs whitening means"),
    "Input": (Input, "feature centre scale category"),
}
"""By release 1's class name: today's class, and the old attributes that are its arguments."""


def policy_json(state: dict[str, Any]) -> str:
    return policy_to_json(_converted(state["_planned"]), _layout(state["_layout"]))


def model_json(state: dict[str, Any]) -> str:
    old = state["_held"]
    layout = old.layout and _layout(old.layout)
    return model_to_json(
        TrainedModel(old.name, make_learner(old.name), old.task, old.examples, layout)
    )


def classifier_layout(policy: AnyPolicy) -> TableSchema:
    """Release 1's classifier stored no categories, but its policy holds them."""
    categories: dict[str, tuple[str, ...]] = {}
    if isinstance(policy, GraphPolicy):
        every = (bins for discretiser in policy.discretisers for bins in discretiser.bins)
        categories = {bins.feature: bins.categories for bins in every if bins.categories}
    elif isinstance(policy, ScoringPolicy):
        for each in (each for scorer in policy.scorers for each in scorer.inputs):
            if each.category is not None:
                categories[each.feature] = (*categories.get(each.feature, ()), each.category)
    return TableSchema(label="y", categories=categories)


def _converted(old: Any) -> Any:
    if isinstance(old, tuple):
        return tuple(map(_converted, old))
    if type(old).__name__ not in _CLASSES:
        return old
    new, attributes = _CLASSES[type(old).__name__]
    return new(*(_converted(getattr(old, name)) for name in attributes.split()))


def _layout(old: Any) -> TableSchema:
    return TableSchema(**vars(old)["__dict__"])  # pydantic pickles its fields under this key
