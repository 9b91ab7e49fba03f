"""A feed as locator, as teacher, or as both."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from robocsl.core.errors import InputError, describe_unknown
from robocsl.files.feed import Feed, Position
from robocsl.files.scene import ASK
from robocsl.robot.geometry import Circle, Pose
from robocsl.robot.surroundings import Locator, Sighting, Teacher, Verdict

_LOG = logging.getLogger(__name__)


class FeedLocator:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def locate(self) -> Sighting | None:
        line = self._feed.advance()
        return sighting_at(line.position()) if line else None


class FeedTeacher:
    """Also the locator, around the real one: a label is read and checked before anything moves.

    With `shares_line`, that locator reads the same feed. Where a line has no label, `fallback`
    is asked; without one, the line is refused.
    """

    def __init__(
        self,
        feed: Feed,
        labels: Sequence[str],
        locator: Locator,
        *,
        shares_line: bool,
        fallback: Teacher | None = None,
    ) -> None:
        self._feed, self._labels, self._locator = feed, labels, locator
        self._shares_line, self._fallback = shares_line, fallback
        self._new_classes: list[str] = []
        self._verdict = Verdict(None)

    def locate(self) -> Sighting | None:
        if not self._shares_line and self._feed.advance() is None:
            return None
        sighting = self._locator.locate()
        if line := self._feed.latest:
            naming = line.naming()
            if naming.label is None and self._fallback is None:
                raise InputError(
                    f"{line.origin}: label: this key is missing; add it, or choose another teacher"
                )
            label = naming.label and self._known(naming.label, line.origin)
            self._verdict = Verdict(label, naming.kind)
        return sighting

    def judge(self, decision: str | None) -> Verdict:
        if self._verdict.label is None and self._fallback is not None:
            return replace(self._fallback.judge(decision), kind=self._verdict.kind)
        return self._verdict

    def _known(self, given: str, origin: str) -> str:
        """A name that is nearly a grasp's is a slip. Any other is a new class."""
        if label := spelt_as_known(given, [*self._labels, *self._new_classes]):
            return label
        if not may_name_a_class(given) or get_close_matches(given, self._labels, cutoff=0.8):
            raise InputError(f"{origin}: {describe_unknown('label', given, self._labels)}")
        _LOG.warning("Warning: %s: the scene has no grasp for %r, so it is left", origin, given)
        self._new_classes.append(given)
        return given


class NoTeacher:
    def judge(self, decision: str | None) -> Verdict:
        return Verdict(None)


def sighting_at(position: Position) -> Sighting:
    obstacles = tuple(Circle(post.x, post.y, post.radius) for post in position.obstacles)
    return Sighting(Pose(position.x, position.y, position.heading), obstacles)


def spelt_as_known(given: str, labels: Sequence[str]) -> str | None:
    """The label that this is, whatever its case, padding and hyphens.

    >>> spelt_as_known(" Top Grip", ["top-grip", "ignore"])
    'top-grip'
    """
    if given in labels:
        return given
    return next((label for label in labels if _plain(label) == _plain(given)), None)


def may_name_a_class(name: str) -> bool:
    return name.isprintable() and _plain(name) not in ("", ASK)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("-", " ").replace("_", " ").split())
