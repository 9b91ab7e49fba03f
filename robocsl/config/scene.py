"""The schema of a scene file: objects, obstacles, procedures, grasps, bins and costs."""

import math
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, model_validator

from robocsl.config.costs import (
    Amount,
    DeadlineSpec,
    ErrorCostSpec,
    ErrorMatrix,
    PowerSpec,
    TimeCostSpec,
)
from robocsl.config.presets import Document, find, read_layers
from robocsl.config.robot import RobotSpec
from robocsl.config.units import Angle, Length, Mass, Offset, Seconds
from robocsl.errors import describe_unknown, error_context
from robocsl.io.documents import Schema, validate

IGNORE = "ignore"
ASK = "ask"
DEFAULT_BIN = "bin"
MAX_DISTANCES = 12
MAX_ORIENTATIONS = 36

Q = TypeVar("Q", bound=float)
Size = Annotated[Length, Field(ge=0.002, le=1.0)]

_DIMENSIONS = {
    "cup": {"top", "bottom", "height"},
    "cylinder": {"diameter", "height"},
    "box": {"width", "depth", "height"},
}


class Varying(Schema, Generic[Q]):
    """A random quantity: one value, a list to choose from, or `{between: [low, high]}`."""

    one_of: tuple[Q, ...] = ()
    between: tuple[Q, Q] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return data
        return {"one_of": data if isinstance(data, list | tuple) else [data]}

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        if bool(self.one_of) == bool(self.between):
            raise ValueError("give one value, a list of values, or `between: [low, high]`")
        return self

    @property
    def typical(self) -> float:
        """The middle of the range, or the first of the values."""
        return sum(self.between) / 2 if self.between else self.one_of[0]

    def draw(self, rng: np.random.Generator) -> float:
        share = rng.random()
        if self.between is None:
            return self.one_of[int(share * len(self.one_of))]
        low, high = self.between
        return low + share * (high - low)


class Start(Schema):
    """Where the simulated robot stands, relative to each new object."""

    distance: Varying[Length]
    orientation: Varying[Angle]


class ObstacleSpec(Schema):
    """A round post, placed from the object's centre and heading."""

    distance: Varying[Length]
    orientation: Varying[Angle]
    radius: Varying[Length]
    chance: float = Field(1.0, ge=0, le=1)


def _checked_colour(name: str) -> str:
    from PIL.ImageColor import colormap

    if (colour := name.lower().replace(" ", "")) not in colormap:
        raise ValueError(describe_unknown("CSS colour", name, colormap))
    return colour


class ObjectSpec(Schema):
    shape: Literal["cup", "cylinder", "box"]
    label: str
    height: Size
    top: Size | None = None
    bottom: Size | None = None
    diameter: Size | None = None
    width: Size | None = None
    depth: Size | None = None
    lying: bool = False
    mass: Annotated[Mass, Field(ge=0.001, le=20)] = 0.06
    colour: Annotated[str, AfterValidator(_checked_colour)] = "white"

    @model_validator(mode="after")
    def _has_its_dimensions(self) -> Self:
        given = {key for key in set().union(*_DIMENSIONS.values()) if getattr(self, key)}
        if given != _DIMENSIONS[self.shape]:
            wanted = ", ".join(sorted(_DIMENSIONS[self.shape]))
            raise ValueError(f"a {self.shape} takes exactly these dimensions: {wanted}")
        return self


class GraspSpec(Schema):
    approach: Literal["front", "above"]
    height: Length
    """Of the fingertips when they close."""
    beyond: Offset = 0.0
    """How far past the object's centre the fingertips close; negative is short of it."""
    near_side: Length | None = None
    """From the object's centre to the side that the sonar hears. If given, the range is corrected
    too.
    """
    tilt: Angle = 0.0
    """How far the hand points below level, from the front."""
    opening: Length | None = None
    """By default, as wide as the gripper goes."""
    roll: Angle = 0.0
    clearance: Length
    """The length of the straight approach."""
    lift: Length
    distance: Length
    orientations: tuple[Angle, ...] = Field((), max_length=MAX_ORIENTATIONS)
    """The sides from which the grasp works. By default, those of the viewpoints."""


