"""The robot, the home and the objects that are out, as one MuJoCo simulation."""

from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from robocsl.core.arrays import Floats
from robocsl.sim.home.things import Thing
from robocsl.sim.physics.engine import Engine

_HISTORY_STEPS = 40  # Of control, which covers a camera's delay several times over.
_APART_SECONDS = 1.0  # Touching the same thing again within this time is the same collision.


class Stage(Engine):
    def __init__(
        self, spec: mujoco.MjSpec, things: Sequence[Thing], angles: Floats, base: Sequence[float]
    ) -> None:
        spec = spec.copy()
        for index, thing in enumerate(things):
            thing.add_to(spec, f"object-{index}")
        super().__init__(spec, angles, base)
        model = self.model
        self.things = list(things)
        self.objects = [self.data.body(f"object-{index}") for index in range(len(things))]
        self.first_places = [(body.xipos.copy(), body.xmat.copy()) for body in self.objects]
        self.last_held: int | None = None
        self.collisions = 0
        """Contacts of the robot with anything fixed, and of its base with an object."""
        self.now = 0.0
        """The clock's time. Unlike MuJoCo's own, it goes on while everything is at rest."""
        self._history = deque([(self.now, *self._state())], _HISTORY_STEPS)
        self._touched_at: dict[int, float] = {}
        bodies = model.geom_bodyid
        self._is_robot = model.body_rootid[bodies] == model.body("base").id
        self._is_chassis = np.isin(bodies, [model.body(name).id for name in ("base", "chassis")])
        self._is_loose = np.isin(bodies, [body.id for body in self.objects])
        self._is_obstacle = ~self._is_robot & ~self._is_loose
        self._is_obstacle[model.geom("floor").id] = False

    @property
    def base(self) -> Floats:
        """The base's x, y and heading, which is not wrapped."""
        return np.array([self.data.joint(f"base-{n}").qpos[0] for n in ("x", "y", "heading")])

    def step(self, seconds: float, goals: Sequence[float], torque_shares: Sequence[float]) -> bool:
        self.now += seconds
        return super().step(seconds, goals, torque_shares)

    def recall(self, seconds_ago: float, data: mujoco.MjData) -> None:
        """Pose `data` as everything was then."""
        earlier = (state for state in reversed(self._history) if state[0] <= self.now - seconds_ago)
        _, data.qpos[:], data.mocap_pos[:] = next(earlier, self._history[0])
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_comPos(self.model, data)
        mujoco.mj_camlight(self.model, data)

    def _state(self) -> tuple[Floats, Floats]:
        return self.data.qpos.copy(), self.data.mocap_pos.copy()

    def _after_step(self) -> None:
        self._history.append((self.now, *self._state()))
        pairs = self.data.contact.geom
        ours, theirs = np.vstack([pairs, pairs[:, ::-1]]).T
        by_robot = self._is_robot[ours]
        if (by_robot & self._is_loose[theirs]).any() and (held := self.held()) is not None:
            self.last_held = held
        is_hit = self._is_obstacle[theirs] | (self._is_chassis[ours] & self._is_loose[theirs])
        for body in set(self.model.geom_bodyid[theirs[by_robot & is_hit]].tolist()):
            self.collisions += self.now - self._touched_at.get(body, -np.inf) > _APART_SECONDS
            self._touched_at[body] = self.now
