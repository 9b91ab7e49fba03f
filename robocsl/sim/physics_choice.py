"""Chooses what moves a simulated robot: the built-in simulator, or MuJoCo."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.errors import InputError, describe_unknown

if TYPE_CHECKING:
    from robocsl.sim.physics.scenes import MujocoPhysics

Engine = Literal["builtin", "mujoco"]


class PhysicsChoice(NamedTuple):
    engine: Engine = "builtin"
    makers_model: str | Path | None = None

    def load(self, spec: RobotSpec, scene: Scene, restarts: bool) -> "MujocoPhysics | None":
        """Return the physics engine for this robot, or None for the built-in simulator."""
        if self.engine not in get_args(Engine):
            raise InputError(describe_unknown("physics", str(self.engine), get_args(Engine)))
        if self.engine == "builtin":
            if self.makers_model is not None:
                raise InputError("--physics-model is a model for MuJoCo; add --physics mujoco")
            return None
        if find_spec("mujoco") is None:
            raise InputError("--physics mujoco needs an extra: pip install 'robocsl[mujoco]'")
        from robocsl.sim.physics.scenes import MujocoPhysics

        model = None if self.makers_model is None else Path(self.makers_model)
        return MujocoPhysics(spec, scene, model, restarts)


BUILT_IN = PhysicsChoice()
