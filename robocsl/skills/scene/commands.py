"""Carries out what a procedure asks for besides pings: reading sensors, and using the hand."""

from collections.abc import Callable, Mapping
from functools import cached_property
from statistics import median

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import GraspSpec, Scene
from robocsl.config.units import LENGTHS
from robocsl.decide.case import Value
from robocsl.errors import MeasurementError
from robocsl.perception.procedures.dry_run import HAND_IS_BUSY, require_upward
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.limiter import LimitError, SafetyLimiter
from robocsl.robot.sensors import PendingReading
from robocsl.skills.scene.grasping import Grasp, hand_pose, suitable_grasp
from robocsl.skills.scene.handling import PickAndPlace


class RobotCommands:
    """Serves one run of one procedure. `View` says what each command does.

    `started` holds readings that began in the background, and `known` the object's features.
    `find_width` measures the object, in case those do not say whether it fits the jaw.
    """

    def __init__(
        self,
        spec: RobotSpec,
        scene: Scene,
        limiter: SafetyLimiter,
        handling: PickAndPlace,
        *,
        bearing: float,
        started: dict[str, PendingReading],
        known: Mapping[str, Value],
        find_width: Callable[[], float | None],
    ) -> None:
        self.robot, self.bearing = spec, bearing
        self.sensed: list[tuple[str, object]] = []
        """Each sensor that was read, and what it gave."""
        self._scene, self._limiter, self._handling = scene, limiter, handling
        self._started, self._known, self._find_width = started, known, find_width
        self._chosen: GraspSpec | None = None
        self._grasp: Grasp | None = None  # while the hand is round the object
        self._is_holding = False

    @property
    def has_left(self) -> bool:
        """Whether the robot has left the viewpoint to use its hand. If so, call `finish`."""
        return self._chosen is not None

    def require_hand_away(self) -> None:
        if self.has_left:
            raise LimitError(HAND_IS_BUSY)

    def read(self, sensor: str) -> object:
        pending = self._started.pop(sensor, None) or self._limiter.start_reading(sensor)
        self.sensed.append((sensor, value := pending()))
        return value

    def joints(self) -> Joints:
        return self._limiter.joints()

    def approach(self) -> float | None:
        if self._chosen is None:
            if (name := self._suitable_grasp) is None:
                return None
            if (side := self._handling.nearest_side(name)) is None:
                raise MeasurementError("the way to the object is blocked")
            self._chosen = self._scene.grasps[name]
            self._started.clear()
            grasp = self._handling.line_up(self._chosen, side)
            self._grasp = grasp if grasp and grasp.reach_in(self._limiter) else None
        if self._grasp is None:
            raise MeasurementError("the hand could not get round the object")
        return self.robot.sonar.rest_reach + self._chosen.distance + self._grasp.offset.reach

    def close_jaw(self) -> bool:
        if self.approach() is not None:
            self._limiter.set_jaw(0.0)
            self._is_holding = self._limiter.is_holding()
        return self._is_holding

    def lift(self, height: float) -> None:
        require_upward(height)
        if self.approach() is None or self._chosen is None or self._grasp is None:
            return
        limiter = self._limiter
        try:
            limiter.move(
                hand_pose(self.robot, self._chosen, limiter, self._grasp.offset, up=height),
                may_detour=False,
            )
        except StallError:
            if not self._is_holding:  # a heavy object just keeps it lower
                raise MeasurementError("the hand ran into something") from None
        if self._is_holding and not limiter.is_holding():
            raise MeasurementError("the object slipped from the jaw")

    def finish(self) -> None:
        """Put the object down where it stood, and back away."""
        assert self._chosen is not None
        if self._grasp is not None:
            self._grasp.put_back(self._limiter)
        self._handling.withdraw(self._chosen)

    @cached_property
    def _suitable_grasp(self) -> str | None:
        width = measured_length(self._known, "width")
        width = self._find_width() if width is None else width
        return suitable_grasp(
            self.robot, self._scene, measured_length(self._known, "height"), width
        )


def measured_length(known: Mapping[str, Value], dimension: str) -> float | None:
    """Return the median, in metres, of the features that are named for a dimension and a unit.

    >>> measured_length({"camera@9in,0deg.width-mm": 50.0, "x.height-deg": 9.0}, "width")
    0.05
    """
    units = {f"{dimension}-{unit}": size for unit, size in LENGTHS.items()}
    lengths = [
        value * units[name]
        for feature, value in known.items()
        if (name := feature.rpartition(".")[2]) in units and isinstance(value, float) and value > 0
    ]
    return median(lengths) if lengths else None
