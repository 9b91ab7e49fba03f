"""Loads a driver that another package offers by entry point."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any

from robocsl.errors import HardwareError, InputError, describe_unknown


def load_plugin(group: str, name: str, spec: object, built_in: Iterable[str]) -> Any:
    """Call the named entry point with its part of the robot file, and return the result."""
    plugins = entry_points(group=group)
    if name not in plugins.names:
        unknown = describe_unknown("driver", name, [*built_in, *sorted(plugins.names)])
        raise InputError(f"{unknown}, or install the package that offers it")
    try:
        return plugins[name].load()(spec)
    except HardwareError:
        raise
    except Exception as error:
        raise InputError(
            f"cannot load the driver {name!r}: {error!r}; check its package, and the robot "
            "file's `options`"
        ) from error
