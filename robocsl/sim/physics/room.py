"""MuJoCo in a scene's room. One stage lasts the whole run."""

import mujoco

from robocsl.config.scene import Bin
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.physics.mechanics import RoamingMechanics
from robocsl.sim.physics.outcomes import Outcomes
from robocsl.sim.physics.scenery import PlacedObject, Scenery
from robocsl.sim.physics.sonar import ping_scene
from robocsl.sim.scene.room import Room


class RoomMechanics(RoamingMechanics[PlacedObject]):
    def __init__(
        self,
        servos: RobotServos,
        room: Room,
        robot: mujoco.MjSpec,
        bins: dict[str, Bin],
        outcomes: Outcomes,
    ) -> None:
        super().__init__(servos, room.base, room.slip, room.noise)
        self._room, self._things = room, list(room.objects)
        objects = [PlacedObject(thing.spec, thing.size, thing.pose) for thing in self._things]
        scenery = Scenery(objects, room.posts, bins, (room.room.length, room.room.width))
        self.stage = scenery.staged(robot, self._set_points(), room.base)
        outcomes.begin(self.stage)
        room.refresh = self._tell_room

    def remove_object(self) -> None:
        self._tell_room()
        self._room.remove_object()
        for index, thing in enumerate(self._things):
            if thing not in self._room.objects:
                self.stage.remove_object(index)

    def ping(self) -> float | None:
        return ping_scene(self.stage, self._room, self._servos.spec.sonar, self._things)

    def _tell_room(self) -> None:
        x, y, heading = self.stage.base.tolist()
        self._room.base, self._room.collisions = Pose(x, y, wrap(heading)), self.stage.collisions
        for index, thing in enumerate(self._things):
            fate, (x, y, _) = self.stage.fate(index), self.stage.objects[index].xpos
            thing.pose = thing.pose._replace(x=float(x), y=float(y))
            thing.bin, thing.is_knocked_over = fate.bin, fate.is_knocked_over
