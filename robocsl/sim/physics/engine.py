"""Steps a robot in MuJoCo, under the set points of its servos."""

from collections.abc import Sequence

import mujoco
import numpy as np

from robocsl.arrays import Floats
from robocsl.sim.physics import so101
from robocsl.sim.physics.robot import BASE_JOINTS, FEED_FORWARD, FULL_TORQUE

_TIME_STEP = 0.002
_CONTACT_SECONDS, _FRICTION_STIFFNESS = 0.005, 100
_BLOCKED_LAG = 0.04  # Radians.
_REST_SPEED = 1e-3  # In metres or radians a second. With nothing faster, time may be skipped.


def compiled(spec: mujoco.MjSpec) -> mujoco.MjModel:
    option = spec.option
    option.timestep, option.integrator = _TIME_STEP, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # Without these two, an object creeps out from between the fingers.
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    return spec.compile()


class Engine:
    """`angles` are the six joints', in radians. `base` is an x, a y and a heading."""

    def __init__(self, spec: mujoco.MjSpec, angles: Floats, base: Sequence[float]) -> None:
        self.model = model = compiled(spec)
        # With MuJoCo's soft default contacts, a grip well inside its friction cone creeps open at
        # a millimetre a second whenever the hand turns.
        model.geom_solref[:, 0], model.opt.impratio = _CONTACT_SECONDS, _FRICTION_STIFFNESS
        self.data = data = mujoco.MjData(model)
        self.objects: list[mujoco._structs._MjDataBodyViews] = []
        driven = [*so101.JOINTS, *BASE_JOINTS]
        self._motors = [model.actuator(name).id for name in driven]
        joints = [[model.joint(name + end) for name in so101.JOINTS] for end in ("", "-play")]
        self._angles = np.array([[joint.qposadr[0] for joint in row] for row in joints])
        self._speeds = np.array([[joint.dofadr[0] for joint in row] for row in joints])
        for name, value in zip(driven, [*angles, *base], strict=True):
            data.joint(name).qpos = data.actuator(name).ctrl = value
        mujoco.mj_forward(model, data)
        self._fingers = [model.body(name).id for name in so101.FINGER_BODIES]
        self._unstepped = 0.0
        self._commands: list[float] = []
        self._goals = [*angles, *base]

    @property
    def is_at_rest(self) -> bool:
        return bool(np.abs(self.data.qvel).max() < _REST_SPEED)

    def step(self, seconds: float, goals: Sequence[float], torque_shares: Sequence[float]) -> bool:
        """Pull the six joints and the base toward their goals, within these limits of torque.

        Return False, having done nothing, if all is at rest and will stay so.
        """
        model, data, commands = self.model, self.data, [*goals, *torque_shares]
        if commands == self._commands and self.is_at_rest:
            return False
        steps, self._unstepped = divmod(self._unstepped + seconds, _TIME_STEP)
        if not steps:
            return True
        change = np.subtract(goals, self._goals)
        change[6:] = 0
        # A set point that comes back toward a blocked joint must not kick it the other way.
        lag = np.subtract(goals[:6], data.qpos[self._angles[0]])
        change[:6] *= (lag * change[:6] >= 0) | (np.abs(lag) < _BLOCKED_LAG)
        self._commands, self._goals = commands, list(goals)
        data.ctrl[self._motors] = goals + FEED_FORWARD * change / (steps * _TIME_STEP)
        model.actuator_forcerange[self._motors[:6]] = np.outer(
            torque_shares, [-FULL_TORQUE, FULL_TORQUE]
        )
        mujoco.mj_step(model, data, int(steps))
        self._after_step()
        return True

    def shafts(self) -> tuple[Floats, Floats, Floats]:
        """Return each joint's angle and speed, play included, and its share of full torque."""
        data = self.data
        torques = data.actuator_force[self._motors[:6]] / FULL_TORQUE
        return data.qpos[self._angles].sum(axis=0), data.qvel[self._speeds].sum(axis=0), torques

    def held(self) -> int | None:
        """Return the index of the object that both fingers touch."""
        pairs = self.model.geom_bodyid[self.data.contact.geom]
        first, second = (pairs[(pairs == finger).any(axis=1)] for finger in self._fingers)
        touched = (i for i, body in enumerate(self.objects) if body.id in first)
        return next((i for i in touched if self.objects[i].id in second), None)

    def remove_object(self, index: int) -> None:
        joint = self.model.body_jntadr[self.objects[index].id]
        self.data.qpos[self.model.jnt_qposadr[joint]] += 100 + index
        self._commands = []

    def _after_step(self) -> None:
        """A subclass notes here what has happened."""
