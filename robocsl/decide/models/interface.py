"""The interfaces between the planner and the probability models.

A `Model` gives a `Belief`, which is what it knows of one case, and a belief's `Forecast` is what it
expects to read next. Every decider that plans afresh at each step uses only these three. There are
three models: `ensemble` for tables, `mixture` for a robot's numbers, and `pictures`.

A `ProbabilityModel` is the discrete form that AO* searches. Its beliefs come in batches, so that
numpy can process them together. All measurements' outcomes share one axis: the first's, then the
next's. `latent_class.LatentClassModel` turns a forecast into one.
"""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Case

Beliefs = TypeVar("Beliefs")


@dataclass(frozen=True)
class Forecast:
    """P(label, next reading | the readings so far), as a mixture of components."""

    weights: Floats
    """The probability of each component."""
    labels: Floats
    """P(label | component). Axes: component, label."""
    likelihood: Floats
    """P(outcome | component). Axes: component, measurement, outcome."""
    is_ordered: bool = True
    """Whether adjacent outcomes are alike, so that merging them loses little."""


class Belief(Protocol):
    """What a model knows of one case."""

    @property
    def probabilities(self) -> Floats:
        """The probability of each of the task's labels. One more entry is that of none of them."""

    def forecast(self, measurements: Ints) -> Forecast:
        """Predict the readings of these measurements, given by their indices in the task."""


class Model(Protocol):
    """P(label, next reading | any readings so far)."""

    def belief(self, case: Case) -> Belief: ...


@dataclass(frozen=True)
class Branches:
    """The result of each possible next outcome. Axes: belief, outcome."""

    probability: Floats
    risks: Floats
    """The expected error cost of each decision, on a leading axis."""
    risk_lower_bound: Floats
    """No further measuring can bring the expected error cost below this."""
    effort: Floats
    """The work of branching again from there, in array elements touched."""


class ProbabilityModel(Protocol[Beliefs]):
    """Predicts the next outcome and the cost of each decision, given the readings so far."""

    @property
    def outcomes(self) -> Ints:
        """How many outcomes each measurement has."""

    def start(self) -> tuple[Beliefs, Floats]:
        """A batch of one belief, and its expected error cost for each decision."""

    def branch(self, beliefs: Beliefs) -> Branches: ...

    def follow(self, beliefs: Beliefs, parents: Ints, outcomes: Ints) -> Beliefs:
        """A new batch, in which belief `parents[i]` has been updated with `outcomes[i]`."""
