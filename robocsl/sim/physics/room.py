"""MuJoCo in a room. One simulation lasts the whole run, and the room supplies the base's errors."""

import math

import mujoco

from robocsl.config.scene import Bin
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.physics.mechanics import MujocoMechanics, sonar_range
from robocsl.sim.physics.outcomes import Outcomes
from robocsl.sim.physics.scenery import PlacedObject, Scenery
from robocsl.sim.physics.simulation import Simulation
from robocsl.sim.scene.room import Room


class RoomMechanics(MujocoMechanics):
    simulation: Simulation

    def __init__(
        self,
        servos: RobotServos,
        room: Room,
        robot: mujoco.MjSpec,
        bins: dict[str, Bin],
        outcomes: Outcomes,
    ) -> None:
        super().__init__(servos)
        self._room, self._things, self._heading = room, list(room.objects), room.base.heading
        objects = [PlacedObject(thing.spec, thing.size, thing.pose) for thing in self._things]
        scenery = Scenery(objects, room.posts, bins, (room.room.length, room.room.width))
        self.simulation = Simulation(robot, scenery, self._set_points(), room.base)
        outcomes.begin(self.simulation)
        room.refresh = self._tell_room

    def remove_object(self) -> None:
        self._tell_room()
        self._room.remove_object()
        for index, thing in enumerate(self._things):
            if thing not in self._room.objects:
                self.simulation.remove_object(index)

    def ping(self) -> float | None:
        return sonar_range(self.simulation, self._room, self._servos.spec.sonar, self._things)

    def _move_base(self, step: complex, turn: float) -> list[float]:
        room = self._room
        if step or turn:
            room.move_base(0.0, step.real, step.imag, turn)
        else:
            room.end_base_move()
        self._heading += math.remainder(room.base.heading - self._heading, math.tau)
        return [room.base.x, room.base.y, self._heading]

    def _tell_room(self) -> None:
        self._room.collisions = self.simulation.collisions
        for index, thing in enumerate(self._things):
            fate, (x, y, _) = self.simulation.fate(index), self.simulation.objects[index].xpos
            thing.pose = thing.pose._replace(x=float(x), y=float(y))
            thing.bin, thing.is_knocked_over = fate.bin, fate.is_knocked_over
