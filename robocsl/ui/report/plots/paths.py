"""The robot's path around its objects, seen from above."""

import math
from collections import Counter
from collections.abc import Sequence

from matplotlib import patches
from matplotlib.figure import Figure

from robocsl.config.robot import RobotSpec
from robocsl.config.scene import Scene
from robocsl.robot.kinematics.frames import Circle, Pose
from robocsl.storage.records import Trace
from robocsl.ui.report.plots.figures import BLUE, GREEN, GREY, INK, ORANGE, add_legend, new_figure
from robocsl.world.routes import Routes

RobotAndScene = tuple[RobotSpec, Scene]

_DEFAULT_OBJECT_RADIUS = 0.05
"""In metres, for a run whose scene is unknown."""


def path_of(trace: Trace, setup: RobotAndScene | None) -> list[tuple[float, float]]:
    """Return the corners of the base's path, in metres in the object's frame.

    A journal holds only the poses at which the base stood, so the routes are planned again.
    """
    pose = Pose(0, 0).seen_from(Pose(*trace.target))
    stands = [Pose(*stand) for stand in trace.stands if stand is not None]
    routes = None
    if setup and setup[0].base:
        spec, scene = setup
        routes = Routes(spec, pose, stands, _obstacles(trace), scene.object_radius)
    points = [(pose.x, pose.y)]
    for stand in stands:
        segments = routes.segments(pose, stand) if routes else None
        if segments is None:  # the scene is not the run's, so use straight lines from here on
            routes = None
        for turn, drive in segments or ():
            pose = pose.turned(turn).ahead(drive)
            points.append((pose.x, pose.y))
        points.append((stand.x, stand.y))
        pose = stand
    return points


def paths_figure(title: str, traces: Sequence[Trace], setup: RobotAndScene | None) -> Figure:
    """Overlay the paths of several objects. What more of them share is darker or larger."""
    figure, axes = new_figure(4, 4)
    radius = setup[1].object_radius if setup else _DEFAULT_OBJECT_RADIUS
    axes.add_patch(patches.Circle((0, 0), radius, color=ORANGE, label="object"))
    obstacles = [obstacle for trace in traces for obstacle in _obstacles(trace)]
    opacity = max(0.15, 0.7 / len(traces))
    for number, (x, y, size) in enumerate(obstacles):
        label = None if number else "obstacle"
        axes.add_patch(patches.Circle((x, y), size, color=GREY, alpha=opacity, lw=0, label=label))
    paths = Counter(tuple(path_of(trace, setup)) for trace in traces)
    for path, times in paths.items():
        axes.plot(*zip(*path, strict=True), color=BLUE, alpha=max(0.35, times / len(traces)))
    axes.plot(*zip(*(path[0] for path in paths), strict=True), ".", color=INK, label="start")
    stands = Counter(s[:2] for trace in traces for s in dict.fromkeys(trace.stands) if s)
    areas = [(4 + 6 * math.sqrt(times / len(traces))) ** 2 for times in stands.values()]
    xs, ys = [x for x, _ in stands], [y for _, y in stands]
    axes.scatter(xs, ys, areas, color=GREEN, zorder=3, label="viewpoint")
    half = 1.1 * max(3 * radius, *map(abs, axes.dataLim.extents))
    axes.set(title=title, xlabel="x, m", ylabel="y, m", xlim=(-half, half), ylim=(-half, half))
    add_legend(axes)
    return figure


def _obstacles(trace: Trace) -> list[Circle]:
    return [Circle(*obstacle).seen_from(Pose(*trace.target)) for obstacle in trace.obstacles]
