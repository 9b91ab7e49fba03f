"""Draws the walls, bins, objects and robot as `visualization_msgs` markers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from robocsl.storage.recording.schema import Geometry, Scenery
from robocsl.ui.report.blocks import printable
from robocsl.ui.report.export.messages import Content, Message, Position, header, xyz

_CUBE, _CYLINDER, _LINE_STRIP, _TEXT = 1, 3, 4, 9
_DELETE_ALL = 3

_Colour = tuple[float, float, float, float]
_GREY, _WHITE = (0.6, 0.6, 0.6, 0.6), (1.0, 1.0, 1.0, 1.0)
_BLUE, _ORANGE, _GREEN = (0.0, 0.45, 0.7, 1.0), (0.9, 0.6, 0.0, 1.0), (0.0, 0.6, 0.45, 0.5)

# The robot is not told these sizes, so they are only for show. They are in metres.
_WALL_HEIGHT, _OBJECT_HEIGHT, _THICKNESS, _TEXT_HEIGHT = 0.3, 0.1, 0.02, 0.05


class ShownObject(NamedTuple):
    x: float
    y: float
    caption: str = ""
    obstacles: Sequence[tuple[float, float, float]] = ()
    """The x, y and radius of each one that was reported with the object."""


def marker_array(now: int, markers: Iterable[Content]) -> Message:
    """Each array replaces the last one whole, so that a viewer can jump to any time."""
    clear = {"action": _DELETE_ALL, "frame": "map"}
    stamped = [
        marker | {"id": number, "header": header(now, marker["frame"])}
        for number, marker in enumerate([clear, *markers])
    ]
    return Message(now, "/markers", {"markers": stamped})


def scenery_markers(scenery: Scenery) -> list[Content]:
    markers = []
    if scenery.room is not None:
        length, width = scenery.room
        out, z = _THICKNESS / 2, _WALL_HEIGHT / 2
        for y in (-out, width + out):
            size = (length, _THICKNESS, _WALL_HEIGHT)
            markers.append(_marker("walls", _CUBE, (length / 2, y, z), size, _GREY))
        for x in (-out, length + out):
            size = (_THICKNESS, width, _WALL_HEIGHT)
            markers.append(_marker("walls", _CUBE, (x, width / 2, z), size, _GREY))
    for name, (x, y, radius, height) in scenery.bins.items():
        markers += [_upright("bins", x, y, radius, height, _GREEN), _caption(x, y, height, name)]
    return markers


def object_markers(objects: Iterable[ShownObject], radius: float) -> list[Content]:
    markers = []
    for x, y, caption, obstacles in objects:
        markers.append(_upright("objects", x, y, radius, _OBJECT_HEIGHT, _ORANGE))
        markers += [_caption(x, y, _OBJECT_HEIGHT, caption)] if caption else []
        markers += [_upright("obstacles", *each, _OBJECT_HEIGHT, _GREY) for each in obstacles]
    return markers


def robot_markers(body: Geometry, has_arm_frames: bool) -> list[Content]:
    """A bar for each link and a disc for the base. They move with their frames."""
    markers = []
    if body.base_radius is not None:
        disc = _upright("robot", 0, 0, body.base_radius, 2 * _THICKNESS, _BLUE)
        markers.append(disc | {"frame": "base_link"})
    if has_arm_frames:
        height = body.shoulder_height
        column = _upright("robot", body.torso_ahead, 0, _THICKNESS, height, _BLUE)
        markers.append(column | {"frame": "base_link"})
        links = {"upper_arm": body.upper_arm, "forearm": body.forearm, "hand": body.hand}
        for name, length in ({"torso": body.shoulder_ahead} | links).items():
            size = (max(abs(length), _THICKNESS), 2 * _THICKNESS, _THICKNESS)
            bar = _marker("robot", _CUBE, (length / 2, 0, 0), size, _BLUE)
            markers.append(bar | {"frame": f"{name}_link"})
    return [marker | {"frame_locked": True} for marker in markers]


def path_markers(path: Sequence[tuple[float, float]]) -> list[Content]:
    line = _marker("path", _LINE_STRIP, (0, 0, 0), (_THICKNESS / 4, 0, 0), _BLUE)
    return [line | {"points": [xyz((x, y, 0)) for x, y in path]}] if len(path) > 1 else []


def _upright(
    group: str, x: float, y: float, radius: float, height: float, colour: _Colour
) -> Content:
    return _marker(group, _CYLINDER, (x, y, height / 2), (2 * radius, 2 * radius, height), colour)


def _caption(x: float, y: float, above: float, text: str) -> Content:
    marker = _marker("captions", _TEXT, (x, y, above + _TEXT_HEIGHT), (0, 0, _TEXT_HEIGHT), _WHITE)
    return marker | {"text": printable(text)}


def _marker(group: str, shape: int, centre: Position, size: Position, colour: _Colour) -> Content:
    return {
        "frame": "map",
        "ns": group,
        "type": shape,
        "pose": {"position": xyz(centre), "orientation": {"w": 1.0}},
        "scale": xyz(size),
        "color": dict(zip("rgba", colour, strict=True)),
    }
