"""Supervisors. After the learner has decided, one says who is consulted and what the robot does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from robocsl.config.scene import IGNORE
from robocsl.decide.case import Case
from robocsl.storage.records import LabelSource, Record

_SPOT_CHECK_GROWTH = 5
"""Each confirmed decision multiplies the gap before that label's next spot check by this."""
_MAX_SPOT_CHECK_GAP = 100
"""In decisions of one label."""


@dataclass(frozen=True)
class Proposal:
    """What the learner wants to do with the object in hand."""

    label: str | None
    """None if it is in doubt. After a missed grasp, this may differ from the record's decision."""
    beliefs: dict[str, float]
    record: Record
    """The object's record so far."""
    case: Case
    earlier: Sequence[Record]
    lesson: str | None = None
    """What a feed or a simulator would teach."""


@dataclass(frozen=True)
class Directive:
    """A supervisor's answer: which grasp to make, and what to teach the learner."""

    act_on: str | None
    """The label whose grasp is made. For None, or a label with no grasp, the object is left."""
    taught: str | None = None
    consulted: LabelSource | None = None
    question: str | None = None
    """Why a person is to label the object later."""
    is_charged: bool = False
    """Whether the consultation costs as much as asking."""
    tries: tuple[tuple[str, str], ...] = ()
    disturbed: bool = False


class Supervisor(Protocol):
    def rule(self, proposal: Proposal) -> Directive: ...


Teacher = Callable[[Proposal], str | None]
"""Gives the right label, or None if it cannot say."""


class Unsupervised:
    """The robot acts on its own decision, and learns nothing from it."""

    def rule(self, proposal: Proposal) -> Directive:
        if proposal.label is not None:
            return Directive(proposal.label)
        missed = " and ".join(dict.fromkeys(proposal.record.failed))
        return Directive(None, question=f"{missed} missed" if missed else "the learner is unsure")


@dataclass(frozen=True)
class AskTeacher:
    """The teacher gives the label, and the robot makes that grasp."""

    teacher: Teacher

    def rule(self, proposal: Proposal) -> Directive:
        label = self.teacher(proposal)
        is_open = label is None and proposal.label != IGNORE
        return Directive(label, label, "teacher", "the teacher gave no label" if is_open else None)


@dataclass(frozen=True)
class AskInDoubt:
    """Another supervisor is consulted when the learner is in doubt, and for spot checks."""

    supervisor: Supervisor

    def rule(self, proposal: Proposal) -> Directive:
        label, is_retry = proposal.label, bool(proposal.record.tries)
        if label is not None and (is_retry or not is_spot_check_due(label, proposal.earlier)):
            return Directive(label)
        directive = self.supervisor.rule(proposal)
        if directive.consulted == "teacher" and directive.taught is None and label is not None:
            directive = replace(directive, act_on=label, question=None)
        return replace(directive, is_charged=directive.consulted is not None)


def supervisor_for(supervision: str, asked: Supervisor) -> Supervisor:
    """`asked` is whoever is consulted, when anybody is."""
    return {"all": asked, "doubts": AskInDoubt(asked)}.get(supervision, Unsupervised())


def is_spot_check_due(label: str, earlier: Sequence[Record]) -> bool:
    """A learner that is confidently wrong never asks, so each label's decisions are sampled.

    The gaps grow while the checks confirm them, and start again when one does not.
    """
    gap, unchecked = 1, 0
    for record in earlier:
        if record.decision == label:
            unchecked = 0 if record.consulted or record.taught else unchecked + 1
            if record.taught is not None:
                longer = min(gap * _SPOT_CHECK_GROWTH, _MAX_SPOT_CHECK_GAP)
                gap = longer if record.taught == label else 1
    return unchecked + 1 >= gap
