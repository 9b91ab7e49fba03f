"""Holds the project's descriptions of the SO-101 against the maker's meshes."""

import math
from itertools import pairwise

import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull, KDTree

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.arm import rest_joints
from robocsl.robot.kinematics.collision import CollisionModel
from robocsl.runtime.assembly import emulated_manipulator
from robocsl.sim.physics import so101
from robocsl.sim.physics.makers_model import posed_as_drawn, triangles

MM = 0.001
SPEC = load_robot("so101")
MOVING = ("upper_arm", "lower_arm", "wrist", *so101.FINGER_BODIES)


def surface(model, data, body, spacing):
    """A body's vertices and random points on its faces, in the world's frame."""
    geoms = np.flatnonzero((model.geom_bodyid == model.body(body).id) & (model.geom_group < 3))
    faces = np.vstack([triangles(model, data, geom) for geom in geoms])
    areas = np.linalg.norm(np.cross(*(faces[:, 1:] - faces[:, :1]).swapaxes(0, 1)), axis=1) / 2
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(faces), int(areas.sum() / spacing**2), p=areas / areas.sum())
    inner = (faces[chosen] * rng.dirichlet([1] * 3, len(chosen))[:, :, None]).sum(axis=1)
    return np.vstack([inner, faces[:: 1 + len(faces) // len(inner), 0]])


class Meshes:
    def __init__(self, path):
        self.model = mujoco.MjModel.from_xml_path(str(path))
        self.data = data = posed_as_drawn(self.model)
        self._local = {
            name: (surface(self.model, data, name, 2 * MM) - data.body(name).xpos)
            @ data.body(name).xmat.reshape(3, 3)
            for name in ("base", "shoulder", *MOVING)
        }

    def points(self, angles, bodies=MOVING):
        self.data.qpos[:] = angles
        mujoco.mj_kinematics(self.model, self.data)
        poses = {name: self.data.body(name) for name in bodies}
        return np.vstack(
            [self._local[n] @ p.xmat.reshape(3, 3).T + p.xpos for n, p in poses.items()]
        )


@pytest.fixture(scope="module")
def path(shared):
    return shared / "robots" / "so101" / "so101_new_calib.xml"


@pytest.fixture(scope="module")
def meshes(path):
    return Meshes(path)


def jaw_angle(opening):
    return so101.JAW_SHUT + SPEC.gripper.hinge_angle(opening)


def test_our_joints_are_where_the_makers_are(meshes):
    ours = so101.build_arm().compile()
    data = mujoco.MjData(ours)
    for angles in np.random.default_rng(0).uniform(-1.5, 1.5, (5, 6)):
        meshes.points(angles)
        data.qpos[:] = angles
        mujoco.mj_kinematics(ours, data)
        assert data.xaxis == pytest.approx(meshes.data.xaxis, abs=1e-3)
        off_axis = np.cross(data.xanchor - meshes.data.xanchor, data.xaxis)
        assert np.abs(off_axis).max() < 0.3 * MM
        assert np.abs(data.xipos[2:] - meshes.data.xipos[2:]).max() < 2 * MM
    assert ours.body_mass[2:] == pytest.approx(meshes.model.body_mass[2:], abs=1e-4)
    assert ours.jnt_range == pytest.approx(meshes.model.jnt_range, abs=2e-3)


@pytest.mark.parametrize("body", so101.FINGER_BODIES)
def test_our_fingers_and_palm_are_within_2_mm_of_the_makers(meshes, body):
    ours = so101.build_arm().compile()
    data = posed_as_drawn(ours)
    palm = data.body("wrist").xpos[0] + SPEC.gripper.palm - 2 * MM
    start = palm + (12 * MM if body != "gripper" else 0)  # the jaw's fork lies behind the palm
    theirs = surface(meshes.model, posed_as_drawn(meshes.model), body, 0.5 * MM)
    geoms = np.flatnonzero(ours.geom_bodyid == ours.body(body).id)
    hulls = [ConvexHull(triangles(ours, data, g).reshape(-1, 3)).equations for g in geoms]

    def depths(points):
        """How far each point is outside each of our solids."""
        return np.array([(points @ hull[:, :3].T + hull[:, 3]).max(axis=1) for hull in hulls])

    assert depths(theirs[theirs[:, 0] > start]).min(axis=0).max() < 2 * MM
    own = surface(ours, data, body, 0.7 * MM)
    is_outer = (depths(own) < 0.05 * MM).sum(axis=0) == 1  # not between two solids
    distances, _ = KDTree(theirs).query(own[is_outer & (own[:, 0] > start)])
    assert len(distances) > 2000
    assert distances.max() < 2 * MM


@pytest.mark.parametrize("opening", [0.02, 0.059, 0.095])
def test_the_jaw_opens_as_far_as_it_is_told(meshes, opening):
    angles = [*so101.AS_DRAWN[:5], jaw_angle(opening)]
    fixed, moving = (meshes.points(angles, [name]) for name in so101.FINGER_BODIES)
    hinge = meshes.data.joint("gripper").xanchor
    radii = np.linalg.norm((moving - hinge)[:, :2], axis=1)
    tip = moving[radii > radii.max() - MM]
    gap = tip[:, 1].min() - fixed[fixed[:, 0] > fixed[:, 0].max() - 5 * MM, 1].max()
    assert gap == pytest.approx(opening, abs=3 * MM)


def test_the_limits_never_overrate_the_clearance(meshes):
    model, rng, errors, near = CollisionModel(SPEC), np.random.default_rng(1), [], 0
    for _ in range(150):
        joints = Joints(*(rng.uniform(joint.min, joint.max) for joint in SPEC.arm.joints))
        angles = [*joints, jaw_angle(rng.uniform(0, SPEC.gripper.opening))]
        clearance = model.clearance([joints])
        errors.append(meshes.points(angles)[:, 2].min() - clearance.floor)
        if 0 < clearance.robot < 15 * MM:
            near += 1
            body = KDTree(meshes.points(angles, ["base", "shoulder"]))
            gaps, _ = body.query(meshes.points(angles, MOVING[1:]), distance_upper_bound=0.02)
            assert gaps.min() > clearance.robot - MM
    assert near >= 3
    assert min(errors) > -MM
    assert np.median(errors) < 10 * MM


def test_the_stowed_arm_is_clear_of_itself_and_the_table(meshes):
    angles = [*SPEC.arm.stowed, jaw_angle(SPEC.gripper.opening)]
    folded = meshes.points(angles, MOVING[1:])
    assert KDTree(meshes.points(angles, ["base", "shoulder"])).query(folded)[0].min() > 4 * MM
    assert folded[:, 2].min() > 20 * MM


def test_the_sonars_beam_clears_the_fingers_at_any_opening(meshes):
    face = np.array(
        [so101.PAN_AXIS_AHEAD + SPEC.sonar.rest_reach, SPEC.sonar.pose.left, SPEC.sonar.rest_height]
    )
    for jaw in np.radians([-10, 30, 100]):
        rays = meshes.points([*rest_joints(SPEC), jaw]) - face
        nearest = math.acos((rays[:, 0] / np.linalg.norm(rays, axis=1)).max())
        assert nearest > SPEC.sonar.half_angle + math.radians(2)


@pytest.mark.parametrize("size", [0.85, 1, 1.15])
@pytest.mark.parametrize("kind", ["pill-bottle", "spice-jar", "tube"])
@pytest.mark.parametrize("name", ["so101", "lekiwi"])
def test_no_open_finger_enters_the_object_or_the_table(meshes, name, kind, size):
    spec = load_robot(name)
    scene = load_scene(spec)
    nominal = scene.objects[kind]
    radius, height = size * nominal.diameter / 2, size * nominal.height
    resized = nominal.model_copy(update={"diameter": 2 * radius, "height": height})
    robot, emulator = emulated_manipulator(spec, scene.changed(objects={kind: resized}), 0.0, 0)
    device, world, poses = emulator.device, emulator.world, []

    def note_servos(motion, target):
        ticks = np.array([servo.angle for servo in (*device.arm, device.jaw)])
        angles = (ticks - [*[2048] * 5, 1422]) * TICK + [*[0] * 5, so101.JAW_SHUT]
        poses.append((angles, world.base, (motion, target)))

    robot.face(world.locate())
    robot.limiter.on_motion = note_servos
    assert robot.try_grasp(nominal.label) == "held"
    closing = [motion for _, _, motion in poses].index(("jaw", 0.0))
    approach = poses[closing - 6 : closing + 1]
    assert approach[0][2][0] == "move"
    mount = [spec.arm.torso_ahead - so101.PAN_AXIS_AHEAD, 0, spec.arm.shoulder_height - 0.1166]
    for (start, _, _), (end, base, _) in pairwise(approach):
        for angles in np.linspace(start, end, 3):
            x, y, z = (meshes.points(angles, MOVING[2:]) + mount).T
            on_floor = complex(base.x, base.y) + (x + 1j * y) * np.exp(1j * base.heading)
            assert z.min() > 10 * MM
            assert np.maximum(np.abs(on_floor) - radius, z - height).min() > 2 * MM


def test_the_makers_own_model_lifts_and_bins_an_object(path, robocsl):
    options = ["--robot", "so101", "--objects", 1, "--learner", "cs-id3", "--json"]
    run = robocsl("run", *options, "--physics", "mujoco", "--physics-model", path).json
    assert run["physics"] == {"lifted": 1, "in_bin": 1, "knocked_over": 0}
