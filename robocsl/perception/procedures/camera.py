"""The `camera` procedure: an object's colour and outline, from one frame."""

import math
from itertools import product

import numpy as np

from robocsl.config.units import Length
from robocsl.errors import MeasurementError
from robocsl.perception.procedures.segmentation import Box, find_silhouette
from robocsl.perception.procedures.summaries import is_frame
from robocsl.perception.procedures.view import View
from robocsl.robot.drivers.sensors.camera import Frame, opencv
from robocsl.robot.kinematics.camera import CameraPose
from robocsl.robot.kinematics.frames import Pose

_FEATURES = ("red", "green", "brightness", "height-mm", "width-mm", "fill")


def camera(
    view: View, tallest: Length, margin: Length = 0.08, sensor: str = "camera"
) -> dict[str, float | None]:
    """Find the object where it should stand, give or take `margin`.

    `red` and `green` are shares of the sum of the three colours, so dimmer light does not change
    them. If nothing stands out from the background, every feature is 0.
    """
    frame = view.read(sensor)
    opencv()  # a missing extra is reported by the dry run, before anything moves
    if frame is None:
        return dict.fromkeys(_FEATURES)
    if not is_frame(frame) or sensor not in view.robot.sensors:
        raise MeasurementError(f"the sensor {sensor!r} gave no frame of 8-bit red, green and blue")
    rows, columns, _ = frame.shape
    pose = CameraPose.of(view.robot.arm, view.robot.sensors[sensor], view.joints())
    x, y, _ = Pose(view.robot.arm.torso_ahead, 0, view.bearing).ahead(view.centre)
    across, _, depth = pose.project(np.array([[x, y, tallest / 2]]), columns, rows)
    if depth[0] <= 0 or not 0 <= across[0] <= columns:
        raise MeasurementError("the object is out of the camera's view; check its `mount`")
    if (found := find_silhouette(frame, _bounds(pose, frame, view, tallest, margin))) is None:
        return dict.fromkeys(_FEATURES, 0.0)
    box, total = found.box, max(sum(found.colour), 1.0)
    millimetres = 1000 * float(depth[0]) / pose.focal_length(columns)
    values = (
        found.colour[0] / total,
        found.colour[1] / total,
        total / 765,
        (box.bottom - box.top) * millimetres / math.cos(pose.pitch),
        (box.right - box.left) * millimetres,
        found.fill,
    )
    return dict(zip(_FEATURES, values, strict=True))


def _bounds(pose: CameraPose, frame: Frame, view: View, tallest: float, margin: float) -> Box:
    """Return the part of the frame that any object could cover."""
    torso, radius = Pose(view.robot.arm.torso_ahead, 0, view.bearing), view.object_radius
    corners = [
        (*torso.ahead(view.centre + ahead).turned(math.pi / 2).ahead(left)[:2], up)
        for ahead, left, up in product(
            (-radius, radius),
            (-radius - margin, radius + margin),
            (-margin / 4, tallest + margin / 4),
        )
    ]
    columns, rows, _ = pose.project(np.array(corners), frame.shape[1], frame.shape[0])
    return Box(columns.min(), rows.min(), columns.max(), rows.max())
