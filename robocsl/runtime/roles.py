"""Chooses the locator and the supervisor of a run, from its options."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from robocsl.config.feed import Feed, FeedLine
from robocsl.errors import InputError, describe_unknown, require_count, require_non_negative
from robocsl.mission.channel import Channel
from robocsl.mission.context import Context
from robocsl.mission.owner import Owner
from robocsl.mission.scene.locators import FeedLocator, LabellingLocator, LineLabels, Lines
from robocsl.mission.scene.room import RoomWork
from robocsl.mission.supervision.labels import LabelReader
from robocsl.mission.supervision.supervisors import Proposal, Teacher
from robocsl.perception.sightings import Locator, Sighting
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.room import Room
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.skills.scene.search import SonarSearch

Supervision = Literal["all", "doubts", "none"]
SEARCH: Literal["search"] = "search"
TRIAL: Literal["trial"] = "trial"

_SEARCH_INTERVAL = 30.0
"""Seconds of rest after a search that found nothing."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    supervise: str = "all"
    teach: int = 0
    """This many objects are first handled under `all`."""
    locator: Feed | Iterable[Mapping[str, Any]] | Literal["search"] | None = None
    """By default the simulator or, on a real robot, the search."""
    teacher: Feed | Teacher | Literal["trial"] | None = None
    """By default, the label that the locator gives."""
    fallback_teacher: Teacher | None = None
    """Consulted when the locator gives no label."""
    heeds_labels: bool = True
    """Whether the labels in the locator's feed are read at all."""
    wait: bool = False
    """Whether to wait for more objects when there are none."""
    arrival_rate: float = 0.0
    minutes: float | None = None
    """No object is begun after this much of the robot's time."""
    ask_destination: Callable[[str], str | None] | None = None
    """Asks where a new kind goes."""
    owner: Owner | None = None
    """For a robot that works by sight, this takes the place of the locator and the teacher."""
    part: tuple[tuple[float, float], ...] | None = None
    """A polygon on the home's map. Only the floor inside it is tidied."""

    def __post_init__(self) -> None:
        require_count("teach", self.teach)
        require_non_negative("minutes", self.minutes or 0)
        if self.supervise not in (choices := get_args(Supervision)):
            raise InputError(describe_unknown("supervision", self.supervise, choices))

    def seconds_left(self, spent: float) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes - spent

    def lesson(self, proposal: Proposal) -> str | None:
        """The teacher's label. The fallback is asked only of an object that nobody else knows."""
        if callable(self.teacher):
            return self.teacher(proposal)
        is_known = proposal.record.label or self.fallback_teacher is None
        return proposal.lesson if is_known else self.fallback_teacher(proposal)  # type: ignore[misc]

    def note_rest(self) -> None:
        if isinstance(self.locator, Feed):
            self.locator.note_rest()

    def supervision_after(self, objects: int) -> str:
        return "all" if objects < self.teach else self.supervise


