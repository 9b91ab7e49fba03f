"""Makes the MuJoCo mechanics that suit a simulated world."""

from pathlib import Path

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.sim.devices.servo_mechanics import Mechanics, RobotServos
from robocsl.sim.physics.one_object import OneObjectMechanics
from robocsl.sim.physics.outcomes import Outcomes
from robocsl.sim.physics.robot import build_robot
from robocsl.sim.physics.room import RoomMechanics
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.room import Room
from robocsl.sim.scene.surroundings import Surroundings


class MujocoPhysics:
    def __init__(
        self, spec: RobotSpec, scene: Scene, makers_model: Path | None, restarts: bool
    ) -> None:
        self._robot, self._bins = build_robot(spec, makers_model), scene.all_bins
        self._restarts, self.outcomes = restarts, Outcomes()

    def __call__(self, servos: RobotServos, world: Surroundings) -> Mechanics:
        parts = self._robot, self._bins, self.outcomes
        if isinstance(world, Room):
            return RoomMechanics(servos, world, *parts)
        assert isinstance(world, Bench)
        return OneObjectMechanics(servos, world, *parts, self._restarts)
