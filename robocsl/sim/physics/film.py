"""Draws a grasp by ray casting, which needs no display and no graphics driver."""

from functools import partial
from io import BytesIO

import mujoco
import numpy as np
from PIL import Image

from robocsl.arrays import Floats
from robocsl.sim.physics.rays import cast
from robocsl.sim.physics.stage import Stage, T

_WIDTH, _HEIGHT, _FOCAL_LENGTH = 440, 330, 540  # Pixels.
_CAMERA = np.array([0.2, -0.55, 0.42])  # From what it looks at, as the robot faces the object.
_LIGHT = np.array([0.3, -0.5, 0.81])
_AMBIENT, _TILE, _FAR = 0.45, 0.1, 20.0
_BEFORE_LIFT, _AFTER_RELEASE = 32, 10  # Frames, which are a tenth of a second apart.
_STILLS = (-_BEFORE_LIFT, -8, 12)  # Frames from the lift. The last still is the outcome.
_MAX_FILM_FRAMES = 48


def render(stage: Stage[T], suffix: str) -> bytes:
    """Return an animated GIF of the first object's grasp and delivery, or a PNG of four moments."""
    last = len(stage.frames) - 1
    index, (lift, release) = next(iter(stage.held_frames.items()), (0, (last, last)))
    last, picture = min(release + _AFTER_RELEASE, last), partial(_picture, stage, index)
    out = BytesIO()
    if suffix == ".gif":
        moments = np.unique(np.linspace(max(lift - _BEFORE_LIFT, 0), last, _MAX_FILM_FRAMES))
        first, *rest = (picture(round(moment)) for moment in moments)
        first.save(out, "GIF", save_all=True, append_images=rest, duration=160, loop=0)
    else:
        sheet = Image.new("RGB", (2 * _WIDTH + 4, 2 * _HEIGHT + 4), "white")
        for i, frame in enumerate([*np.clip(np.add(_STILLS, lift), 0, last), last]):
            sheet.paste(picture(frame), (i % 2 * (_WIDTH + 4), i // 2 * (_HEIGHT + 4)))
        sheet.save(out, "PNG", optimize=True)
    return out.getvalue()


def _picture(stage: Stage[T], index: int, frame: int) -> Image.Image:
    model = stage.model
    data = mujoco.MjData(model)
    data.qpos[:] = stage.frames[frame]
    mujoco.mj_kinematics(model, data)
    shoulder, target = data.body("shoulder").xpos, data.xipos[stage.objects[index].id]
    centre = (0.5 * shoulder + 0.5 * target) * [1, 1, 0] + [0, 0, 0.12]
    facing = data.body("chassis").xmat.reshape(3, 3)
    eye = centre + facing @ _CAMERA
    rays = _pixel_rays(centre - eye)
    geoms, ranges, normals = cast(model, data, eye, rays, _FAR)
    materials = model.geom_matid[geoms]
    colours = model.geom_rgba[geoms, :3]
    colours[materials >= 0] = model.mat_rgba[materials[materials >= 0], :3]
    light = _AMBIENT + (1 - _AMBIENT) * np.clip(normals @ (facing @ _LIGHT), 0, 1)
    tiles = np.floor((eye + rays * ranges[:, None])[:, :2] / _TILE).sum(axis=1) % 2
    light *= np.where(geoms == model.geom("floor").id, 1.1 - 0.07 * tiles, 1)
    pixels = np.where(geoms[:, None] < 0, 1, colours * light[:, None]).clip(0, 1)
    return Image.fromarray((255 * pixels).astype(np.uint8).reshape(_HEIGHT, _WIDTH, 3))


def _pixel_rays(forward: Floats) -> Floats:
    right = np.cross(forward, [0, 0, 1])
    axes = np.array([right, np.cross(forward, right), forward])
    rows, columns = np.indices((_HEIGHT, _WIDTH)).reshape(2, -1)
    pixels = np.column_stack([columns - _WIDTH / 2, rows - _HEIGHT / 2, rows * 0 + _FOCAL_LENGTH])
    rays: Floats = pixels @ (axes / np.linalg.norm(axes, axis=1, keepdims=True))
    return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))
