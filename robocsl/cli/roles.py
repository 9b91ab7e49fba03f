"""Who locates the objects of a run, and who teaches their labels."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from robocsl.cli.operator import OperatorLocator, OperatorTeacher
from robocsl.control.feeds import FeedLocator, FeedTeacher, NoTeacher
from robocsl.control.trial import Trial
from robocsl.core.errors import InputError
from robocsl.files.feed import Feed
from robocsl.robot.robot import Robot
from robocsl.robot.search import SonarSearch
from robocsl.robot.surroundings import Locator, Sighting, Teacher
from robocsl.sim.world import World

OPERATOR, SEARCH, TRIAL = "operator", "search", "trial"


class Roles:
    """The choices of --locator and --teacher. Making one checks them, and reads nothing."""

    def __init__(
        self, locator: str | None, teacher: str | None, stack: ExitStack, *, simulated: bool
    ) -> None:
        if simulated and locator not in (None, SEARCH):
            raise InputError(
                "the simulator sets out its own objects; give --port (`robocsl emulate` serves "
                "one), or leave out --locator"
            )
        self._locator = locator if simulated else locator or OPERATOR
        self._teacher = teacher
        self._positions = _feed("--locator", locator, (OPERATOR, SEARCH), stack)
        self._labels = _feed("--teacher", teacher, (OPERATOR, TRIAL), stack)
        if self._positions and self._labels and self._labels.path.samefile(self._positions.path):
            self._labels = self._positions
        self._has_stdin_feed = any(_is_stdin(feed) for feed in (self._positions, self._labels))
        if self._has_stdin_feed and OPERATOR in (self._locator, teacher):
            raise InputError(
                "the feed and the operator cannot share standard input; use a named pipe (mkfifo)"
            )
        self.may_prompt = OPERATOR in (self._locator, teacher) or not (simulated or teacher)

    def cast(
        self, robot: Robot, world: World | None, learned: Sequence[str]
    ) -> tuple[Locator, Teacher | Trial]:
        """`learned` has the classes of earlier runs, some of which the scene may lack."""
        locator = self._make_locator(robot, world)
        labels = list(dict.fromkeys([*robot.scene.labels, *learned]))
        operator = OperatorTeacher(labels, world)
        if self._labels:
            shared = self._labels is self._positions
            told = FeedTeacher(self._labels, labels, locator, shares_line=shared)
            return told, told
        if self._positions and self._teacher != OPERATOR:
            asks = self._teacher is None and not self._has_stdin_feed
            fallback = NoTeacher() if self._teacher == TRIAL else operator if asks else None
            told = FeedTeacher(
                self._positions, labels, locator, shares_line=True, fallback=fallback
            )
            return told, Trial(told) if self._teacher == TRIAL else told
        if self._teacher == TRIAL:
            return locator, Trial(world)
        return locator, world if world and self._teacher is None else operator

    def _make_locator(self, robot: Robot, world: World | None) -> Locator:
        if self._positions:
            return FeedLocator(self._positions)
        if self._locator == SEARCH:
            return _Searched(world, SonarSearch(robot)) if world else SonarSearch(robot)
        return world or OperatorLocator()


class _Searched:
    """The simulator sets an object out, and the robot has to find it."""

    def __init__(self, world: World, search: Locator) -> None:
        self._world, self._search = world, search

    def locate(self) -> Sighting | None:
        self._world.locate()
        return self._search.locate()


def _feed(option: str, given: str | None, words: tuple[str, str], stack: ExitStack) -> Feed | None:
    if given is None or given in words:
        return None
    try:
        return stack.enter_context(closing(Feed(Path("/dev/stdin" if given == "-" else given))))
    except InputError as error:
        raise InputError(f"{option} takes {', '.join(words)} or a feed: {error}") from None


def _is_stdin(feed: Feed | None) -> bool:
    try:
        return feed is not None and os.path.samestat(feed.path.stat(), os.fstat(0))
    except OSError:
        return False
