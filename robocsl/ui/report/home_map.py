"""Draws a home or a room from above as SVG, in centimetres, for the report and the page."""

import io
import math
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape

import numpy as np
from PIL import Image

from robocsl.config.ros_map import FREE, OCCUPIED, UNKNOWN, RosMap
from robocsl.mission.overview import Overview, Point
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage.history import History
from robocsl.storage.pictures import main_picture
from robocsl.ui.report.blocks import count, printable
from robocsl.ui.report.plots.figures import BLUE, GREY, INK, RED, colour

LEGEND = (
    "White is floor, and dark is in the way. A dot has its bin's colour; grey was left, "
    "orange is a question, and a ring is still to do. Red is no-go."
)

_QUESTION = "#d55e00"
_MARGIN, _LEAST_SIDE = 35, 250
_MOST_THUMBNAILS = 60


def home_svg(
    home: Overview, history: History, *, thumbnails: bool = False, mark: Point | None = None
) -> str:
    """`mark` is a place to point out."""
    rows, columns = np.nonzero(home.grid.cells != UNKNOWN)
    seen = (columns + 1j * rows) * home.grid.resolution * np.exp(1j * home.grid.origin[2])
    seen = np.append(seen + complex(*home.grid.origin[:2]), complex(*(home.robot or (0, 0))[:2]))
    low, high = (f([100 * seen.real, -100 * seen.imag], axis=1) for f in (np.min, np.max))
    size = np.maximum(high - low + 2 * _MARGIN, _LEAST_SIDE)
    (left, top), unit = (low + high - size) / 2, float(size.max()) / 100
    colours = {name: colour(number) for number, name in enumerate(history.bin_tags or home.bins)}
    parts = [
        _ground(home.grid),
        f'<polyline points="{_points(home.path)}" fill="none" stroke="#9db8d2" '
        f'stroke-width="{0.4 * unit:.1f}" stroke-linejoin="round"/>',
        *(
            f'<polygon points="{_points(zone)}" fill="{RED}" fill-opacity=".22" stroke="{RED}" '
            f'stroke-width="{0.5 * unit:.1f}"/>'
            for zone in home.zones
        ),
        *(_bin(name, pose, colours.get(name, GREY), unit) for name, pose in home.bins.items()),
        *_objects(home, history, colours, unit, thumbnails),
    ]
    if home.robot is not None:
        parts.append(
            f'<g transform="{_placed(home.robot)}"><title>The robot</title><circle r="15" '
            f'fill="{INK}" stroke="white" stroke-width="2"/><path d="M11 0-5 7-2 0-5-7z" '
            'fill="white"/></g>'
        )
    if mark is not None:
        parts.append(
            f'<circle transform="{_placed(Pose(*mark))}" r="{5 * unit:.1f}" fill="{_QUESTION}" '
            f'stroke="{_QUESTION}" stroke-opacity=".3" stroke-width="{9 * unit:.1f}"/>'
        )
    parts.append(
        f'<path d="M{left + 3 * unit:.0f} {top + size[1] - 3 * unit:.0f}h100" stroke="{GREY}" '
        f'stroke-width="{0.5 * unit:.1f}"/><text x="{left + 3 * unit:.0f}" fill="{GREY}" '
        f'y="{top + size[1] - 4.5 * unit:.0f}">1 m</text>'
    )
    label = (
        f"The map: {count(len(home.bins), 'bin')}, {count(len(home.objects), 'object')} and "
        f"{count(len(home.zones), 'no-go zone')}"
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{label}" '
        f'viewBox="{left:.0f} {top:.0f} {size[0]:.0f} {size[1]:.0f}" font-family="sans-serif" '
        f'font-size="{3.4 * unit:.1f}">{"".join(parts)}</svg>'
    )


def _ground(grid: RosMap) -> str:
    image = Image.fromarray(((grid.cells == FREE) + 2 * (grid.cells == OCCUPIED)).astype(np.uint8))
    image.putpalette([0, 0, 0, 0, 255, 255, 255, 255, 82, 96, 109, 255], "RGBA")
    image.save(encoded := io.BytesIO(), "PNG", compress_level=1)
    side = 100 * grid.resolution
    return (
        f'<image transform="{_placed(Pose(*grid.origin))} scale({side:g} {-side:g})" '
        f'width="{image.width}" height="{image.height}" image-rendering="pixelated" '
        f'href="data:image/png;base64,{b64encode(encoded.getvalue()).decode()}"/>'
    )


def _bin(name: str, pose: Pose, fill: str, unit: float) -> str:
    return (
        f'<rect transform="{_placed(pose)}" x="-15" y="-15" width="30" height="30" rx="4" '
        f'fill="{fill}"/><text transform="{_placed(Pose(pose.x, pose.y + 0.24))}" fill="{INK}" '
        f'text-anchor="middle" stroke="white" stroke-width="{0.8 * unit:.1f}" '
        f'paint-order="stroke">{escape(printable(name[:20]))}</text>'
    )


def _objects(
    home: Overview, history: History, colours: dict[str, str], unit: float, thumbnails: bool
) -> Iterator[str]:
    numbers = set(history.numbers)
    for age, (number, place) in enumerate(reversed(home.objects)):
        fill, line, title, picture = "white", BLUE, "Still to do", None
        if number is not None and number in numbers:
            record = history.record(number)
            fill = colours.get(record.bin or "", _QUESTION if record.is_open_question else GREY)
            line, title = "white", f"{number}. {record.taught or record.decision or 'unknown'}"
            if thumbnails and age < _MOST_THUMBNAILS:
                picture = main_picture(history.path.parent, record)
        side, radius = 5 * unit, (3.5 if picture else 2.2) * unit
        yield (
            f'<g transform="{_placed(Pose(*place))}"><title>{escape(printable(title))}</title>'
            f'<circle r="{radius:.1f}" fill="{fill}" stroke="{line}" '
            f'stroke-width="{unit / 2:.1f}"/>'
        )
        if picture is not None:
            yield (
                f'<image x="{-side / 2:.1f}" y="{-side / 2:.1f}" width="{side:.1f}" '
                f'height="{side:.1f}" '
                f'href="data:image/jpeg;base64,{b64encode(picture.read_bytes()).decode()}"/>'
            )
        elif number in numbers:
            yield (
                f'<text dy=".35em" text-anchor="middle" font-size="{2.4 * unit:.1f}" '
                f'fill="white">{number}</text>'
            )
        yield "</g>"


def _placed(pose: Pose) -> str:
    """SVG's y runs down."""
    turn = -math.degrees(pose.heading)
    return f"translate({100 * pose.x:.1f} {-100 * pose.y:.1f}) rotate({turn:.1f})"


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{100 * x:.0f},{-100 * y:.0f}" for x, y in points)
