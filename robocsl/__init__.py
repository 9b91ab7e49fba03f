"""Decide what to sense when sensing costs time.

docs/python.md says what is kept from release to release. Everything else may change.
"""

from typing import TYPE_CHECKING

from robocsl.core.errors import HardwareError, InputError, MeasurementError, RobocslError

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

__all__ = [
    "HardwareError",
    "InputError",
    "MeasurementError",
    "Model",
    "Outcome",
    "Policy",
    "RobocslError",
    "load_model",
    "load_policy",
    "new_model",
    "plan_policy",
    "simulate",
]


def __getattr__(name: str) -> object:
    """Import on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'robocsl' has no attribute {name!r}")
    from robocsl import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
