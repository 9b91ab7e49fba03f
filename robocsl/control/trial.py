"""Learning by trial: the gripper's own feedback says whether a grasp held."""

import math
from collections import Counter
from dataclasses import dataclass

from robocsl.control.visit import is_heard
from robocsl.core.case import Case, Reading
from robocsl.core.loop import Learner, TrialLearner
from robocsl.files.records import Record
from robocsl.files.scene import IGNORE
from robocsl.robot.robot import Robot
from robocsl.robot.surroundings import ObjectGoneError, Teacher

_DOUBT = 0.02
"""The chance that an object which the robot concludes to ignore had only kept slipping."""
_MOST_TRIES_OF_ONE = 4
_MOST_UNCHECKED = 3
"""Decisions to ignore that may pass in a row without a trial."""
_FALL_BY_RANK = 0.6
_MOST_CHANGE = 0.35
"""Of a reading's features, as a share of their size, for the object to count as undisturbed."""


@dataclass(frozen=True)
class Finding:
    label: str | None
    tries: tuple[tuple[str, str], ...] = ()
    disturbed: bool = False


class Trial:
    """Its habits follow from the records that it is shown, so a resumed run carries on exactly.

    `truth` only scores the decisions, for the report. Nothing is learned from it.
    """

    def __init__(self, truth: Teacher | None = None) -> None:
        self.truth = truth
        self._found: Counter[str] = Counter()
        self._right_grasp: Counter[str] = Counter()
        """The outcomes of grasps that are known to suit their objects."""
        self._decided: Counter[bool] = Counter()
        self._ignores_upheld = 0
        self._ignores_unchecked = 0

    @property
    def slip(self) -> float:
        """The chance that the right grasp fails. It starts at a tenth."""
        missed, held = self._right_grasp["missed"], self._right_grasp["held"]
        return (missed + 0.5) / (missed + held + 5)

    def find(self, robot: Robot, learner: Learner, case: Case, decision: str | None) -> Finding:
        """Try grasps, the likeliest first, until one holds or all have failed often enough."""
        trusted = min(self._ignores_upheld // 2, _MOST_UNCHECKED)
        if decision == IGNORE and self._ignores_unchecked < trusted:
            return Finding(None)
        odds = self._odds(list(robot.scene.grasps), learner, case, decision)
        enough = min(math.ceil(math.log(_DOUBT, self.slip)), _MOST_TRIES_OF_ONE)
        tries: list[tuple[str, str]] = []
        while odds:
            grasp = max(odds, key=odds.__getitem__)
            outcome = _attempt(robot, grasp)
            tries.append((grasp, outcome))
            if outcome in ("held", "gone"):
                break
            odds[grasp] *= self.slip
            if outcome == "blocked" or tries.count((grasp, "missed")) >= enough:
                del odds[grasp]
        outcomes = {outcome for _, outcome in tries}
        if "gone" in outcomes or ("missed" in outcomes and _is_disturbed(robot, case)):
            return Finding(None, tuple(tries), disturbed=True)
        if "held" in outcomes:
            return Finding(tries[-1][0], tuple(tries))
        return Finding(None if "blocked" in outcomes else IGNORE, tuple(tries))

    def remember(self, record: Record) -> None:
        taught, decision = record.taught, record.decision
        if decision == IGNORE and taught is None:
            self._ignores_unchecked += not record.tries
        elif decision == IGNORE:
            self._ignores_unchecked = 0
            self._ignores_upheld = self._ignores_upheld + 1 if taught == IGNORE else 0
        if taught is not None:
            self._found[taught] += 1
            self._right_grasp.update(outcome for grasp, outcome in record.tries if grasp == taught)
            self._right_grasp[record.grasp] += 1
            if decision not in (None, IGNORE):
                self._decided[decision == taught] += 1

    def _odds(
        self, grasps: list[str], learner: Learner, case: Case, decision: str | None
    ) -> dict[str, float]:
        """The decision is as likely as past ones were right. The rest share what is left."""
        ranked = learner.ranked(case) if isinstance(learner, TrialLearner) else []
        ranked = [*ranked, *sorted(grasps, key=lambda grasp: -self._found[grasp])]
        others = [label for label in dict.fromkeys(ranked) if label in grasps and label != decision]
        odds = {grasp: (1 - _FALL_BY_RANK) * _FALL_BY_RANK**i for i, grasp in enumerate(others)}
        if decision in grasps:
            return {decision: max(1, (self._decided[True] + 1) / (self._decided[False] + 1))} | odds
        return odds


def _attempt(robot: Robot, grasp: str) -> str:
    try:
        return robot.try_grasp(grasp)
    except ObjectGoneError:
        return "gone"


def _is_disturbed(robot: Robot, case: Case) -> bool:
    """Take the first reading again. Noise seldom changes it twice, so a change is checked once."""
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
    return math.dist(old, new) > _MOST_CHANGE * max(math.hypot(*old), math.hypot(*new))
