"""Decide what to sense when sensing costs time.

The names in `__all__`, and those in `robocsl.estimator`, are kept from release to release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robocsl.api import load_policy, plan_policy
    from robocsl.assembly import simulate
    from robocsl.core.case import Case, Queue, Reading
    from robocsl.core.costs import ErrorCost, TimeCost
    from robocsl.core.durations import Normal, fixed
    from robocsl.core.errors import HardwareError, InputError, RobocslError
    from robocsl.core.loop import Decision, decide, teach
    from robocsl.core.sources import MeasurementError, function_source
    from robocsl.core.task import Measurement, Task
    from robocsl.files.models import load_model
    from robocsl.files.robot import load_robot
    from robocsl.files.scene import load_scene
    from robocsl.learn.registry import make_learner

# Imported on first use, so that the command line starts quickly.
_MODULES = {
    "api": ("load_policy", "plan_policy"),
    "assembly": ("simulate",),
    "core.case": ("Case", "Queue", "Reading"),
    "core.costs": ("ErrorCost", "TimeCost"),
    "core.durations": ("Normal", "fixed"),
    "core.errors": ("HardwareError", "InputError", "RobocslError"),
    "core.loop": ("Decision", "decide", "teach"),
    "core.sources": ("MeasurementError", "function_source"),
    "core.task": ("Measurement", "Task"),
    "files.models": ("load_model",),
    "files.robot": ("load_robot",),
    "files.scene": ("load_scene",),
    "learn.registry": ("make_learner",),
}

__all__ = [
    "Case", "Decision", "ErrorCost", "HardwareError", "InputError", "Measurement",
    "MeasurementError", "Normal", "Queue", "Reading", "RobocslError", "Task", "TimeCost", "decide",
    "fixed", "function_source", "load_model", "load_policy", "load_robot", "load_scene",
    "make_learner", "plan_policy", "simulate", "teach",
]  # fmt: skip


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"robocsl.{module}"), name)
    raise AttributeError(f"module 'robocsl' has no attribute {name!r}")