class Roles:
    """Builds a run's locator. The constructor checks the options, and reads no feed.

    `met` says how many objects the run has dealt with.
    """

    def __init__(
        self,
        options: RunOptions,
        context: Context,
        world: Bench | Room | None,
        met: Callable[[], int],
    ) -> None:
        self._options, self._channel, self._world, self._met = options, context.channel, world, met
        self._labels = LineLabels(LabelReader(context.training.task.labels), self._needs_label)
        has_labels = world or options.teacher or options.fallback_teacher
        is_consulted = options.teach or options.supervise != "none"
        if is_consulted and not has_labels and options.locator in (None, SEARCH):
            raise InputError('nobody can give labels; give a teacher, or supervise="none"')

    def in_room(self, work: RoomWork) -> RoomWork:
        world, given = self._world, self._options.locator
        if given is not None and given != SEARCH:
            work.follow(self._feed_locator(given))
        work.locator = self._labelled(
            _LabelledByRoom(world, work) if isinstance(world, Room) else work
        )
        return work

    def for_one_object(self, robot: Manipulator) -> Locator:
        world, given = self._world, self._options.locator
        assert not isinstance(world, Room)
        locator: Locator
        if given is not None and given != SEARCH:
            locator = self._feed_locator(given)
            locator = locator if world is None else _SimulatedFeed(world, locator)
        elif world is not None:
            locator = world if given is None else _SimulatedSearch(world, SonarSearch(robot))
        elif self._options.wait:
            locator = _RepeatedSearch(SonarSearch(robot), self._channel)
        else:
            locator = SonarSearch(robot)
        return self._labelled(locator)

    def _needs_label(self) -> bool:
        options = self._options
        if options.teacher is None:
            is_only_source = self._world is None and options.fallback_teacher is None
        else:
            is_only_source = isinstance(options.teacher, Feed)
        return is_only_source and options.supervision_after(self._met()) == "all"

    def _feed_locator(self, given: Feed | Iterable[Any]) -> Locator:
        options = self._options
        if isinstance(given, Feed):
            lines = self._awaited(self._attached(given).advance_to_fresh)
        else:
            lines = self._awaited(lines_of(given))
        is_taught_apart = isinstance(options.teacher, Feed) and options.teacher is not given
        has_labels = options.heeds_labels and not is_taught_apart
        return FeedLocator(lines, self._labels if has_labels else None)

    def _labelled(self, locator: Locator) -> Locator:
        feed = self._options.teacher
        if not isinstance(feed, Feed) or feed is self._options.locator:
            return locator
        return LabellingLocator(locator, self._awaited(self._attached(feed).advance), self._labels)

    def _attached(self, feed: Feed) -> Feed:
        feed.idle = self._channel.checkpoint
        feed.follow = self._options.wait and not feed.is_standard_input  # that cannot be reopened
        return feed

    def _awaited(self, lines: Lines) -> Lines:
        def next_line() -> FeedLine | None:
            with self._channel.showing("waiting"):
                return lines()

        return next_line


@dataclass(frozen=True)
class _LabelledByRoom:
    """The simulator says what each object really is, for teaching and for scoring."""

    world: Room
    locator: Locator

    def locate(self) -> Sighting | None:
        found = self.locator.locate()
        if found is None or (thing := self.world.object_at(found.target)) is None:
            return found
        return replace(found, label=found.label or thing.spec.label, kind=found.kind or thing.kind)


@dataclass(frozen=True)
class _RepeatedSearch:
    search: Locator
    channel: Channel

    def locate(self) -> Sighting | None:
        while (sighting := self.search.locate()) is None and not self.channel.is_recalled:
            self.channel.wait(_SEARCH_INTERVAL)
        return sighting


@dataclass(frozen=True)
class _SimulatedSearch:
    """The simulator sets an object out, and the robot has to find it."""

    world: Bench
    search: Locator

    def locate(self) -> Sighting | None:
        truth, found = self.world.locate(), self.search.locate()
        return found and replace(found, label=truth.label, kind=truth.kind)


@dataclass(frozen=True)
class _SimulatedFeed:
    """The simulator sets each object out where the feed says that it is."""

    world: Bench
    feed: Locator

    def locate(self) -> Sighting | None:
        if (told := self.feed.locate()) is None:
            return None
        truth = self.world.locate(told)
        return replace(told, label=told.label or truth.label, kind=told.kind or truth.kind)


def lines_of(items: Iterable[Mapping[str, Any]]) -> Callable[[], FeedLine | None]:
    """Each dictionary goes through JSON, so that it is read exactly as a feed's line is."""
    numbered = enumerate(items, 1)

    def next_line() -> FeedLine | None:
        for number, item in numbered:
            return FeedLine(json.dumps(item, default=_plain), f"the locator's item {number}")
        return None

    return next_line


def _plain(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else repr(value)
