"""What a state folder keeps of a home: its map in ROS's format, and the places marked on it."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field

from robocsl.config.ros_map import RosMap, read_map
from robocsl.io.documents import Schema, validate
from robocsl.io.versioned import load_json, save_json

MAP, SURVEY, RULES = "map.yaml", "home.json", "zones.json"
VERSION = 1

_Coordinate = Annotated[float, Field(ge=-1e4, le=1e4)]
Point = tuple[_Coordinate, _Coordinate]
Place = tuple[_Coordinate, _Coordinate, _Coordinate]
"""An x, a y and a heading, in the map's frame."""


class Survey(Schema):
    """What the latest run found. Only the robot writes it."""

    tags: dict[int, Place] = Field(default_factory=dict)
    path: tuple[Point, ...] = ()
    pose: Place = (0.0, 0.0, 0.0)
    position_sd: float | None = None
    """None if the robot may have moved since."""
    objects: dict[int, Point] = Field(default_factory=dict)
    """Where each was found, by its number in the journal."""


class Zones(Schema):
    """What the owner has said of the home. Only they write it."""

    no_go: tuple[Annotated[tuple[Point, ...], Field(min_length=3, max_length=100)], ...] = Field(
        (), max_length=100
    )
    has_no_drops: bool = False
    """Whether they have confirmed that the robot can reach no stairs."""


Stored = TypeVar("Stored", Survey, Zones)


def load_map(state: Path) -> RosMap | None:
    return read_map(state / MAP) if (state / MAP).exists() else None


def load_survey(state: Path) -> Survey:
    return _load(state / SURVEY, "home", Survey)


def save_survey(state: Path, survey: Survey) -> None:
    save_json(state / SURVEY, "home", VERSION, survey.model_dump(mode="json"))


def load_zones(state: Path) -> Zones:
    return _load(state / RULES, "zones", Zones)


def save_zones(state: Path, zones: Zones) -> None:
    save_json(state / RULES, "zones", VERSION, zones.model_dump(mode="json"))


def _load(path: Path, format: str, model: type[Stored]) -> Stored:
    if not path.exists():
        return model()
    return validate(load_json(path, format, VERSION), model, str(path))
