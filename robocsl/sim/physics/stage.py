"""The robot and its world as one MuJoCo simulation, which notes what is hit, lifted and binned."""

from collections import deque
from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import mujoco
import numpy as np

from robocsl.arrays import Floats
from robocsl.sim.physics.engine import Engine
from robocsl.sim.world import IN_PLACE, Fate

TICK = 0.02
"""Seconds between two steps of the people who walk about."""
ROBOT_GAP = 0.1
"""They keep this far from any part of the robot, whether it moves or not."""

_LIFTED = 0.008  # Metres by which a held object's centre must have risen.
_UPRIGHT = np.cos(np.radians(30))
_FRAME_SECONDS, _MAX_FRAMES = 0.1, 20_000
_HISTORY_SECONDS = 0.5  # This covers a camera's delay several times over.
_MOVING_SECONDS, _MOVING = 0.2, 0.002  # The robot moves if a joint goes so far in this time.
_APART_SECONDS = 1.0  # Touching the same thing again within this time is the same collision.


class Loose(Protocol):
    @property
    def can_topple(self) -> bool: ...

    def add_to(self, spec: mujoco.MjSpec, name: str) -> None: ...


class Container(Protocol):
    @property
    def name(self) -> str: ...

    def holds(self, point: Floats) -> bool: ...


class Crowd(Protocol):
    @property
    def legs(self) -> Floats: ...

    def tick(self, discs: Floats) -> None: ...


T = TypeVar("T", bound=Loose)


class Collision(NamedTuple):
    seconds: float
    """On the stage's clock."""
    what: str
    """Such as wall, furniture-3, leg-7, table-9, overhang-8, bin-toys, walker-0 or object-2."""
    was_moving: bool
    """Whether the robot's base or arm had just moved."""


