"""Draws a home from above: its map, the robot's path, the bins and each object's picture."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.patches import Polygon

from robocsl.config.ros_map import FREE, OCCUPIED
from robocsl.errors import InputError
from robocsl.io.pictures import read_picture
from robocsl.robot.kinematics.frames import Pose
from robocsl.storage import home
from robocsl.storage.history import History
from robocsl.storage.pictures import pictures_of
from robocsl.storage.records import Record

_GROUND = ListedColormap(["#e4e4e4", "white", "#444444"])
_BIN_COLOURS = "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b"
_LEFT, _QUESTION = "#888888", "#d55e00"
_THUMBNAIL_POINTS, _MOST_THUMBNAILS = 30, 60
_OFFSETS = [
    (r * np.cos(a), r * np.sin(a)) for r in (0.07, 0.13) for a in np.arange(8) * np.pi / 4 + 0.8
]


def home_figure(state: Path, history: History) -> Figure | None:
    """None if the folder holds no map."""
    if (grid := home.load_map(state)) is None:
        return None
    survey, (left, bottom, _) = home.load_survey(state), grid.origin
    height, width = np.array(grid.cells.shape) * grid.resolution
    figure = Figure((7.5, float(np.clip(7 * height / width, 3, 9)) + 0.6), layout="constrained")
    axes = figure.subplots()
    shades = (grid.cells == FREE) + 2 * (grid.cells == OCCUPIED)
    extent = left, left + width, bottom, bottom + height
    axes.imshow(shades, _GROUND, vmin=0, vmax=2, origin="lower", extent=extent)
    axes.set(xlabel="x, metres", ylabel="y, metres")
    if survey.path:
        axes.plot(*np.transpose(survey.path), color="#9db8d2", linewidth=1, label="path")
        axes.plot(*survey.path[0], "^", color="black", label="start")
    for zone in home.load_zones(state).no_go:
        axes.add_patch(Polygon(zone, facecolor="none", edgecolor=_QUESTION, hatch="//"))
    colours = {name: _BIN_COLOURS[i % len(_BIN_COLOURS)] for i, name in enumerate(history.bin_tags)}
    for name, tag in history.bin_tags.items():
        if tag in survey.tags:
            square = [(0, -0.15), (0, 0.15), (-0.3, 0.15), (-0.3, -0.15)]
            corners = [Pose(*survey.tags[tag]).then(Pose(*corner))[:2] for corner in square]
            axes.add_patch(
                Polygon(corners, color=colours[name], label=f"bin: {name}".replace("$", r"\$"))
            )
    taken = [np.array(place) for place in survey.objects.values()]
    for number, place in list(survey.objects.items())[-_MOST_THUMBNAILS:]:
        if number in history.numbers:
            record = history.record(number)
            colour = _colour(record, colours)
            axes.plot(*place, "o", color=colour, markersize=5)
            if (picture := _thumbnail(state, record)) is not None:
                spots = place + np.array(_OFFSETS) * max(width, height)
                room = np.linalg.norm(spots[:, None] - taken, axis=-1).min(axis=1)
                taken.append(spots[np.minimum(room, 0.068 * max(width, height)).argmax()])
                frame, line = (
                    {"edgecolor": colour, "linewidth": 2},
                    {"arrowstyle": "-", "color": colour},
                )
                axes.add_artist(
                    AnnotationBbox(
                        picture, place, tuple(taken[-1]), pad=0.1, bboxprops=frame, arrowprops=line
                    )
                )
    for label, colour in (("left", _LEFT), ("question", _QUESTION)):
        axes.plot([], [], "o", color=colour, label=label)
    figure.legend(loc="outside lower center", ncols=6, frameon=False)
    figure.draw_without_rendering()  # it is cropped to its contents, so those must be in place
    return figure


def _colour(record: Record, colours: Mapping[str, str]) -> str:
    return colours.get(record.bin or "", _QUESTION if record.is_open_question else _LEFT)


def _thumbnail(state: Path, record: Record) -> OffsetImage | None:
    paths = pictures_of(state, record)
    try:
        picture = read_picture(paths.get("near") or next(iter(paths.values())))
    except (InputError, StopIteration):
        return None
    return OffsetImage(picture, zoom=_THUMBNAIL_POINTS / len(picture))
