"""Teaches a learner case by case, and detects when it has converged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from robocsl.decide.case import Case
from robocsl.decide.loop import decide, teach
from robocsl.ui.cli.output import progress

NAMES = {"id3": "ID3", "cs-id3": "CS-ID3", "ibl": "IBL", "cs-ibl": "CS-IBL"}
COST_SENSITIVE = ("cs-id3", "cs-ibl")
CLEAN_ROUNDS = 5
"""A run ends after this many rounds in a row with no error and no extra measuring."""


@dataclass(frozen=True)
class Trial:
    """One case. Asking counts as wrong."""

    wrong: bool
    cost: float
    measurements: int
    extra: int


def attempt(learner, task, source, label) -> Trial:
    """Let the learner decide one case, and then teach it the label."""
    case, decision = decide(learner, source, Case(task))
    example, cost = teach(learner, source, case, decision, label)
    taken = len(example.readings)
    return Trial(decision != label, cost.price + cost.time, taken, taken - len(case.readings))


@dataclass(frozen=True)
class Run:
    """All the trials of one learner on one problem."""

    learning: list[Trial]
    """Up to and including the first round from which all were clean."""
    settled: list[Trial]
    """The last `CLEAN_ROUNDS` rounds."""
    converged: bool

    @property
    def errors(self) -> int:
        """The first case is left out, as in the paper: the learner has no prediction yet."""
        return sum(trial.wrong for trial in self.learning[1:])

    @property
    def cost(self) -> float:
        return mean(self.learning, "cost")


def converge(learner, task, rounds: Iterable[Iterable[tuple]]) -> Run:
    """Teach rounds of (source, label) until the learner converges or they run out."""
    done, clean = [], 0
    for cases in rounds:
        done.append([attempt(learner, task, *case) for case in cases])
        clean = 0 if any(trial.wrong or trial.extra for trial in done[-1]) else clean + 1
        if clean == CLEAN_ROUNDS:
            break
    converged = clean == CLEAN_ROUNDS
    learning = done[: len(done) - CLEAN_ROUNDS + 1] if converged else done
    return Run(list(chain(*learning)), list(chain(*done[-CLEAN_ROUNDS:])), converged)


def mean(trials: list[Trial], field: str) -> float:
    return sum(getattr(trial, field) for trial in trials) / len(trials)


def with_progress(description: str, jobs: Iterable) -> Iterator:
    jobs = list(jobs)
    with progress(description, len(jobs)) as step:
        for job in jobs:
            yield job
            step(str(job))
