"""The simulated robot's mechanics: each motion changes the world and takes its time."""

from functools import lru_cache, partial

from robocsl.files.robot import RobotSpec
from robocsl.hal import timing
from robocsl.hal.clock import Clock
from robocsl.hal.interfaces import Joints
from robocsl.robot.kinematics import forward, rest_joints
from robocsl.sim.noise import DURATION_SHARE
from robocsl.sim.world import World


class Body:
    def __init__(self, spec: RobotSpec, world: World, clock: Clock) -> None:
        self._spec = spec
        self._world = world
        self._clock = clock
        self._sonar_aim = lru_cache(4096)(partial(forward, spec.arm, along=spec.sonar.mount))
        self._move_seconds = lru_cache(4096)(partial(timing.move_seconds, spec))
        self._opening = spec.gripper.opening
        self.joints = rest_joints(spec)
        self.is_holding = False

    def turn(self, angle: float) -> None:
        self._take(timing.turn_seconds(self._spec, angle))
        self._world.move_base(angle, 0.0)

    def drive(self, length: float) -> None:
        self._take(timing.drive_seconds(self._spec, length))
        self._world.move_base(0.0, length)

    def move(self, joints: Joints) -> None:
        self._take(self._move_seconds(self.joints, joints))
        self.joints = joints

    def set_jaw(self, opening: float) -> None:
        self._take(timing.jaw_seconds(self._spec, opening - self._opening))
        if opening > 0:
            self.is_holding = False
        elif self._opening > 0:
            wrist = forward(self._spec.arm, self.joints, 0.0)
            self.is_holding = self._world.grips(wrist, self._opening)
        self._opening = opening

    def ping(self) -> float | None:
        self._clock.sleep(self._spec.sonar.ping_time)
        return self._world.ping(self._sonar_aim(self.joints))

    def _take(self, seconds: float) -> None:
        self._clock.sleep(seconds * self._world.noise.factor(DURATION_SHARE))
