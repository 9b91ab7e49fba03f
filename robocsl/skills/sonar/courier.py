"""Carries what the hand holds across a room, to where the arm can reach over a bin."""

import math

import numpy as np

from robocsl.config.scene import Bin, Scene
from robocsl.config.units import DEGREE
from robocsl.errors import HardwareError
from robocsl.perception.percepts import Detection
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.go import Go
from robocsl.skills.sonar.driver import SonarDriver
from robocsl.skills.sonar.fixes import Fixes
from robocsl.skills.sonar.senses import SonarSenses
from robocsl.world.costmap import Costmap
from robocsl.world.objects import Track

_SIDES = (np.arange(24) * np.pi / 12).tolist()
_BEHIND = 25 * DEGREE  # To each side of where an object stood.
_ASIDE = np.radians([80, -80, 110, -110, 140, -140]).tolist()
_LOAD_ROOM = 2.5  # In object radii.
_TURN_COST = 0.1  # In metres, for each radian.


class Courier:
    def __init__(
        self,
        senses: SonarSenses,
        scanner: SonarScanner,
        fixes: Fixes,
        driver: SonarDriver,
        go: Go,
        scene: Scene,
    ) -> None:
        self._senses, self._scanner, self._fixes = senses, scanner, fixes
        self._driver, self._go, self._scene = driver, go, scene

    def dock(self, bin: Bin, planned: Costmap, distance: float | None = None) -> Pose | None:
        """The best place to stand, so far from the bin's centre, if there is a known way to one."""
        cell = planned.grid.cell
        distance = max(distance or self._driver.berth.standoff, bin.radius + planned.radius + cell)
        stands = [Pose(bin.x, bin.y, side).ahead(-distance) for side in _SIDES]
        turns = [abs(stand.seen_from(planned.pose).heading) for stand in stands]
        costs = planned.cost_to(stands) + _TURN_COST * np.array(turns)
        # The load passes low over the floor between the base and the rim.
        for index, stand in enumerate(stands):
            way = np.linspace(stand[:2], stand.ahead(distance - bin.radius - 4 * cell)[:2], 8)
            costs[index] += math.inf if planned.obstacles[planned.grid.cells(way)].any() else 0
        return stands[costs.argmin()] if np.isfinite(costs.min()) else None

    def has_way_to(self, bin: Bin) -> bool:
        return self.dock(bin, self._go.costmap()) is not None

    def find_way_to(self, bin: Bin) -> bool:
        """Go and look along the likeliest ways, until one is known to be clear."""
        self._go.run(
            lambda now: now.pose if self.dock(bin, now) else None,
            Pose(bin.x, bin.y),
            near=bin.radius,
        )
        return self.has_way_to(bin)

    def note_moved(self, bin: Bin, place: Pose) -> Bin:
        """The bin as it stands, given its centre in the base's frame."""
        senses, centre = self._senses, self._senses.pose.then(place)
        senses.world.mark(centre, bin.radius + senses.world.grid.cell, "blocked")
        return bin.model_copy(update={"x": round(centre.x, 3), "y": round(centre.y, 3)})

    def raise_arm(self) -> None:
        self._senses.arm.lift()

    def clear_side(self, distance: float) -> float | None:
        """A yaw at which there is clear floor to set a load down, so far from the torso's axis."""
        planned = self._go.costmap()
        torso = planned.pose.ahead(self._senses.robot.spec.arm.torso_ahead)

        def room(yaw: float) -> float:
            return float(planned.clearance[planned.grid.cells(torso.turned(yaw).ahead(distance))])

        best = max(filter(self._senses.arm.can_face, _ASIDE), key=room)
        return best if room(best) > _LOAD_ROOM * self._scene.object_radius else None

    def note_set_down(self, place: Pose) -> None:
        senses, radius = self._senses, self._scene.object_radius
        senses.hear(())
        senses.world.objects.add(senses.world.graph.last, Detection(place, radius, 0.0))

    def note_lifted(self, track: Track) -> None:
        """Sweep where the object stood, since it may have hidden another."""
        senses, world = self._senses, self._senses.world
        place = world.objects.place(track)
        world.objects.remove(track)
        senses.arm.lift()
        if self._scanner.is_blind:
            world.mark(place, self._driver.berth.own_radius, "free")
        else:
            yaw = senses.pose.facing(place).seen_from(senses.pose).heading
            senses.search(yaw - _BEHIND, yaw + _BEHIND)

    def carry_to(self, bin: Bin, distance: float) -> Pose:
        """Return where the bin's centre should then be, in the base's frame."""
        senses, centre = self._senses, Pose(bin.x, bin.y)
        dock = self._go.run(lambda now: self.dock(bin, now, distance), centre, near=bin.radius)
        if dock is None:
            raise HardwareError(
                f"there is no clear way to the bin at x = {bin.x:g} m, y = {bin.y:g} m, so the "
                "object is still in the jaw; clear the way, and run again"
            )
        self._fixes.fix()
        self._driver.turn_to(senses.pose.facing(centre).heading)
        return centre.seen_from(senses.pose)
