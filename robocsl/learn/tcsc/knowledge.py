"""All that has been learned of the kinds of case: a function of the examples, in their order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robocsl.core.arrays import Floats, Ints
from robocsl.core.case import Reading
from robocsl.core.loop import Example
from robocsl.core.task import Task
from robocsl.learn.tcsc import clustering
from robocsl.learn.tcsc.prototypes import Prototypes, fit
from robocsl.learn.tcsc.samples import Samples, Vocabulary, joined


@dataclass(frozen=True, eq=False)
class Knowledge:
    examples: tuple[Example, ...]
    vocabulary: Vocabulary
    samples: Samples
    prototype_of: Ints

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Knowledge":
        vocabulary = Vocabulary()
        for example in examples:
            vocabulary.extend(example)
        samples = vocabulary.encode([example.readings for example in examples])
        order = {label: i for i, label in enumerate(dict.fromkeys(e.label for e in examples))}
        labels = np.array([order[example.label] for example in examples], int)
        count = len(vocabulary.measurements)
        assigned = clustering.cluster(samples, labels, count) if len(examples) else labels
        return cls(tuple(examples), vocabulary, samples, assigned)

    def including(self, example: Example) -> "Knowledge":
        """One more example joins its likeliest prototype, or founds one. The others stay put."""
        same_label = np.array([label == example.label for label in self.labels], bool)
        room = len(self.labels) < len(set(self.labels)) + clustering.MOST_EXTRA_PROTOTYPES
        joins = clustering.place(self.evidence(example.readings), self.counts, same_label, room)
        examples, vocabulary = (*self.examples, example), self.vocabulary.copy()
        if vocabulary.extend(example):
            samples = vocabulary.encode([e.readings for e in examples])
        else:
            samples = joined(
                self.samples, vocabulary.encode([example.readings], len(self.examples))
            )
        return Knowledge(examples, vocabulary, samples, np.append(self.prototype_of, joins))

    @cached_property
    def prototypes(self) -> Prototypes:
        return fit(self.samples, self.prototype_of, len(self.vocabulary.measurements))

    def prototypes_for(self, task: Task) -> Prototypes:
        """With the measurements in the task's order."""
        index = self.vocabulary.measurements
        return self.prototypes.of(np.array([index.get(m.name, -1) for m in task.measurements], int))

    @cached_property
    def labels(self) -> list[str]:
        """Each prototype's label."""
        _, first = np.unique(self.prototype_of, return_index=True)
        return [self.examples[index].label for index in first]

    @cached_property
    def counts(self) -> Floats:
        return np.bincount(self.prototype_of).astype(float)

    @cached_property
    def prior(self) -> Floats:
        """How likely the next case is to be of each prototype or, last, of a new kind.

        The chance of a new kind is the share of examples that are alone of theirs (Good and
        Turing), tempered while nearly all are.
        """
        counts, total = self.counts, len(self.examples)
        new = min((counts == 1).sum() + 0.5, 0.3 * len(counts) + 0.5) / (total + 0.5)
        return np.append((1 - new) * (counts - 0.3) / (counts - 0.3).sum(), new)

    def evidence(self, readings: Sequence[Reading]) -> Floats:
        """The log likelihood of a case's readings under each prototype, and a new kind."""
        evidence: Floats = self.prototypes.evidence(self.vocabulary.encode([readings])).sum(axis=0)
        return evidence

    def belief(self, readings: Sequence[Reading]) -> Floats:
        evidence = self.evidence(readings)
        joint = self.prior * np.exp(evidence - evidence.max())
        belief: Floats = joint / joint.sum()
        return belief


def regrouped_at(count: int) -> int:
    """The last number of examples, up to `count`, at which all are clustered afresh.

    The gaps grow with the number, which keeps the mean work for an example level.
    """
    checkpoint = 0
    while (following := checkpoint + 1 + checkpoint // 12) <= count:
        checkpoint = following
    return checkpoint
