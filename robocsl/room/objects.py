"""The objects that the robot has found, each with an identity and a state."""

from collections.abc import Iterator
from dataclasses import dataclass

from robocsl.perception.sightings import Sighting
from robocsl.room.floor import Detection, FloorMap

SAME_OBJECT_RADII = 2.5  # A detection within this many object radii of an object is that one.
OWN_RADII = 2.2  # Unknown floor within this many object radii of an object is taken to be it.
_FIRST_RADIUS = 0.75  # In object radii: what an object is taken to have until it is inspected.


@dataclass(eq=False)
class MappedObject:
    id: int
    place: complex
    sd: float
    radius: float
    state: str = "to do"
    """Or `done`, `left` or `in question`."""
    record: int | None = None
    """Its number in the journal, once it has been visited."""
    bin: str | None = None
    told: Sighting | None = None
    """What a feed said about it."""
    width: float | None = None
    """As seen from the place where the robot found its sides, once it has."""


class ObjectMap:
    def __init__(self, object_radius: float) -> None:
        self.all: list[MappedObject] = []
        self.current: MappedObject | None = None
        """The one that the robot is going to, sensing or carrying."""
        self._radius = object_radius

    @property
    def standing(self) -> Iterator[MappedObject]:
        return (each for each in self.all if each.state != "done")

    def add(self, detection: Detection) -> MappedObject:
        """Add a new object, or refine the place of the one that this is, by inverse variances."""
        place, sd = detection
        known = min(self.standing, key=lambda each: abs(each.place - place), default=None)
        if known is None or abs(known.place - place) > SAME_OBJECT_RADII * self._radius:
            id = 1 + max((each.id for each in self.all), default=0)
            self.all.append(MappedObject(id, place, sd, _FIRST_RADIUS * self._radius))
            return self.all[-1]
        share = known.sd**2 / (known.sd**2 + sd**2)
        known.place += share * (place - known.place)
        known.sd = min(known.sd, sd)  # errors of pose and of shape do not average out
        return known

    def drop_unheard(self, floor: FloorMap) -> None:
        """Forget the unvisited objects whose floor has since been found free.

        The current one stays, since it may be in the jaw. Its visit shows whether it is real.
        """
        unknown = floor.unknown
        for each in list(self.standing):
            is_heard = (unknown & floor.near([(each.place, self._radius)])).any()
            if not (is_heard or each.record or each.told or each is self.current):
                self.all.remove(each)
