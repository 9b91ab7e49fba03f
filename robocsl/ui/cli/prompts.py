"""Asks the operator for object positions and labels. Prompts go to standard error."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from robocsl.config.feed import FeedLine, Position
from robocsl.decide.labels import match_label
from robocsl.errors import InputError, describe_unknown
from robocsl.io.documents import validate
from robocsl.mission.supervision.labels import may_name_a_class
from robocsl.mission.supervision.supervisors import Proposal
from robocsl.ui.cli.streams import ask

_SKIP = "-"
_YES, _NO, _DONE = ("y", "yes"), ("n", "no"), ("done", "q", "quit")
_QUANTITY = re.compile(r"[-+]?[\d.]\S*(?:\s+[^-+\d.\s]\S*)?|\S+")
"""Matches a number and its unit, if it has one, or else any one word."""


def operator_positions() -> Iterator[dict[str, Any]]:
    """Yield typed positions, asking for each one only when the robot is ready for it."""
    _say("Give each object's position from the base's centre: x forward, y left, heading.")
    _say("For example `1.2 0` or `120 cm, -30 cm, 90 deg`. Type `done` to finish.")
    while (answer := ask("Next object at: ")) is not None:
        if answer.lower() in _DONE:
            return
        try:
            yield parse_position(answer).model_dump()
        except InputError as error:
            _say(str(error))


def shown_objects() -> Iterator[dict[str, Any]]:
    """Yield once for each object that the operator sets down ahead of the robot."""
    _say("Set one thing at a time on the floor, about half a metre ahead of the robot.")
    while (answer := ask("Press Enter when it is there, or type `done`: ")) is not None:
        if answer.lower() in _DONE:
            return
        yield {}


def ask_kind(proposal: Proposal) -> str | None:
    """Ask what an object is. Any new name makes a new kind."""
    guess, known = proposal.label, proposal.case.task.labels
    question = f"Is this {guess}? [yes] " if guess else "What is this? "
    while (answer := _ask_or_fail(question)) != _SKIP:
        if kind := match_label(answer, known):
            return kind
        if guess and answer.lower() in ("", *_YES):
            return guess
        if may_name_a_class(answer) and answer.lower() not in (*_YES, *_NO):
            return answer
        guess, question = None, f"Give its name, or `{_SKIP}` for none: "
    return None


def ask_destination(kind: str) -> str | None:
    while (answer := _ask_or_fail(f"Which bin does {kind} go in, or `leave`? ")) != _SKIP:
        if may_name_a_class(answer):
            return answer
    return None


class OperatorTeacher:
    """A teacher that asks the operator to confirm or correct each decision."""

    def __init__(self) -> None:
        self._labels: list[str] = []

    def __call__(self, proposal: Proposal) -> str | None:
        decision, is_first = proposal.label, not self._labels
        self._labels = list(dict.fromkeys([*self._labels, *proposal.case.task.labels]))
        if is_first:
            self._print_help()
        if failed := proposal.record.failed:
            _say(f"These grasps missed: {', '.join(failed)}.")
        question = f"{decision}? [yes] " if decision else "which class? "
        question = f"{proposal.record.kind or 'This object'}: {question}"
        while (answer := _ask_or_fail(question)) != _SKIP:
            if answer.lower() in _NO and not match_label(answer, self._labels):
                decision, question = None, "Which class, then? "
            elif label := self._parse_label(answer, decision):
                return label
        return None

    def _parse_label(self, answer: str, decision: str | None) -> str | None:
        """Return the label that an answer means, or None if the question must be asked again."""
        if label := match_label(answer, self._labels):
            return label
        if decision and answer.lower() in ("", *_YES):
            return decision
        if answer.isdecimal() and answer in (numbers := self._by_number()):
            return numbers[answer]
        if answer.isdecimal() or answer.lower() in _YES or not may_name_a_class(answer):
            self._print_help()
            return None
        _say(describe_unknown("class", answer, self._labels))
        if _ask_or_fail(f"Add {answer!r} as a new class, with no grasp? [no] ").lower() not in _YES:
            return None
        self._labels.append(answer)
        return answer

    def _by_number(self) -> dict[str, str]:
        return {str(number): label for number, label in enumerate(self._labels, 1)}

    def _print_help(self) -> None:
        _say("Classes: " + ", ".join(f"{n} {label}" for n, label in self._by_number().items()))
        _say(f"Answer with a name, a number or a new name. `{_SKIP}` gives no label.")


def parse_position(typed: str) -> Position:
    if typed.startswith("{"):
        return FeedLine(typed, "the position").position()
    if re.search(r"\d,\d", typed) and re.search(r"[\s;]", typed):
        raise InputError("Write decimals with a point, and put a space after each comma.")
    parts = _QUANTITY.findall(re.sub("[,;]", " ", typed))
    if len(parts) not in (2, 3):
        raise InputError("Give x and y, and the heading if it is not 0; or `done`.")
    return validate(dict(zip(("x", "y", "heading"), parts, strict=False)), Position, "the position")


def _ask_or_fail(prompt: str) -> str:
    answer = ask(prompt)
    if answer is None:
        raise InputError(
            "the input ended before the operator answered; run in a terminal, or give "
            "--teacher FEED or --supervise none"
        )
    return answer


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
