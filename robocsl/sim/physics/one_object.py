"""MuJoCo in a one-object scene. Each object gets a new simulation, in its own frame."""

import cmath
import math

import mujoco

from robocsl.arrays import Floats
from robocsl.config.scene import Bin
from robocsl.sim.devices.servo_mechanics import RobotServos
from robocsl.sim.physics.mechanics import MujocoMechanics
from robocsl.sim.physics.outcomes import Outcomes
from robocsl.sim.physics.scenery import PlacedObject, Scenery
from robocsl.sim.physics.sonar import ping_scene
from robocsl.sim.physics.wheels import SlippingBase
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.things import bin_thing


class OneObjectMechanics(MujocoMechanics[PlacedObject]):
    """With `restarts`, the base is put back at its start for each object."""

    def __init__(
        self,
        servos: RobotServos,
        world: Bench,
        robot: mujoco.MjSpec,
        bins: dict[str, Bin],
        outcomes: Outcomes,
        restarts: bool,
    ) -> None:
        super().__init__(servos)
        self._world, self._robot, self._bins = world, robot, bins
        self._outcomes, self._restarts, self._base = outcomes, restarts, SlippingBase()
        self._start = (0j, 0.0)
        """The position and the heading from which the bins are measured."""
        self._set_up(self._set_points())
        world.on_new_object.append(self._next_object)

    def remove_object(self) -> None:
        self._world.remove_object()
        self.stage.remove_object(0)

    def ping(self) -> float | None:
        return ping_scene(self.stage, self._world, self._servos.spec.sonar, self._world.objects)

    def _move_base(self, step: complex, turn: float) -> list[float]:
        scales = self._servos.spec.deviations
        if step or turn:
            self._base.move(step * scales.drive_scale, turn * scales.turn_scale, self._world.noise)
        else:
            self._base.stop()
        x, y, heading = pose = self._base.pose
        self._world.base = self._world.base._replace(x=x, y=y, heading=heading)  # for the camera
        return pose

    def _next_object(self) -> None:
        self._set_up(self.stage.shafts()[0])
        self._outcomes.begin(self.stage)

    def _set_up(self, angles: Floats) -> None:
        world, base = self._world, self._base
        position, heading = complex(world.base.x, world.base.y), world.base.heading
        start, facing = (base.position, base.heading) if self._restarts else self._start
        turn = math.remainder(heading - base.heading, math.tau)
        self._start = position + (start - base.position) * cmath.rect(1, turn), facing + turn
        base.place(position, heading)
        bins = {name: self._placed(bin) for name, bin in self._bins.items()}
        world.furnish([bin_thing(name, bin) for name, bin in bins.items()], world.posts)
        scenery = Scenery([PlacedObject(world.thing.spec, world.thing.size)], world.posts, bins)
        self.stage = scenery.staged(self._robot, angles, base.pose)

    def _placed(self, bin: Bin) -> Bin:
        start, facing = self._start
        centre = start + complex(bin.x, bin.y) * cmath.rect(1, facing)
        return bin.model_copy(update={"x": centre.real, "y": centre.imag})
