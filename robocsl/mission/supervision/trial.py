"""Learning by trial: the gripper's own feedback says whether a grasp held."""

import math
from collections import Counter
from collections.abc import Sequence

from robocsl.config.scene import IGNORE
from robocsl.decide.case import Case, Reading
from robocsl.mission.scene.sensing import is_heard
from robocsl.mission.supervision.similarity import nearest_label
from robocsl.mission.supervision.supervisors import Directive, Proposal
from robocsl.perception.sightings import ObjectGoneError
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.records import Record

_MAX_FALSE_IGNORE = 0.02
"""The accepted probability of labelling an object `ignore` when its right grasp merely kept
slipping.
"""
_MAX_TRIES_OF_ONE = 4
"""How often one grasp may be tried on one object."""
_MAX_UNCHECKED = 3
"""Decisions to ignore that may pass in a row without a trial."""
_FALL_BY_RANK = 0.6
"""Each grasp's prior probability is this share of that of the grasp ranked above it."""
_MAX_CHANGE = 0.35
"""An object is undisturbed if a repeated reading changes by at most this share of its size."""


class Trial:
    """Labels objects by trying grasps, except those of a kind that a person has taught.

    Its statistics are rebuilt from the journal, so a resumed run carries on exactly.
    """

    def __init__(self, robot: Manipulator) -> None:
        self._robot = robot

    def rule(self, proposal: Proposal) -> Directive:
        decision, earlier, robot = proposal.label, proposal.earlier, self._robot
        by_people = [record for record in earlier if record.is_taught_by_person]
        if decision == IGNORE and any(record.taught == IGNORE for record in by_people):
            return Directive(IGNORE)
        if taught := nearest_label(proposal.record, by_people):
            if taught == decision:
                return Directive(decision)
            return Directive(None, question=f"a person taught {taught} for a similar object")
        if decision == IGNORE and _may_ignore_unchecked(earlier):
            return Directive(IGNORE)
        return _conclude(_try_grasps(proposal, robot), proposal.case, robot)


def slip_chance(records: Sequence[Record]) -> float:
    """The probability that the right grasp misses, estimated from labelled objects. The prior is
    0.1.
    """
    outcomes: Counter[str] = Counter()
    for record in records:
        if record.taught is not None:
            attempts = (*record.tries, (record.action, record.grasp))
            outcomes.update(outcome for grasp, outcome in attempts if grasp == record.taught)
    return (outcomes["missed"] + 0.5) / (outcomes["missed"] + outcomes["held"] + 5)


def _may_ignore_unchecked(records: Sequence[Record]) -> bool:
    """Whether an `ignore` may pass without a trial.

    Every two confirmed ones allow one more in a row. After a refuted one, all are checked again.
    """
    confirmed = unchecked = 0
    for record in records:
        if record.decision == IGNORE and record.taught is None:
            unchecked += not record.tries
        elif record.decision == IGNORE:
            confirmed, unchecked = confirmed + 1 if record.taught == IGNORE else 0, 0
    return unchecked < min(confirmed // 2, _MAX_UNCHECKED)


def _try_grasps(proposal: Proposal, robot: Manipulator) -> tuple[tuple[str, str], ...]:
    """Try the likeliest grasp first, until one holds or each has missed often enough."""
    odds, slip = _odds(list(robot.scene.grasps), proposal), slip_chance(proposal.earlier)
    enough = min(math.ceil(math.log(_MAX_FALSE_IGNORE, slip)), _MAX_TRIES_OF_ONE)
    tries: list[tuple[str, str]] = []
    while odds:
        grasp = max(odds, key=odds.__getitem__)
        outcome = _attempt(robot, grasp)
        tries.append((grasp, outcome))
        if outcome in ("held", "gone"):
            break
        odds[grasp] *= slip
        if outcome == "blocked" or tries.count((grasp, "missed")) >= enough:
            del odds[grasp]
    return tuple(tries)


def _odds(grasps: list[str], proposal: Proposal) -> dict[str, float]:
    """The prior odds of each grasp. The learner's decision gets those of its past accuracy."""
    decision, examples = proposal.label, [record for record in proposal.earlier if record.taught]
    found = Counter(record.taught for record in examples)
    others = [grasp for grasp in grasps if grasp != decision]
    others.sort(key=lambda grasp: (-proposal.beliefs.get(grasp, 0.0), -found[grasp]))
    odds = {grasp: (1 - _FALL_BY_RANK) * _FALL_BY_RANK**i for i, grasp in enumerate(others)}
    if decision not in grasps:
        return odds
    right = Counter(r.decision == r.taught for r in examples if r.decision not in (None, IGNORE))
    return {decision: max(1, (right[True] + 1) / (right[False] + 1))} | odds


def _conclude(tries: tuple[tuple[str, str], ...], case: Case, robot: Manipulator) -> Directive:
    outcomes = {outcome for _, outcome in tries}
    held = tries[-1][0] if "held" in outcomes else None
    if "gone" in outcomes or ("missed" in outcomes and _is_disturbed(robot, case)):
        question = None if held or "gone" in outcomes else "a trial knocked it over or away"
        return Directive(held, None, "trial", question, tries=tries, disturbed=True)
    if held is None and "blocked" in outcomes:
        return Directive(None, None, "trial", "a grasp was blocked, and no other held", tries=tries)
    return Directive(held, held or IGNORE, "trial", tries=tries)


def _attempt(robot: Manipulator, grasp: str) -> str:
    try:
        return robot.try_grasp(grasp)
    except ObjectGoneError:
        return "gone"


def _is_disturbed(robot: Manipulator, case: Case) -> bool:
    """Whether the first reading has changed. Noise can change it once, so it must differ twice."""
    before = next(filter(is_heard, case.readings), None)
    if before is None:
        return False
    measurement = case.task.by_name[before.measurement]
    try:
        return all(_differ(before, robot.measure(measurement)) for _ in range(2))
    except ObjectGoneError:
        return True


def _differ(before: Reading, after: Reading) -> bool:
    pairs = [(value, after.values.get(name)) for name, value in before.values.items()]
    numbers = [(a, b) for a, b in pairs if isinstance(a, float) and isinstance(b, float)]
    if not numbers:
        return before.values != after.values
    old, new = zip(*numbers, strict=True)
    return math.dist(old, new) > _MAX_CHANGE * max(math.hypot(*old), math.hypot(*new))
