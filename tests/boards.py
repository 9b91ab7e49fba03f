"""Calibrates a flawed stock robot against the board, and compares the result with the truth."""

from contextlib import closing

import numpy as np
from scipy.optimize import curve_fit
from scipy.spatial.transform import Rotation

from robocsl.config.presets import merge
from robocsl.config.robot import RobotSpec, load_robot, read_robot
from robocsl.config.units import DEGREE
from robocsl.config.world import load_world
from robocsl.robot.cameras import lens as optics
from robocsl.robot.clock import VirtualClock
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_camera, base_from_hand, reach_for
from robocsl.robot.kinematics.transforms import apply, inverse
from robocsl.robot.robot import Robot
from robocsl.sim.deviations import with_random_deviations
from robocsl.sim.home.emulator import HomeEmulator
from robocsl.skills.calibration import board
from robocsl.skills.camera.viewpoints import SIDES, STANDOFF, viewpoint

NAME = "lekiwi-stock"


def flawed(world, seed):
    """As `robocsl emulate --flawed` gives."""
    spec = with_random_deviations(load_robot(NAME), seed)
    return HomeEmulator(spec, load_world(world), VirtualClock(), seed=seed)


def described(changes):
    return RobotSpec.model_validate(merge(read_robot(NAME), changes))


def calibrated(home, believed=None):
    """Return the description that the board gives, and the residuals."""
    spec = believed or load_robot(NAME)
    with closing(Robot(spec, home.connect(spec), home.sources, home.clock)) as robot:
        home.catch_up().show("board", "")
        result = board.calibrate(robot)
    return described(result.changes), result.residuals


def perfect(home):
    """The description that the simulator's hidden values give."""
    cameras, mechanics = {}, home.world.mechanics
    for name, lens in home.world.cameras.optics.items():
        body = home.world.stage.model.body(f"{name}-camera")
        yaw, dip, roll = Rotation.from_quat(body.quat, scalar_first=True).as_euler("ZYX")
        mount = dict(zip(("ahead", "left", "up"), body.pos, strict=True))
        radii = np.linspace(0, np.hypot(*lens._centre) / lens._focal_length, 50)
        pixels = lens._pixels(np.column_stack([radii, 0 * radii, 1 + 0 * radii]))[:, 0]
        stretched = (pixels - lens._centre[0]) / lens._focal_length
        k, _ = curve_fit(lambda r, k1, k2: r * (1 + k1 * r**2 + k2 * r**4), radii, stretched)
        cameras[name] = {
            "mount": mount | {"yaw": yaw, "pitch": -dip, "roll": roll},
            "lens": {"focal_length": lens._focal_length, "centre": lens._centre, "distortion": k},
            "board_error": 0,
        }
    scales = {
        "drive_scale": mechanics._slip._drive_scale,
        "turn_scale": mechanics._slip._turn_scale,
    }
    offsets = {"joint_offsets": home.true_spec.deviations.joint_offsets}
    return described({"cameras": cameras, "deviations": scales | offsets})


def reach_error(believed, truth):
    """How far the fingertips miss the spot of floor that the wrist camera saw, in each view."""
    slip = np.subtract(truth.deviations.joint_offsets, believed.deviations.joint_offsets)
    ours, real = (spec.cameras["wrist"] for spec in (believed, truth))
    spot, misses = np.array([STANDOFF, 0, 0.02]), []
    for side in SIDES.values():
        joints = viewpoint(believed, side)
        camera = base_from_camera(truth.arm, Joints(*(joints + slip)), real.mount)
        pixel = optics.project(real.lens, apply(inverse(camera), spot))
        camera = base_from_camera(believed.arm, joints, ours.mount)
        ray = camera[:3, :3] @ optics.rays(optics.assumed_lens(ours), pixel)
        seen = camera[:3, 3] + ray * (spot[2] - camera[2, 3]) / ray[2]
        tip = believed.gripper.tip
        reached = reach_for(believed.arm, seen, tip, -70 * DEGREE) or joints
        hand = base_from_hand(truth.arm, Joints(*(reached + slip)))
        misses.append(np.linalg.norm(apply(hand, np.array([tip, 0, 0])) - spot))
    return 1000 * np.mean(misses)


def errors(believed, truth):
    ours, real = believed.deviations, truth.deviations
    zeros = np.abs(np.subtract(ours.joint_offsets, real.joint_offsets)) / DEGREE
    found = {
        "fingertips' miss, mm": reach_error(believed, truth),
        "worst zero of the first four joints, deg": zeros[:4].max(),
        "roll's zero, deg": zeros[4],
        "drive scale, %": 100 * abs(ours.drive_scale / real.drive_scale - 1),
        "turn scale, %": 100 * abs(ours.turn_scale / real.turn_scale - 1),
    }
    for name, camera in believed.cameras.items():
        ratio = optics.assumed_lens(camera).focal_length / truth.cameras[name].lens.focal_length
        found[f"{name} focal length, %"] = 100 * abs(ratio - 1)
    return found
