"""The simulated cameras: where they really sit, the light, and MuJoCo's renderer."""

import threading
from typing import NamedTuple

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from robocsl.arrays import Bools, Floats
from robocsl.config.cameras import CameraSpec
from robocsl.config.robot import RobotSpec
from robocsl.config.units import DEGREE
from robocsl.sim.noise import Noise
from robocsl.sim.physics.solids import add_solid, box
from robocsl.sim.physics.stage import Stage, T
from robocsl.sim.rendering.opengl import new_context
from robocsl.sim.rendering.optics import Optics
from robocsl.sim.rendering.shapes import HIDDEN, SHADOWLESS

DELAY = 0.1
_MOUNT_SD, _MOUNT_TURN_SD, _MAST_SD = 0.003, 1.5 * DEGREE, 0.5 * DEGREE
_LIGHT_SHARE, _TINT_SHARE, _GAINS = 0.25, 0.1, (0.35, 1.9)
_SHUTTER_SECONDS, _MOTION_SECONDS = 0.01, 0.04
_LIGHT_ELEVATIONS = 45 * DEGREE, 80 * DEGREE
_SHADOW_RADIUS, _SHADOW_PIXELS = 1.3, 1024  # Shadows fall within this of what the camera faces.
_LINKS = {"base": "chassis", "hand": "gripper"}
_HOUSING = box((-0.024, -0.003), (-0.016, 0.016), (-0.016, 0.016))
_HOUSING_MASS, _BLACK = 0.02, (0.1, 0.1, 0.1)
_DISTANCE = (0.6, 0.6, 0.62)  # The colour of whatever lies beyond the world.
_MAX_GEOMS = 20_000


class View(NamedTuple):
    """An ideal camera. The axes are the columns of `rotation`: forward, left and up."""

    position: Floats
    rotation: Floats
    size: tuple[int, int]
    field_of_view: float
    """From top to bottom."""


class Cameras:
    """The constructor fixes the cameras to the robot's model, each a little off its mount."""

    def __init__(self, model: mujoco.MjSpec, robot: RobotSpec, noise: Noise) -> None:
        self._specs, self._noise = robot.cameras, noise
        self.optics = {name: Optics(spec, noise.apart()) for name, spec in self._specs.items()}
        for name, spec in self._specs.items():
            self._mount(model, name, spec)
        model.worldbody.add_light(
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, diffuse=[0.48] * 3, specular=[0.1] * 3
        )
        model.add_texture(
            type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT,
            rgb1=_DISTANCE,
            rgb2=_DISTANCE,
            width=4,
            height=24,
        )
        visual = model.visual
        visual.headlight.ambient, visual.headlight.diffuse = [0.36] * 3, [0.1] * 3
        visual.headlight.specular = [0] * 3
        visual.quality.shadowsize, visual.quality.offsamples = _SHADOW_PIXELS, 0
        model.stat.extent, visual.map.shadowclip = 1.0, _SHADOW_RADIUS
        visual.map.znear, visual.map.zfar = 0.01, 15.0
        self._side = max(max(optics.ideal_size) for optics in self.optics.values())
        visual.global_.offwidth = visual.global_.offheight = self._side
        self._renderer: _Renderer | None = None
        self.relight()

    def relight(self) -> None:
        noise = self._noise
        tint = np.array([noise.factor(_TINT_SHARE) for _ in range(3)])
        self._gains = np.clip(noise.factor(_LIGHT_SHARE), *_GAINS) * tint
        angles = noise.rng.uniform(0, 2 * np.pi), noise.rng.uniform(*_LIGHT_ELEVATIONS)
        self._light = Rotation.from_euler("ZY", angles).apply([1, 0, 0])

    def photograph(self, stage: Stage[T], name: str, overexposure: float = 1.0) -> bytes:
        """The JPEG that arrives now, which shows the moment `DELAY` ago."""
        before = self.view(stage, name, DELAY + _MOTION_SECONDS)
        view = self.view(stage, name, DELAY)
        # The scene is taken to be half a metre off, to turn a shift of the camera into an angle.
        moved = (view.position - before.position) / 0.5 + (view.rotation - before.rotation)[:, 0]
        swept = (moved @ view.rotation)[1:] * _SHUTTER_SECONDS / _MOTION_SECONDS
        if self._specs[name].mount.link == "hand":
            sway = Rotation.from_euler("y", self._noise.error(_MAST_SD)).as_matrix()
            view = view._replace(rotation=view.rotation @ sway)
        ideal = self.render(stage, view, DELAY)
        return self.optics[name].expose(ideal, self._gains, swept, overexposure)

    def view(self, stage: Stage[T], name: str, seconds_ago: float = 0.0) -> View:
        data, optics = self._renderer_of(stage).data, self.optics[name]
        stage.recall(seconds_ago, data)
        body = data.body(f"{name}-camera")
        pose = body.xpos.copy(), body.xmat.reshape(3, 3).copy()
        return View(*pose, optics.ideal_size, optics.ideal_field_of_view)

    def render(self, stage: Stage[T], view: View, seconds_ago: float = 0.0) -> NDArray[np.uint8]:
        renderer = self._renderer_of(stage)
        stage.recall(seconds_ago, renderer.data)
        return renderer.render(view, self._light)

    def geoms_seen(self, stage: Stage[T], view: View) -> NDArray[np.int32]:
        """The geom at each pixel of an ideal camera, or -1. Only tools and tests may know this."""
        renderer = self._renderer_of(stage)
        stage.recall(0.0, renderer.data)
        return renderer.identify(view)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def _renderer_of(self, stage: Stage[T]) -> "_Renderer":
        if self._renderer is None or not self._renderer.suits(stage.model):
            self.close()
            self._renderer = _Renderer(stage.model, self._side)
        return self._renderer

    def _mount(self, model: mujoco.MjSpec, name: str, camera: CameraSpec) -> None:
        mount = camera.mount
        shift, twist = (
            np.array([self._noise.error(sd) for _ in range(3)])
            for sd in (_MOUNT_SD, _MOUNT_TURN_SD)
        )
        turn = Rotation.from_euler("ZYX", [mount.yaw, -mount.pitch, mount.roll])
        body = model.body(_LINKS[mount.link]).add_body(
            name=f"{name}-camera",
            pos=np.array([mount.ahead, mount.left, mount.up]) + shift,
            quat=(turn * Rotation.from_rotvec(twist)).as_quat(scalar_first=True),
        )
        add_solid(model, body, _HOUSING, _BLACK, mass=_HOUSING_MASS)


