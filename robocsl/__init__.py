"""Decide what to sense when sensing costs time.

docs/reference/python.md says what is kept from release to release. Everything else may change.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from robocsl._removed_modules import RemovedModules
from robocsl.errors import (
    HardwareError,
    InputError,
    MeasurementError,
    RobocslError,
    UnfamiliarValueWarning,
)

if TYPE_CHECKING:
    from robocsl.api import (
        Model,
        Outcome,
        Policy,
        load_model,
        load_policy,
        new_model,
        plan_policy,
        simulate,
    )
    from robocsl.runtime.client import Robot, connect

__all__ = [
    "HardwareError",
    "InputError",
    "MeasurementError",
    "Model",
    "Outcome",
    "Policy",
    "RobocslError",
    "Robot",
    "UnfamiliarValueWarning",
    "connect",
    "load_model",
    "load_policy",
    "new_model",
    "plan_policy",
    "simulate",
]

sys.meta_path.append(RemovedModules())


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'robocsl' has no attribute {name!r}")
    module = "runtime.client" if name in ("Robot", "connect") else "api"
    return getattr(import_module(f"robocsl.{module}"), name)


def __dir__() -> list[str]:
    return __all__
