"""The fitted mixture model, which depends only on the examples and their order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Example, Miss
from robocsl.decide.models.interface import Forecast
from robocsl.decide.models.mixture import clustering, sides
from robocsl.decide.models.mixture.clusters import Clusters
from robocsl.decide.models.mixture.fitting import fit
from robocsl.decide.models.mixture.observations import outcome_likelihood
from robocsl.decide.models.mixture.samples import ReadingEncoder, Samples, concatenate
from robocsl.decide.models.mixture.tempering import Tempering, fit_tempering

ExampleOrMiss = Example | Miss
Label = str | frozenset[str]
"""A label, or a set of labels that were tried and failed."""

_LABEL_PSEUDOCOUNT = 2.0
"""Each of the task's labels is expected as if it had been seen this often."""
_DISCOUNT = 0.3
"""This is taken from each cluster's count, which leaves probability for a new cluster."""
_GRASP_FAILURE_RATE = 0.15
"""The probability that the right label fails in a trial."""
_RECLUSTER_DIVISOR = 12
"""All examples are clustered again each time their number has grown by one part in this many."""


@dataclass(frozen=True, eq=False)
class FittedMixture:
    """Examples assigned to clusters. Arrays over clusters end with an entry for a new cluster."""

    examples: tuple[ExampleOrMiss, ...]
    encoder: ReadingEncoder
    samples: Samples
    cluster_of: Ints
    """Each example's cluster."""
    tempering: Tempering
    _last_extension: list["FittedMixture"] = field(default_factory=list)
    """The last result of `including`, which is usually needed twice."""

    @classmethod
    def of(cls, examples: Sequence[ExampleOrMiss]) -> "FittedMixture":
        """Cluster the examples from scratch."""
        cases = [example.readings for example in examples]
        encoder = ReadingEncoder(cases)
        samples = encoder.encode(cases)
        numbers: dict[Label, int] = {}
        labels = np.array([numbers.setdefault(_label(x), len(numbers)) for x in examples], int)
        count = len(encoder.measurements)
        assigned = clustering.assign_clusters(samples, labels, count) if len(examples) else labels
        tempering = fit_tempering(samples, assigned, labels, count)
        return cls(tuple(examples), encoder, samples, assigned, tempering)

    def including(self, example: ExampleOrMiss) -> "FittedMixture":
        """The mixture with one more example, in its likeliest or a new cluster. No others move."""
        if self._last_extension and self._last_extension[0].examples[-1] == example:
            return self._last_extension[0]
        same_label = np.array([label == _label(example) for label in self.labels], bool)
        may_be_new = len(self.labels) < len(set(self.labels)) + clustering.MAX_EXTRA_CLUSTERS
        cluster = clustering.likeliest_cluster(
            self.evidence(example.readings), self.counts, same_label, may_be_new
        )
        examples, encoder = (*self.examples, example), self.encoder.copy()
        if encoder.extend(example.readings):
            samples = encoder.encode([each.readings for each in examples])
        else:
            samples = concatenate(
                self.samples, encoder.encode([example.readings], len(self.examples))
            )
        assigned = np.append(self.cluster_of, cluster)
        extended = FittedMixture(examples, encoder, samples, assigned, self.tempering)
        self._last_extension[:] = [extended]
        return extended

    @cached_property
    def clusters(self) -> Clusters:
        clusters = fit(self.samples, self.cluster_of, len(self.encoder.measurements))
        return clusters.widened(self.tempering.spread)

    def measurement_indices(self, case: Case) -> Ints:
        """The index in `clusters` of each of the task's measurements, or -1 if never seen."""
        known, first = self.encoder.measurements, sides.reference_side(case)
        keys = (sides.key_of(m.name, m.side, first) for m in case.task.measurements)
        return np.array([known.get(key, -1) for key in keys], int)

    @cached_property
    def outcomes(self) -> Floats:
        """P(outcome | cluster) for a first reading. Axes: measurement, outcome, cluster."""
        return outcome_likelihood(self.clusters, self.tempering.exponent)

    @cached_property
    def labels(self) -> list[Label]:
        """Each known cluster's label."""
        _, first = np.unique(self.cluster_of, return_index=True)
        return [_label(self.examples[index]) for index in first]

    def label_probabilities(self, labels: Sequence[str]) -> Floats:
        """P(label | cluster). Axes: cluster, label."""
        odds = np.ones((len(self.labels) + 1, len(labels)))
        for row, own in zip(odds, self.labels, strict=False):
            if isinstance(own, str):
                row[:] = [name == own for name in labels]
            else:
                row[[name in own for name in labels]] = _GRASP_FAILURE_RATE
        odds[~odds.any(axis=1)] = 1  # a label that is no longer in the task
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    @cached_property
    def counts(self) -> Floats:
        """The number of examples in each known cluster."""
        return np.bincount(self.cluster_of).astype(float)

    def prior(self, labels: Sequence[str]) -> Floats:
        """The probability of each cluster before any reading.

        A new cluster gets the Good-Turing estimate: the share of examples that are alone in their
        cluster. That is capped while nearly all are, and raised for each label not yet seen.
        """
        counts, total = self.counts, len(self.examples)
        new = min((counts == 1).sum() + 0.5, _DISCOUNT * len(counts) + 0.5) / (total + 0.5)
        unseen = len(set(labels) - set(self.labels))
        new += (1 - new) * _LABEL_PSEUDOCOUNT * unseen / (_LABEL_PSEUDOCOUNT * len(labels) + total)
        discounted = counts - _DISCOUNT
        return np.append((1 - new) * discounted / max(discounted.sum(), 1e-9), new)

    def evidence(self, readings: Sequence[Reading]) -> Floats:
        """The tempered log likelihood of a case's readings under each cluster."""
        samples = self.encoder.encode([readings])
        return np.asarray(self.tempering.exponent * self.clusters.evidence(samples).sum(axis=0))

    def belief(self, case: Case) -> "MixtureBelief":
        evidence = self.evidence(case.readings)
        joint = self.prior(case.task.labels) * np.exp(evidence - evidence.max())
        return MixtureBelief(
            self, case, joint / joint.sum(), self.label_probabilities(case.task.labels)
        )


@dataclass(frozen=True, eq=False)
class MixtureBelief:
    mixture: FittedMixture
    case: Case
    weights: Floats
    """The probability of each cluster. The last is a new one."""
    labels: Floats

    @property
    def probabilities(self) -> Floats:
        return self.weights @ self.labels

    def forecast(self, measurements: Ints) -> Forecast:
        """A repeat is conditioned on the case's earlier readings."""
        mixture, samples = self.mixture, self.mixture.encoder.encode([self.case.readings])
        indices = mixture.measurement_indices(self.case)[measurements]
        likelihood = mixture.outcomes[indices]
        if (is_repeat := np.isin(indices, samples.measurement)).any():
            repeats = mixture.clusters.for_repeats(indices[is_repeat], samples)
            likelihood[is_repeat] = outcome_likelihood(repeats, mixture.tempering.exponent)
        return Forecast(self.weights, self.labels, likelihood.transpose(2, 0, 1), is_ordered=False)


def _label(example: ExampleOrMiss) -> Label:
    return example.label if isinstance(example, Example) else frozenset(example.failed)


def last_reclustering(count: int) -> int:
    """The latest number of examples, up to `count`, at which all are clustered from scratch.

    The intervals grow with the number, which keeps the mean work for an example constant.
    """
    checkpoint = 0
    while (following := checkpoint + 1 + checkpoint // _RECLUSTER_DIVISOR) <= count:
        checkpoint = following
    return checkpoint
