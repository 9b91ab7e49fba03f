"""Gets the base to a place: plans a path, has the driver follow it, and plans again if blocked."""

from collections.abc import Callable

from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.senses import Driver, Senses
from robocsl.world import costmap
from robocsl.world.costmap import Costmap

_SAME_BLOCK = 0.2
_MAX_PLANS = 20
_STOP_SECONDS, _DETOUR = 2.5, 1.4


class Go:
    def __init__(self, senses: Senses, driver: Driver) -> None:
        self._senses, self._driver = senses, driver

    def costmap(self) -> Costmap:
        self._senses.finish()
        planned = Costmap(self._senses.world, self._senses.pose)
        self._senses.robot.computer.run(lambda: planned.costs, costmap.SECONDS)
        return planned

    def estimate(self, metres: float) -> float:
        return metres / self._driver.speed + _STOP_SECONDS

    def estimate_between(self, start: Pose, end: Pose) -> float:
        """A rough figure, with no path planned."""
        return self.estimate(_DETOUR * start.distance_to(end))

    def run(
        self,
        goal: Callable[[Costmap], Pose | None],
        toward: Pose,
        interrupt: Callable[[], bool] = lambda: False,
        plans: int = _MAX_PLANS,
        near: float = 0.0,
    ) -> Pose | None:
        """Return the goal, once at its x and y; or None if there is no way, or on an interrupt.

        `goal` is asked again at each plan, since the map and the estimates change on the way. When
        it gives none, the robot goes to look at whatever blocks the way `toward` it, or to
        `near` that.
        """
        driver, blocks, shut = self._driver, list[Pose](), list[Pose]()
        for _ in range(plans):
            planned = self.costmap()
            if (place := goal(planned)) is not None:
                ending = driver.follow(planned.path_to(place), interrupt)
                if ending != "blocked":
                    return place if ending == "arrived" else None
                continue
            if (found := planned.first_block(toward, near, shut)) is None:
                return None
            stand, block = found
            ending = "arrived"
            if planned.pose.distance_to(block) > driver.sight.farthest * 0.7:
                ending = driver.follow(planned.path_to(stand), interrupt)
            if ending == "interrupted":
                return None
            looks = sum(block.distance_to(each) < _SAME_BLOCK for each in blocks)
            blocks.append(block)
            driver.look_at(block, again=looks > 0)
            if looks + 1 >= driver.sight.looks:
                shut.append(block)
        return None

    def to(self, goal: Pose, within: float) -> bool:
        """Go to a pose, or to as near it as the robot can get, if that is `within` metres of it."""
        if self.run(lambda planned: planned.nearest_reachable(goal, within), goal) is None:
            return False
        self._driver.turn_to(goal.heading)
        return True
