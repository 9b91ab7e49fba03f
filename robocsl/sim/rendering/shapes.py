"""An object's shape: textured surfaces to draw, and convex parts to collide."""

import hashlib
import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from platformdirs import user_cache_path

from robocsl.arrays import Floats, Ints
from robocsl.errors import InputError
from robocsl.io.text import read_bytes, write_bytes
from robocsl.sim.rendering.textures import Texture, read_texture

MAX_BYTES, MAX_FACES = 32 << 20, 200_000
_LONGEST_SIDES = 0.005, 1.0  # Metres.
_MAX_PARTS, _VOXELS, _PART_VERTICES, _VOLUME_ERROR_PERCENT, _DEPTH = 12, 60_000, 32, 4.0, 5
_GREY = np.full((2, 2, 3), 170, np.uint8)
HIDDEN = 3
"""The group of the geoms that collide but are not drawn."""
SHADOWLESS = 1
"""The group of the geoms that are drawn but cast no shadow."""


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Floats
    faces: Ints
    uv: Floats
    """Each vertex's place in the texture, from its top left corner."""
    texture: Texture


@dataclass(frozen=True, eq=False)
class Shape:
    surfaces: tuple[Surface, ...]
    parts: tuple[Floats, ...]

    @property
    def vertices(self) -> Floats:
        return np.vstack(self.parts)


def read_shape(mesh: Path, texture: Path | None) -> Shape:
    """Read a mesh in metres, in any format that trimesh knows."""
    import trimesh

    data = read_bytes(mesh, MAX_BYTES)
    try:
        kind = mesh.suffix[1:].lower()
        loaded = trimesh.load_mesh(io.BytesIO(data), kind, process=False, skip_materials=True)
        vertices, faces = np.array(loaded.vertices, float), np.array(loaded.faces, int)
    except Exception:  # each of trimesh's readers fails in its own way
        vertices, faces = np.zeros((0, 3)), np.zeros((0, 3), int)
    if len(faces) < 4 or not np.isfinite(vertices).all() or faces.max() >= len(vertices):
        raise InputError(f"{mesh} holds no solid that can be read; save it as a Wavefront .obj")
    if len(faces) > MAX_FACES:
        raise InputError(f"{mesh} has more than the limit of {MAX_FACES:,} faces; simplify it")
    longest, (least, most) = np.ptp(vertices, axis=0).max(), _LONGEST_SIDES
    if not least <= longest <= most:
        raise InputError(f"{mesh} is {longest:.3g} m long; scale it to metres, {least} to {most} m")
    uv = getattr(loaded.visual, "uv", None)
    if texture is not None and uv is None:
        raise InputError(f"{mesh} has no texture coordinates; add them, or leave out `texture`")
    uv = np.zeros((len(vertices), 2)) if uv is None else np.array(uv) * [1, -1] + [0, 1]
    surface = Surface(vertices, faces, uv, read_texture(texture) if texture else _GREY)
    return Shape((surface,), _convex_parts(vertices, faces))


def _convex_parts(vertices: Floats, faces: Ints) -> tuple[Floats, ...]:
    """V-HACD's approximate decomposition. It takes about a second, so it is cached."""
    import vhacdx

    settings = _MAX_PARTS, _VOXELS, _VOLUME_ERROR_PERCENT, _DEPTH
    key = hashlib.sha256(vertices.tobytes() + faces.tobytes() + repr(settings).encode())
    path = user_cache_path("robocsl") / "convex-parts" / f"{key.hexdigest()[:24]}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as cached:
        return tuple(cached.values())
    hulls = vhacdx.compute_vhacd(
        vertices,
        faces.astype(np.uint32),
        *settings,
        maxNumVerticesPerCH=_PART_VERTICES,
        asyncACD=False,
    )
    parts = tuple(points for points, _ in hulls if _is_solid(points))
    if not parts:
        raise InputError("the mesh is flat; give it some thickness")
    with suppress(OSError, InputError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(encoded := io.BytesIO(), *parts)
        write_bytes(path, encoded.getvalue())
    return parts


def _is_solid(points: Floats) -> bool:
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return len(points) >= 4 and bool(spreads[-1] > 2e-4)


def add_material(spec: mujoco.MjSpec, texture: Texture, **keys: object) -> str:
    """Add a matt material with this texture, and return its name."""
    name, (height, width, _) = f"material-{len(spec.materials)}", texture.shape
    added = spec.add_texture(
        name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=width, height=height, nchannel=3
    )
    added.data = texture.tobytes()
    material = spec.add_material(name=name, specular=0.1, **keys)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name


def add_surface(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, surface: Surface, material: str | None = None
) -> mujoco.MjsGeom:
    """Add something that is drawn, but has no mass and does not collide."""
    name = f"surface-{len(spec.meshes)}"
    spec.add_mesh(
        name=name,
        uservert=surface.vertices.ravel(),
        userface=surface.faces.ravel(),
        usertexcoord=surface.uv.ravel(),
        userfacetexcoord=surface.faces.ravel(),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )
    return body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=name,
        material=material or add_material(spec, surface.texture),
        contype=0,
        conaffinity=0,
        mass=0,
    )
