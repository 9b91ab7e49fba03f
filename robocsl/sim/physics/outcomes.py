"""What the physics engine saw, which the robot is never told."""

from dataclasses import dataclass, field

from robocsl.sim.physics.scenery import PlacedObject
from robocsl.sim.physics.stage import Stage
from robocsl.sim.world import Fate


@dataclass
class Outcomes:
    earlier: list[Fate] = field(default_factory=list)
    current: Stage[PlacedObject] | None = None
    first_lift: Stage[PlacedObject] | None = None

    @property
    def fates(self) -> list[Fate]:
        if (current := self.current) is None:
            return []
        return [*self.earlier, *map(current.fate, range(len(current.objects)))]

    @property
    def best_to_show(self) -> Stage[PlacedObject] | None:
        return self.first_lift or (self.current if self.fates else None)

    def begin(self, stage: Stage[PlacedObject]) -> None:
        self.earlier = self.fates
        if self.first_lift is None and self.current and self.current.held_frames:
            self.first_lift = self.current
        self.current = stage