class _Renderer:
    def __init__(self, model: mujoco.MjModel, side: int) -> None:
        self._model, self.data = model, mujoco.MjData(model)
        self._thread, self._opengl = threading.get_ident(), new_context(side)
        self._opengl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene = mujoco.MjvScene(model, _MAX_GEOMS)

    def suits(self, model: mujoco.MjModel) -> bool:
        """An OpenGL context belongs to the thread that made it."""
        return model is self._model and self._thread == threading.get_ident()

    def render(self, view: View, light: Floats) -> NDArray[np.uint8]:
        faced = (view.position + view.rotation[:, 0] * _SHADOW_RADIUS / 2) * [1, 1, 0]
        from_axis = np.linalg.norm(np.cross(self.data.geom_xpos - faced, light), axis=1)
        self._aim(view, from_axis < np.sqrt(2) * _SHADOW_RADIUS + self._model.geom_rbound)
        sun = self._scene.lights[self._scene.nlight - 1]
        sun.dir, sun.pos = light, faced - 4 * light
        return self._draw(view, "mjRND_SHADOW", "mjRND_SKYBOX")

    def identify(self, view: View) -> NDArray[np.int32]:
        self._aim(view, np.zeros(self._model.ngeom, bool))
        colours = self._draw(view, "mjRND_SEGMENT", "mjRND_IDCOLOR")
        ids = np.full(self._scene.ngeom + 1, -1, np.int32)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            ids[geom.segid + 1] = geom.objid
        return np.asarray(ids[colours @ np.array([1, 1 << 8, 1 << 16])])

    def close(self) -> None:
        if self._thread == threading.get_ident():  # otherwise it goes with its OpenGL context
            self._opengl.make_current()
            self._context.free()
        self._opengl.free()

    def _aim(self, view: View, casts_shadow: Bools) -> None:
        """MuJoCo culls nothing, so what can show neither itself nor its shadow is left out."""
        model, scene, groups = self._model, self._scene, self._model.geom_group.copy()
        casts_shadow = casts_shadow & (groups != SHADOWLESS)
        model.geom_group[~(casts_shadow | self._is_in(view))] = HIDDEN
        options = mujoco.MjvOption(), None, mujoco.MjvCamera()
        mujoco.mjv_updateScene(model, self.data, *options, mujoco.mjtCatBit.mjCAT_ALL, scene)
        model.geom_group[:] = groups
        for geom in scene.geoms[: scene.ngeom]:
            if not casts_shadow[geom.objid]:
                geom.category = mujoco.mjtCatBit.mjCAT_DECOR  # which casts no shadow
        scene.lights[0].dir, scene.lights[0].pos = view.rotation[:, 0], view.position
        for eye in scene.camera:
            eye.pos, eye.forward, eye.up = view.position, view.rotation[:, 0], view.rotation[:, 2]
            eye.frustum_top = eye.frustum_near * np.tan(view.field_of_view / 2)
            eye.frustum_bottom, eye.frustum_center = -eye.frustum_top, 0.0

    def _is_in(self, view: View) -> Bools:
        """Which geoms' bounding spheres meet the frustum. A plane has no such sphere."""
        offsets, radii = (
            (self.data.geom_xpos - view.position) @ view.rotation,
            self._model.geom_rbound,
        )
        slopes = np.tan(view.field_of_view / 2) * np.divide(view.size, view.size[1])
        outside = (np.abs(offsets[:, 1:]) - offsets[:, :1] * slopes) / np.hypot(1, slopes)
        return np.asarray((outside.max(axis=1) < radii) | (radii == 0))

    def _draw(self, view: View, *flags: str) -> NDArray[np.uint8]:
        self._scene.flags[:] = False
        for name in ("mjRND_CULL_FACE", *flags):
            self._scene.flags[getattr(mujoco.mjtRndFlag, name)] = True
        (width, height), area = view.size, mujoco.MjrRect(0, 0, *view.size)
        image = np.empty((height, width, 3), np.uint8)
        self._opengl.make_current()
        mujoco.mjr_render(area, self._scene, self._context)
        mujoco.mjr_readPixels(image, None, area, self._context)
        return np.asarray(cv2.flip(image, 0), np.uint8)