class Bin(Schema):
    """Placed in the room or, without one, from the base's start: x ahead, y to the left."""

    x: Offset
    y: Offset
    radius: Length
    height: Length


class SortingBin(Bin):
    labels: tuple[str, ...] = Field(min_length=1)
    """The grasps whose objects go into it."""


class RoomPose(Schema):
    x: Offset
    y: Offset
    heading: Angle = 0.0


class RoomObject(RoomPose):
    kind: str


class RoomTable(RoomPose):
    """Its sides are measured between the legs. Its top is above the robot."""

    length: Length
    width: Length


class RoomSpec(Schema):
    """A rectangle with walls, from the origin to x = `length` and y = `width`."""

    length: Length = Field(le=12)
    width: Length = Field(le=12)
    start: RoomPose
    objects: Annotated[int, Field(ge=0, le=100)] | tuple[RoomObject, ...] = 0
    """For the simulator only: how many objects to scatter, or where each one stands."""
    tables: tuple[RoomTable, ...] = Field((), max_length=20)
    """For the simulator only."""
    spacing: Length = 0.45
    """The least distance from a scattered object's centre to another's, a wall or a bin."""

    def holds(self, x: float, y: float, radius: float = 0.0) -> bool:
        return min(x, y, self.length - x, self.width - y) >= radius - 1e-9


class ProcedureTerms(Schema):
    """What a scene may say about any procedure, beside the function's own parameters."""

    duration: Seconds | None = None
    """In place of the dry run's estimate."""
    price: Amount = 0.0
    background: bool = False
    """Whether its sensors are read while the sonar works from the same viewpoint."""
    anywhere: bool = False
    """Whether its features are the same from every place, so that it needs no viewpoint."""
    decimals: int = Field(3, ge=0, le=9)
    """Its numeric features are rounded to this many decimal places."""

    @model_validator(mode="after")
    def _is_free_in_the_background(self) -> Self:
        if self.background and self.price:
            raise ValueError("a `background` procedure starts unasked, so it can have no `price`")
        return self


class ProcedureSpec(Schema):
    """Every key but `function` is a parameter of the function, or one of `ProcedureTerms`."""

    model_config = ConfigDict(extra="allow")

    function: str

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        return data


class Viewpoints(Schema):
    distances: tuple[Length, ...] = Field(min_length=1, max_length=MAX_DISTANCES)
    orientations: tuple[Angle, ...] = Field(min_length=1, max_length=MAX_ORIENTATIONS)

    @model_validator(mode="after")
    def _has_no_repeats(self) -> Self:
        turns = [round(angle / math.tau, 5) % 1 for angle in self.orientations]
        for values in (turns, [round(distance, 4) for distance in self.distances]):
            if len(set(values)) < len(values):
                raise ValueError("a distance or an orientation is repeated; keep one")
        return self


class SceneCosts(Schema):
    """A short form of a problem file's `error_cost` and `time_cost`, with the cost of asking."""

    error: Amount = 1000.0
    errors: ErrorMatrix = Field(default_factory=dict)
    ask: Amount = 400.0
    second: Amount = 1.0
    deadline: Seconds | None = None
    late: Amount = 500.0

    @property
    def error_cost(self) -> ErrorCostSpec:
        return ErrorCostSpec(matrix=self.errors, default=self.error)

    @property
    def time_cost(self) -> TimeCostSpec:
        power = PowerSpec(scale=self.second, exponent=1)
        if self.deadline is None:
            return TimeCostSpec(power=power)
        deadline = DeadlineSpec(after=self.deadline, penalty=self.late)
        return TimeCostSpec(power=power, deadline=deadline)


