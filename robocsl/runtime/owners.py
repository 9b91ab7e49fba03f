"""Chooses who plays the owner in a run by sight: the simulator, an emulator, a feed, or nobody."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from robocsl.config.feed import Feed, FeedLine
from robocsl.errors import InputError
from robocsl.mission.channel import Channel
from robocsl.mission.owner import Absent, FeedOwner, Known, Owner
from robocsl.robot.cameras.emulated import EmulatorLink
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.roles import TRIAL, RunOptions, lines_of

if TYPE_CHECKING:
    from robocsl.sim.home.emulator import HomeEmulator

Lines = Callable[[], FeedLine | None]


def owner_for(
    options: RunOptions,
    channel: Channel,
    emulator: "HomeEmulator | None",
    link: EmulatorLink | None,
) -> Owner:
    if options.teacher == TRIAL:
        raise InputError("a trial grasp cannot tell an object's kind; give another teacher")
    if options.arrival_rate:
        raise InputError("--arrival-rate is for a scene; a robot that works by sight finds its own")
    lines = _lines(options, channel)
    if emulator is not None:
        return _Simulated(emulator, lines)
    has_teacher = lines or options.teacher or options.fallback_teacher
    if not has_teacher and (options.teach or options.supervise != "none"):
        raise InputError('nobody can give labels; give a teacher, or supervise="none"')
    if lines is None:
        return Absent() if link is None else _Emulated(link)
    return FeedOwner(lines) if link is None else _EmulatedFeed(link, lines)


def _lines(options: RunOptions, channel: Channel) -> Lines | None:
    """One line announces each object. A teacher's feed says more than a locator's."""
    for feed in (options.teacher, options.locator):
        if isinstance(feed, Feed):
            feed.idle, feed.follow = channel.checkpoint, options.wait and not feed.is_standard_input
            return feed.advance
    given = options.locator
    return None if given is None or isinstance(given, str | Feed) else lines_of(given)


class _EmulatedFeed(FeedOwner):
    """Reading a line makes an emulator set the object down, ahead of the robot as it then stands.

    So no line is read before its time. Meanwhile no servo answers, so the robot waits.
    """

    def __init__(self, link: EmulatorLink, lines: Lines) -> None:
        super().__init__(lines)
        self._link = link
        self._shows = bool(link.ask("ready")[0].get("shows_objects"))

    def shows_objects(self) -> bool:
        return self._shows or super().shows_objects()

    def show_next(self) -> bool:
        is_shown = super().show_next()
        self._link.ask("ready")
        return is_shown


class _Emulated(Absent):
    """With no feed, an emulator's owner sets objects down but says nothing."""

    def __init__(self, link: EmulatorLink) -> None:
        self._link = link
        self._shows = bool(link.ask("ready")[0].get("shows_objects"))

    def shows_objects(self) -> bool:
        return self._shows

    def show_next(self) -> bool:
        return bool(self._link.ask("next")[0])


class _Simulated:
    """`lines`, if any, say where to set each object down."""

    def __init__(self, emulator: "HomeEmulator", lines: Lines | None) -> None:
        self._emulator, self._lines = emulator, lines

    def shows_objects(self) -> bool:
        return self._emulator.world.spec.one_at_a_time

    def show_next(self) -> bool:
        line = self._lines and self._lines()
        if self._lines is None or line is not None:
            self._emulator.catch_up().set_down(
                Pose(line.position().x, line.position().y) if line else None
            )
        return self._lines is None or line is not None

    def identify(self, from_base: Pose, from_start: Pose) -> Known:
        answer = self._emulator.catch_up().identify(from_base)
        if answer is None:
            return Known()
        return Known(answer.kind, answer.goes_in and answer.kind, answer.goes_in, answer.tag)

    def note_claim(self, bin: str) -> None:
        self._emulator.catch_up().note_claim(bin)
