"""Chooses the locator and the supervisor of a run, from its options."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from robocsl.config.feed import Feed, FeedLine
from robocsl.control.controller import Controller
from robocsl.control.locators import FeedLocator, LabellingLocator, LineLabels, Lines
from robocsl.errors import InputError, describe_unknown, require_count, require_non_negative
from robocsl.mission.channel import Channel
from robocsl.mission.owner import Owner
from robocsl.mission.supervision.labels import LabelReader
from robocsl.mission.supervision.supervisors import (
    AskTeacher,
    Proposal,
    Supervisor,
    Teacher,
    supervisor_for,
)
from robocsl.mission.supervision.trial import Trial
from robocsl.perception.sightings import Locator, Sighting
from robocsl.sim.scene.bench import World
from robocsl.sim.scene.room import Room
from robocsl.skills.scene.search import SonarSearch
from robocsl.storage.records import Record

if TYPE_CHECKING:
    from robocsl.control.room.locator import RoomLocator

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

    def is_late(self, seconds: float) -> bool:
        return self.minutes is not None and seconds >= 60 * self.minutes

    def supervision_after(self, objects: int) -> str:
        return "all" if objects < self.teach else self.supervise


class Roles:
    """A run's locator and supervisor. The constructor checks the options, and reads no feed."""

    def __init__(
        self,
        options: RunOptions,
        controller: Controller,
        world: World | Room | None,
        room: "RoomLocator | None" = None,
    ) -> None:
        self._room = room
        self._options, self._controller, self._world = options, controller, world
        self._met = 0
        self._labels = LineLabels(LabelReader(controller.training.task.labels), self._needs_label)
        self.locator = self._labelled(self._locator())
        has_labels = world or options.teacher or options.fallback_teacher
        is_consulted = options.teach or options.supervise != "none"
        if is_consulted and not has_labels and options.locator in (None, SEARCH):
            raise InputError('nobody can give labels; give a teacher, or supervise="none"')

    @property
    def supervisor(self) -> Supervisor:
        """The supervisor of the next object."""
        teacher = self._options.teacher
        asked = Trial(self._controller.robot) if teacher == TRIAL else AskTeacher(self._teach)
        return supervisor_for(self._supervision, asked)

    def finish_object(self, record: Record | None) -> None:
        if self._room is not None and record is not None:
            self._room.note(record)
        self._met += 1
        if isinstance(self._options.locator, Feed):
            self._options.locator.note_rest()

    @property
    def _supervision(self) -> str:
        return self._options.supervision_after(self._met)

    def _teach(self, proposal: Proposal) -> str | None:
        teacher, fallback = self._options.teacher, self._options.fallback_teacher
        if callable(teacher):
            return teacher(proposal)
        return proposal.record.label or (fallback(proposal) if fallback else None)

    def _needs_label(self) -> bool:
        options = self._options
        if options.teacher is None:
            is_only_source = self._world is None and options.fallback_teacher is None
        else:
            is_only_source = isinstance(options.teacher, Feed)
        return is_only_source and self._supervision == "all"

    def _locator(self) -> Locator:
        options, world, given = self._options, self._world, self._options.locator
        if (room := self._room) is not None:
            room.feed = None if given is None or given == SEARCH else self._feed_locator(given)
            found = _LabelledByRoom(world, room) if isinstance(world, Room) else room
            return _RepeatedSearch(found, self._controller.channel) if options.wait else found
        assert not isinstance(world, Room)
        if given is None and world is not None:
            return world
        if given is None or given == SEARCH:
            search = SonarSearch(self._controller.robot)
            if world is not None:
                return _SimulatedSearch(world, search)
            return _RepeatedSearch(search, self._controller.channel) if options.wait else search
        feed = self._feed_locator(given)
        return feed if world is None else _SimulatedFeed(world, feed)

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
        feed.idle = self._controller.channel.checkpoint
        feed.follow = self._options.wait and not feed.is_standard_input  # that cannot be reopened
        return feed

    def _awaited(self, lines: Lines) -> Lines:
        def next_line() -> FeedLine | None:
            with self._controller.channel.showing("waiting"):
                return lines()

        return next_line


def room_locator(
    controller: Controller, state: Path | None, *, is_new_room: bool
) -> "RoomLocator | None":
    """Return the locator that keeps the map, if the robot is in a room."""
    robot = controller.robot
    if robot.scene.room is None:
        return None
    from robocsl.control.room.locator import RoomLocator
    from robocsl.control.room.store import RoomStore
    from robocsl.room.travel import RoomTravel

    assert isinstance(robot.travel, RoomTravel)
    store = RoomStore(state, robot.scene, robot.travel.navigator, is_new_room)
    return RoomLocator(
        robot, robot.travel, controller.journal, store, controller.channel.checkpoint
    )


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

    def locate(self) -> Sighting:
        while (sighting := self.search.locate()) is None:
            self.channel.wait(_SEARCH_INTERVAL)
        return sighting


@dataclass(frozen=True)
class _SimulatedSearch:
    """The simulator sets an object out, and the robot has to find it."""

    world: World
    search: Locator

    def locate(self) -> Sighting | None:
        truth, found = self.world.locate(), self.search.locate()
        return found and replace(found, label=truth.label, kind=truth.kind)


@dataclass(frozen=True)
class _SimulatedFeed:
    """The simulator sets each object out where the feed says that it is."""

    world: World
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
