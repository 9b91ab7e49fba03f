"""Pick and place: go to the object, line up by sonar, grasp it, and bin it or put it back."""

from typing import Literal

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Bin, GraspSpec, Scene
from robocsl.errors import InputError
from robocsl.perception.sonar.centring import THOROUGH_HALVINGS, find_bearing, find_range
from robocsl.perception.sonar.scanner import SonarScanner
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import finger_overhang, rest_joints
from robocsl.robot.kinematics.frames import PolarOffset, Viewpoint
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.skills.scene.delivering import Delivering, Outcome
from robocsl.skills.scene.grasping import Grasp, plan_grasp
from robocsl.skills.scene.travel import Travel

GraspOutcome = Literal["held", "missed", "dropped", "blocked", "left"]

_MAX_NUDGES = 3  # How often the base may edge along to bring the object within the arm's reach.


class PickAndPlace:
    """Makes the scene's grasps. The constructor checks their limits, and moves nothing."""

    def __init__(
        self,
        spec: RobotSpec,
        scene: Scene,
        limiter: SafetyLimiter,
        scanner: SonarScanner,
        travel: Travel,
        delivering: Delivering,
    ) -> None:
        self._spec, self._scene, self._delivering = spec, scene, delivering
        self._limiter, self._scanner, self._travel = limiter, scanner, travel
        self._sides = {name: self._checked_sides(name) for name in scene.grasps}

    @property
    def viewpoints(self) -> list[Viewpoint]:
        """The viewpoints from which any grasp may be made."""
        return [side for sides in self._sides.values() for side in sides]

    def nearest_side(self, name: str, origin: Viewpoint | None = None) -> Viewpoint | None:
        """Return the quickest viewpoint to make this grasp from, or None if all are blocked."""
        ways = ((side, self._travel.seconds(side, origin)) for side in self._sides[name])
        seconds = {side: s for side, s in ways if s is not None}
        return min(seconds, key=seconds.__getitem__, default=None)

    def grasp(self, name: str, side: Viewpoint, keep: bool) -> tuple[GraspOutcome, Outcome | None]:
        """Return the outcome, and that of taking the object to its bin, if `keep` asks for that."""
        grasp_spec, delivery = self._scene.grasps[name], None
        outcome: GraspOutcome = "blocked"
        if grasp := self.line_up(grasp_spec, side):
            outcome = "held" if grasp.pick_up(self._limiter) else "missed"
        if grasp and outcome == "held":
            if keep and (delivery := self.deliver(name, grasp.lifted)) != "blocked":
                return "dropped" if delivery == "dropped" else "held", delivery
            grasp.put_back(self._limiter)
        self.withdraw(grasp_spec)
        return outcome, delivery

    def withdraw(self, grasp_spec: GraspSpec) -> None:
        """Ready the arm to travel, clear of an object that still stands there."""
        gap = grasp_spec.distance - (grasp_spec.near_side or 0.0)
        is_in_the_way = gap < finger_overhang(self._spec)
        self._travel.ready_arm(-self._spec.sonar.draw_back if is_in_the_way else 0.0)

    def line_up(self, grasp_spec: GraspSpec, side: Viewpoint) -> Grasp | None:
        """Centre with the hand drawn back, and plan the grasp for the measured position."""
        back, offset = self._spec.sonar.draw_back, self._travel.approach(side)
        if not self._spec.has_sonar:
            return plan_grasp(self._spec, grasp_spec, self._limiter, offset)
        drawn_back = offset._replace(reach=offset.reach - back)
        radius = self._scene.object_radius
        if self._scene.room is not None:  # it has been placed already, and may have a neighbour
            radius = min(radius, grasp_spec.near_side or radius)
        view = self._scanner.view(side.distance + back, radius, drawn_back)
        for _ in range(1 + _MAX_NUDGES):
            error = 0.0
            try:
                bearing = find_bearing(view, THOROUGH_HALVINGS) or 0.0
                if grasp_spec.near_side is not None and (near := find_range(view, bearing)):
                    error = near + grasp_spec.near_side - view.distance
                found = PolarOffset(offset.yaw + bearing, offset.reach + error)
                return plan_grasp(self._spec, grasp_spec, self._limiter, found)
            except LimitError:
                if not error or not self._travel.nudge(error):
                    break
        return None

    def deliver(self, name: str, lifted: Joints) -> Outcome:
        """Release the held object into its bin. If that is blocked, the arm ends at `lifted`."""
        if (bin := self._bin(name)) is None:
            return "blocked"
        if (outcome := self._delivering.run(self._scene.grasps[name], bin, lifted)) != "blocked":
            self._travel.ready_arm()
        return outcome

    def _bin(self, name: str) -> Bin | None:
        bin_name = self._scene.bin_for(name)
        return None if bin_name is None else self._scene.all_bins[bin_name]

    def _checked_sides(self, name: str) -> list[Viewpoint]:
        """Check the grasp and its delivery against the limits, and return its viewpoints."""
        spec, limiter = self._spec, self._limiter
        grasp_spec, bin = self._scene.grasps[name], self._bin(name)
        where = "sonar.draw_back"
        try:
            limiter.check_move(rest_joints(spec, PolarOffset(reach=-spec.sonar.draw_back)))
            where = f"grasps.{name}"
            plan_grasp(spec, grasp_spec, limiter, PolarOffset())
            if bin is not None:
                where += ", over the bin"
                self._delivering.check_limits(grasp_spec, bin)
        except LimitError as refusal:
            raise InputError(f"{where}: {refusal}") from None
        sides = grasp_spec.orientations or self._scene.viewpoints.orientations
        return [Viewpoint(grasp_spec.distance, side) for side in sides]
