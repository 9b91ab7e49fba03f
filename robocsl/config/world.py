"""The schema of a world file: what the simulator holds to be true. No controller reads it."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from robocsl.config.presets import find, read_versioned
from robocsl.config.units import Angle, Length, Mass, Offset
from robocsl.errors import describe_unknown
from robocsl.io.documents import Schema, validate

LEAVE = "leave"
"""The destination of a kind that stays where it is."""
DEFAULT_WORLD = "playroom"
MAX_OBJECTS, MAX_BINS = 200, 8

Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]


class Placed(Schema):
    """The seed places whatever has no `x` and `y`."""

    x: Offset | None = None
    y: Offset | None = None
    heading: Angle | None = None
    """For a bin, the way that its tag faces."""

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both `x` and `y`, or neither")
        return self


class WorldObject(Placed):
    kind: Name
    mesh: Path | None = None
    texture: Path | None = None
    prop: str | None = None
    """The name of an object that robocsl generates, in place of a mesh."""
    mass: Annotated[Mass, Field(ge=0.001, le=20)] = 0.06

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.mesh is None) == (self.prop is None):
            raise ValueError("give either `mesh` or `prop`")
        return self


class WorldSpec(Schema):
    map: Path | None = None
    size: tuple[Length, Length] | None = None
    floor: str = "planks"
    """A picture's path, or the name of a generated floor."""
    start: Placed = Placed()
    """Where the robot stands at first."""
    bins: dict[Name, Placed] = Field(default_factory=dict, max_length=MAX_BINS)
    goes_in: dict[Name, Name] = Field(default_factory=dict)
    objects: tuple[WorldObject, ...] = Field((), max_length=MAX_OBJECTS)
    one_at_a_time: bool = False
    walkers: int = Field(0, ge=0, le=4)
    wall_tags: bool = True
    """Whether the owner puts up tags on the walls, besides those on the bins."""

    @field_validator("bins", mode="before")
    @classmethod
    def _may_be_bare_names(cls, bins: object) -> object:
        if isinstance(bins, list) and all(isinstance(name, str) for name in bins):
            bins = dict.fromkeys(bins)
        return {k: v or {} for k, v in bins.items()} if isinstance(bins, dict) else bins

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.map is not None and self.size is not None:
            raise ValueError("give `map` or `size`, not both")
        if LEAVE in self.bins:
            raise ValueError(f"bins: {LEAVE!r} cannot name a bin; choose another name")
        for kind, bin in self.goes_in.items():
            if bin not in (choices := [*self.bins, LEAVE]):
                raise ValueError(f"goes_in.{kind}: {describe_unknown('bin', bin, choices)}")
        if self.one_at_a_time and not self.objects:
            raise ValueError("`one_at_a_time` needs some `objects`")
        return self


def load_world(name: str | Path | None) -> WorldSpec:
    """A preset by name, or a file, with its paths made absolute."""
    path = find("world", str(name or DEFAULT_WORLD))
    world, folder = validate(read_versioned(path), WorldSpec, str(path)), path.resolve().parent

    def located(each: WorldObject) -> WorldObject:
        given = {"mesh": each.mesh, "texture": each.texture}
        return each.model_copy(update={key: folder / v for key, v in given.items() if v})

    return world.model_copy(
        update={
            "map": world.map and folder / world.map,
            "floor": str(folder / world.floor) if Path(world.floor).suffix else world.floor,
            "objects": tuple(map(located, world.objects)),
        }
    )
