"""Locators that take each object's position or label from a feed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from robocsl.config.feed import FeedLine, Position
from robocsl.errors import InputError
from robocsl.mission.supervision.labels import LabelReader
from robocsl.perception.sightings import Locator, Sighting
from robocsl.robot.kinematics.frames import Circle, Pose

Lines = Callable[[], FeedLine | None]
"""Gives the next line, or None at the end."""


@dataclass(frozen=True)
class LineLabels:
    """Reads a line's label and kind, so that a bad one is refused before anything moves."""

    reader: LabelReader
    is_required: Callable[[], bool]

    def of(self, line: FeedLine) -> tuple[str | None, str | None]:
        naming = line.naming()
        if naming.label is None and self.is_required():
            raise InputError(
                f"{line.origin}: label: this key is missing; add it, choose another teacher, or "
                "let the robot work with no supervision"
            )
        return naming.label and self.reader.read(naming.label, line.origin), naming.kind


@dataclass(frozen=True)
class FeedLocator:
    """Without `labels`, only each line's position is read."""

    lines: Lines
    labels: LineLabels | None = None

    def locate(self) -> Sighting | None:
        if (line := self.lines()) is None:
            return None
        sighting = sighting_at(line.position())
        label, kind = self.labels.of(line) if self.labels else (None, None)
        return replace(sighting, label=label, kind=kind)


@dataclass(frozen=True)
class LabellingLocator:
    """Pairs another locator's objects with a feed of labels, one line each."""

    locator: Locator
    lines: Lines
    labels: LineLabels

    def locate(self) -> Sighting | None:
        if (line := self.lines()) is None:
            return None
        label, kind = self.labels.of(line)
        sighting = self.locator.locate()
        return sighting and replace(sighting, label=label, kind=kind or sighting.kind)


def sighting_at(position: Position) -> Sighting:
    obstacles = tuple(Circle(post.x, post.y, post.radius) for post in position.obstacles)
    return Sighting(
        Pose(position.x, position.y, position.heading),
        obstacles,
        is_in_room_frame=position.frame == "room",
    )