class Scene(Schema):
    order: Literal["independent", "rounds"] = "independent"
    start: Start
    viewpoints: Viewpoints
    object_radius: Length
    """No object reaches farther than this from its centre."""
    search_range: Length = 1.5
    """The sonar search takes anything farther than this for a wall."""
    objects: dict[str, ObjectSpec] = Field(default_factory=dict, max_length=1000)
    """For the simulator only."""
    obstacles: tuple[ObstacleSpec, ...] = Field((), max_length=20)
    procedures: dict[str, ProcedureSpec] = Field(min_length=1, max_length=100)
    grasps: dict[str, GraspSpec] = Field(default_factory=dict)
    bin: Bin | None = None
    """The bin for every label that none of `bins` takes."""
    bins: dict[str, SortingBin] = Field(default_factory=dict, max_length=20)
    room: RoomSpec | None = None
    costs: SceneCosts = SceneCosts()

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.grasps, IGNORE)

    @property
    def all_bins(self) -> dict[str, Bin]:
        """By name. `bin` is left out if the named bins take everything."""
        named: dict[str, Bin] = dict(self.bins)
        is_used = not named or DEFAULT_BIN in map(self.bin_for, self.grasps)
        return {DEFAULT_BIN: self.bin} | named if self.bin and is_used else named

    def bin_for(self, label: str) -> str | None:
        """The name of the bin that takes this label, if any does."""
        named = (name for name, bin in self.bins.items() if label in bin.labels)
        return next(named, DEFAULT_BIN if self.bin else None)

    @model_validator(mode="after")
    def _each_label_has_one_bin(self) -> Self:
        if self.bin and DEFAULT_BIN in self.bins:
            raise ValueError(f"bins: {DEFAULT_BIN!r} names the scene's `bin`; choose another name")
        for name, bin in self.bins.items():
            for label in bin.labels:
                if label not in self.grasps:
                    raise ValueError(
                        f"bins.{name}: {describe_unknown('grasp', label, self.grasps)}"
                    )
                if (first := self.bin_for(label)) != name:
                    raise ValueError(f"bins: {first} and {name} both take {label}; keep one")
        return self

    @model_validator(mode="after")
    def _labels_are_known(self) -> Self:
        for reserved in (IGNORE, ASK):
            if reserved in self.grasps:
                raise ValueError(f"grasps: {reserved!r} is reserved; choose another name")
        with error_context("costs.errors"):
            self.costs.error_cost.build(self.labels)
        return self

    @model_validator(mode="after")
    def _all_is_in_the_room(self) -> Self:
        if (room := self.room) is None:
            return self
        placed = room.objects if isinstance(room.objects, tuple) else ()
        places: dict[str, RoomPose | Bin] = {"room.start": room.start}
        places |= {f"the bin {name!r}": bin for name, bin in self.all_bins.items()}
        places |= {f"room.objects.{i}": each for i, each in enumerate(placed)}
        for name, place in places.items():
            if not room.holds(place.x, place.y, getattr(place, "radius", 0.0)):
                raise ValueError(
                    f"{name} is not inside the room; measure x and y from the room's corner"
                )
        for each in placed:
            if each.kind not in self.objects:
                raise ValueError(
                    f"room.objects: {describe_unknown('kind', each.kind, self.objects)}"
                )
        return self

    def changed(self, **keys: object) -> "Scene":
        """A checked copy with some top-level keys replaced, each given as in a file."""
        return validate(dict(self) | keys, Scene, "the scene")


def load_scene(robot: RobotSpec, name: str | Path | None = None) -> Scene:
    """A scene file laid over the robot's own scene, or that scene alone."""
    path = find("scene", str(name or robot.scene))
    return validate(read_layers("scene", path, _anchor, base=robot.scene), Scene, str(path))


def _anchor(document: Document, folder: Path) -> None:
    procedures = document.get("procedures")
    for spec in procedures.values() if isinstance(procedures, dict) else ():
        if isinstance(spec, dict) and ".py:" in str(spec.get("function")):
            spec["function"] = str(folder / str(spec["function"]))
