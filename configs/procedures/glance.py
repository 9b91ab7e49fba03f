"""A sensing procedure is one function, from a view and its parameters to named features."""

from robocsl.extend import Length, View


def glance(view: View, heights: list[Length]) -> dict[str, float | None]:
    """Look straight ahead from a few heights, twice each so that a lost ping does no harm."""
    echoes = view.scan(view.rest._replace(height=height) for height in heights for _ in range(2))
    return {
        "highest-m": max((echo.aim.height for echo in echoes), default=None),
        "nearest-m": min((echo.range for echo in echoes), default=None),
    }
