"""The parts of `robocsl run`: who locates, who teaches, where lessons go, and what is printed."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

from robocsl.cli.operator import OperatorLocator, OperatorTeacher
from robocsl.cli.shared import print_json, progress
from robocsl.control.feeds import FeedLocator, FeedTeacher, NoTeacher
from robocsl.control.queueing import Shift
from robocsl.control.results import Screen, describe, summarise, summarise_queue
from robocsl.control.trial import Trial
from robocsl.core.errors import InputError
from robocsl.files.feed import Feed
from robocsl.files.records import Record
from robocsl.files.settings import Settings
from robocsl.robot.robot import Robot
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
            from robocsl.robot.search import SonarSearch

            return _Searched(world, SonarSearch(robot)) if world else SonarSearch(robot)
        return world or OperatorLocator()


class _Searched:
    """The simulator sets an object out, and the robot has to find it."""

    def __init__(self, world: World, search: Locator) -> None:
        self._world, self._search = world, search

    def locate(self) -> Sighting | None:
        self._world.locate()
        return self._search.locate()


def state_folder(settings: Settings) -> Path:
    print(f"Lessons are kept in {settings.state_folder}", file=sys.stderr)
    return settings.state_folder


def work(shift: Shift, objects: int | None, *, as_json: bool, may_prompt: bool) -> None:
    """However the run ends, what was done is printed."""
    controller = shift.controller
    screen = Screen(controller.robot.scene, list(controller.task.by_name))
    records: list[Record] = []
    has_bar = as_json and not may_prompt  # a bar would draw over a prompt
    try:
        with progress("Sorting", objects) if has_bar else nullcontext(lambda _: None) as step:
            while len(records) != objects and (record := shift.handle_next()):
                records.append(record)
                step(record.kind or "")
                if not has_bar:
                    heading = f"{screen.heading()}\n" * (len(records) == 1)
                    lines = heading + screen.lines(controller.objects_met, record)
                    print(lines, file=sys.stderr if as_json else sys.stdout, flush=True)
    except BrokenPipeError:
        raise
    except BaseException as error:
        _report(shift, records, as_json, str(error) or "interrupted")
        raise
    _report(shift, records, as_json, None)


def _report(shift: Shift, records: list[Record], as_json: bool, stopped: str | None) -> None:
    summary = summarise(records, shift.controller.examples_seen) | summarise_queue(shift)
    if as_json:
        print_json(
            {
                "objects": [describe(record) for record in records if not record.skipped],
                "skipped": [describe(record) for record in records if record.skipped],
                "summary": summary,
                "stopped": stopped,
            }
        )
    else:
        print(f"\n{Screen.summary(summary)}")
    sys.stdout.flush()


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
