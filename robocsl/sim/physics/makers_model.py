"""Loads the maker's own MJCF model of the SO-101, in place of the one built from measurements."""

from itertools import pairwise
from pathlib import Path

import mujoco
import numpy as np

from robocsl.arrays import Floats
from robocsl.errors import InputError
from robocsl.sim.physics import so101
from robocsl.sim.physics.solids import add_solid

_SLICE = 0.004  # Metres along a finger.


def load_arm(path: Path) -> mujoco.MjSpec:
    """Return the model without its motors, and with its fingers cut into convex slices.

    MuJoCo collides a mesh's convex hull, and the hull of a whole finger would fill the jaw.
    """
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        model = spec.compile()
        data = posed_as_drawn(model)
        for name in ("base", "shoulder", "wrist", *so101.FINGER_BODIES):
            model.body(name)
    except (ValueError, KeyError) as error:
        reason = str(error).strip("'\"").splitlines()[0].partition(". Valid names")[0]
        raise InputError(
            f"--physics-model: cannot use {path}: {reason}; give the maker's so101_new_calib.xml, "
            "with its assets beside it"
        ) from None
    meshes = [
        (name, geom, triangles(model, data, geom.id))
        for name in so101.FINGER_BODIES
        for geom in spec.body(name).geoms
        if geom.contype
    ]
    for part in [*spec.actuators, *spec.worldbody.geoms]:
        spec.delete(part)
    for name, geom, mesh in meshes:
        geom.contype = geom.conaffinity = 0
        for points in _slices(mesh):
            local = (points - data.body(name).xpos) @ data.body(name).xmat.reshape(3, 3)
            add_solid(spec, spec.body(name), local, so101.PLASTIC, group=geom.group)
    return spec


def posed_as_drawn(model: mujoco.MjModel) -> mujoco.MjData:
    data = mujoco.MjData(model)
    for joint, angle in zip(so101.JOINTS, so101.AS_DRAWN, strict=True):
        data.joint(joint).qpos = angle
    mujoco.mj_kinematics(model, data)
    return data


def triangles(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Floats:
    """Return a mesh's triangles in the world's frame, with shape (triangles, 3, 3)."""
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    placed: Floats = vertices @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
    return np.asarray(placed[faces])


def _slices(mesh: Floats) -> list[Floats]:
    """Cut a mesh across x. A slice is its vertices, and the points where its edges are cut."""
    starts, ends = mesh.reshape(-1, 3), np.roll(mesh, 1, axis=1).reshape(-1, 3)
    x = starts[:, 0]
    planes = np.linspace(x.min(), x.max(), int(np.ptp(x) / _SLICE) + 2)

    def cut(plane: float) -> Floats:
        crosses = (x < plane) & (ends[:, 0] > plane)
        start, edge = starts[crosses], (ends - starts)[crosses]
        points: Floats = start + edge * (plane - start[:, :1]) / edge[:, :1]
        return points

    return [
        np.unique(np.vstack([starts[(low <= x) & (x <= high)], cut(low), cut(high)]), axis=0)
        for low, high in pairwise(planes)
    ]
