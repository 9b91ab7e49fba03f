"""A printed sheet, which the simulated owner tapes to a box and stands before the robot."""

from dataclasses import dataclass

import mujoco
import numpy as np

from robocsl.robot.cameras import board
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.things import add_fixture, add_tag
from robocsl.sim.rendering.shapes import Surface, add_surface

_BOX = 0.04, 0.16, 0.11  # Half its sides.
_ASKEW = 0.06  # Radians. Nobody stands it square to the robot.
_PAPER = 0.297, 0.21


@dataclass(frozen=True)
class Sheet:
    pose: Pose
    """Of the robot, were it to drive up to the sheet."""
    tag: int | None
    """None for the calibration board."""

    def added_to(self, home: mujoco.MjSpec) -> mujoco.MjSpec:
        spec, (depth, _, height) = home.copy(), _BOX
        body = add_fixture(spec, self.pose.turned(np.pi + _ASKEW))
        body.name = "sheet"
        box = mujoco.mjtGeom.mjGEOM_BOX
        body.add_geom(type=box, pos=[-depth, 0, height], size=_BOX, rgba=[0.6, 0.45, 0.3, 1])
        if self.tag is None:
            add_surface(spec, body, _board_sheet())
        else:
            add_tag(spec, body, self.tag, [0, 0, height])
        return spec


def _board_sheet() -> Surface:
    picture = board.board_picture()
    pixel = board.WIDTH / picture.shape[1]
    margins = np.round((np.array(_PAPER[::-1]) / pixel - picture.shape) / 2).astype(int)
    paper = np.pad(picture, np.column_stack([margins, margins]), constant_values=255)
    height, width = np.array(paper.shape) * pixel
    uv = np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]], float)
    vertices = np.column_stack([np.full(5, 0.001), (uv - [0.5, 1]) * [width, -height]])
    vertices[4] = -0.002, 0, height / 2  # a mesh must not be flat
    faces = np.array([[0, 1, 2], [0, 2, 3], [4, 1, 0], [4, 2, 1], [4, 3, 2], [4, 0, 3]])
    return Surface(vertices, faces, uv, np.repeat(paper[..., None] // 8 * 7 + 20, 3, axis=2))
