"""An emulated camera: a painted frame, with the light, the noise and the faults added."""

import math
from collections.abc import Callable

import numpy as np

from robocsl.config.hand import SensorSpec
from robocsl.config.robot import RobotSpec
from robocsl.robot.drivers.sensors.camera import Frame
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.camera import CameraPose
from robocsl.sim import noise as levels
from robocsl.sim.devices.faults import Faults
from robocsl.sim.scene.painting import paint
from robocsl.sim.scene.surroundings import Surroundings


class CameraEmulator:
    """A source of frames for the camera's driver. `joints` gives what the joints now read."""

    def __init__(
        self,
        spec: RobotSpec,
        camera: SensorSpec,
        world: Surroundings,
        joints: Callable[[], Joints],
        faults: Faults,
    ) -> None:
        self._spec, self._camera, self._world = spec, camera, world
        self._joints, self._faults = joints, faults
        self._last: Frame | None = None
        self._lit: object = None
        self._light = np.ones(3)

    def read(self) -> Frame | None:
        if "camera-missing" in self._faults:
            return None
        if self._last is None or "camera-stale" not in self._faults:
            self._last = self._expose()
        return self._last

    def _expose(self) -> Frame:
        world, joints = self._world, Joints(*self._spec.deviations.true_angles(self._joints()))
        bodies, noise = world.bodies(), world.noise.apart()
        nearest = min(bodies, key=lambda b: math.dist(b.pose[:2], world.base[:2]), default=None)
        if nearest != self._lit:  # the light changes from one object to the next
            tints = [noise.factor(levels.TINT_SHARE) for _ in range(3)]
            self._lit, self._light = nearest, noise.factor(levels.LIGHT_SHARE) * np.array(tints)
        frame = paint(CameraPose.of(self._spec.arm, self._camera, joints), world.base, bodies)
        frame *= 0 if "camera-black" in self._faults else self._light
        frame += noise.scale * levels.PIXEL * noise.rng.standard_normal(frame.shape, np.float32)
        # Rounding at random keeps two frames apart even with no noise, as a real camera's are.
        return (frame + noise.rng.random(frame.shape, np.float32)).clip(0, 255).astype(np.uint8)