class Stage(Engine, Generic[T]):
    """`spec` has the robot, and all that is fixed."""

    def __init__(
        self,
        spec: mujoco.MjSpec,
        things: Sequence[T],
        angles: Floats,
        base: Sequence[float],
        bins: Sequence[Container] = (),
        walkers: Crowd | None = None,
    ) -> None:
        spec = spec.copy()
        for index, thing in enumerate(things):
            thing.add_to(spec, f"object-{index}")
        if len(things) > 1:  # objects at rest would take two thirds of the time; a touch wakes one
            spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
        super().__init__(spec, angles, base)
        model = self.model
        self.things, self._bins = list(things), bins
        self.objects = [self.data.body(f"object-{index}") for index in range(len(things))]
        self.first_places = [(body.xipos.copy(), body.xmat.copy()) for body in self.objects]
        self.last_held: int | None = None
        self.frames: list[Floats] = []
        """Every position, at every tenth of a second in which something moved."""
        self.held_frames: dict[int, tuple[int, int]] = {}
        """For each object that was lifted, the first and the last frame in which it was."""
        self.hits: list[Collision] = []
        """Contacts of the robot with anything fixed or a walker, and of its base with an object."""
        self.now = 0.0
        """The clock's time. Unlike MuJoCo's own, it goes on while everything is at rest."""
        self._walkers, self._walked_until = walkers, 0.0
        if walkers is not None:
            self.data.mocap_pos[:, :2] = walkers.legs
        self._history = deque([(self.now, *self._state())])
        self._touched_at: dict[str, float] = {}
        bodies = model.geom_bodyid
        self._is_robot = model.body_rootid[bodies] == model.body("base").id
        self._is_chassis = np.isin(bodies, [model.body(name).id for name in ("base", "chassis")])
        self._is_loose = np.isin(bodies, [body.id for body in self.objects])
        self._is_obstacle = ~self._is_robot & ~self._is_loose
        self._is_obstacle[model.geom("floor").id] = False
        self._robot_joints = model.jnt_qposadr[model.jnt_type != mujoco.mjtJoint.mjJNT_FREE]
        is_solid = model.geom_contype > 0
        self._avoided = np.flatnonzero((self._is_robot | self._is_loose) & is_solid)
        self._berths = (model.geom_rbound + ROBOT_GAP * self._is_robot)[self._avoided]

    @property
    def collisions(self) -> int:
        return len(self.hits)

    @property
    def base(self) -> Floats:
        """The base's x, y and heading, which is not wrapped."""
        return np.array([self.data.joint(f"base-{n}").qpos[0] for n in ("x", "y", "heading")])

    def fate(self, index: int = 0) -> Fate:
        body, (place, axes) = self.objects[index], self.first_places[index]
        bins = () if self.held() == index else self._bins
        bin = next((each.name for each in bins if each.holds(body.xipos)), None)
        has_toppled = self.things[index].can_topple and body.xmat[6:] @ axes[6:] < _UPRIGHT
        has_moved = bool(np.linalg.norm(body.xipos - place) > IN_PLACE)
        return Fate(bin, has_moved, bool(has_toppled and bin is None), index in self.held_frames)

    def step(self, seconds: float, goals: Sequence[float], torque_shares: Sequence[float]) -> bool:
        self.wait_until(self.now + seconds)
        return super().step(seconds, goals, torque_shares)

    def wait_until(self, time: float) -> None:
        """Move the clock and the walkers on, and nothing else."""
        if self._walkers is not None and self._walked_until + TICK <= time:
            discs = np.column_stack([self.data.geom_xpos[self._avoided, :2], self._berths])
            while self._walked_until + TICK <= time:
                self.now = self._walked_until = self._walked_until + TICK
                self._walkers.tick(discs)
                self.data.mocap_pos[:, :2] = self._walkers.legs
                self._record()
        self.now = time

    def recall(self, seconds_ago: float, data: mujoco.MjData) -> None:
        """Pose `data` as everything was then."""
        data.qpos[:], data.mocap_pos[:] = self._earlier(seconds_ago)
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_comPos(self.model, data)
        mujoco.mj_camlight(self.model, data)

    def _state(self) -> tuple[Floats, Floats]:
        return self.data.qpos.copy(), self.data.mocap_pos.copy()

    def _earlier(self, seconds_ago: float) -> tuple[Floats, Floats]:
        earlier = (state for state in reversed(self._history) if state[0] <= self.now - seconds_ago)
        return next(earlier, self._history[0])[1:]

    def _record(self) -> None:
        self._history.append((self.now, *self._state()))
        while self._history[1][0] < self.now - _HISTORY_SECONDS:
            self._history.popleft()

    def _after_step(self) -> None:
        self._record()
        if len(self.frames) < min(self.data.time / _FRAME_SECONDS, _MAX_FRAMES):
            self.frames.append(self.data.qpos.copy())
        pairs = self.data.contact.geom
        ours, theirs = np.vstack([pairs, pairs[:, ::-1]]).T
        by_robot = self._is_robot[ours]
        if (by_robot & self._is_loose[theirs]).any() and (held := self.held()) is not None:
            self.last_held, frame = held, len(self.frames)
            if self.objects[held].xipos[2] > self.first_places[held][0][2] + _LIFTED:
                self.held_frames[held] = self.held_frames.get(held, (frame,))[0], frame
        is_hit = self._is_obstacle[theirs] | (self._is_chassis[ours] & self._is_loose[theirs])
        for what in sorted({self._name_of(geom) for geom in set(theirs[by_robot & is_hit])}):
            if self.now - self._touched_at.get(what, -np.inf) > _APART_SECONDS:
                moved = (self.data.qpos - self._earlier(_MOVING_SECONDS)[0])[self._robot_joints]
                self.hits.append(Collision(self.now, what, bool(np.abs(moved).max() > _MOVING)))
            self._touched_at[what] = self.now

    def _name_of(self, geom: int) -> str:
        """The part of a geom's name before its last slash, or else its body's name."""
        obstacle = self.model.geom(geom).name.rpartition("/")[0]
        return str(obstacle or self.model.body(self.model.geom_bodyid[geom]).name)
