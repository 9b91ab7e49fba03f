"""What the physics engine saw, which the robot is never told."""

from dataclasses import dataclass, field

from robocsl.sim.physics.simulation import Fate, Simulation


@dataclass
class Outcomes:
    earlier: list[Fate] = field(default_factory=list)
    current: Simulation | None = None
    first_lift: Simulation | None = None

    @property
    def fates(self) -> list[Fate]:
        if (current := self.current) is None:
            return []
        return [*self.earlier, *map(current.fate, range(len(current.objects)))]

    @property
    def best_to_show(self) -> Simulation | None:
        return self.first_lift or (self.current if self.fates else None)

    def begin(self, simulation: Simulation) -> None:
        self.earlier = self.fates
        if self.first_lift is None and self.current and self.current.held_frames:
            self.first_lift = self.current
        self.current = simulation
