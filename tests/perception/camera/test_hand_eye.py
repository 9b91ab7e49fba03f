from dataclasses import replace

import cv2
import numpy as np
import pytest

from robocsl.perception.camera.calibration.hand_eye import calibrate
from robocsl.robot.interfaces import Joints
from robocsl.robot.kinematics.chain import base_from_camera
from robocsl.robot.robot import Calibration
from robocsl.skills.camera.viewpoints import SIDES, calibration_poses, viewpoint
from tests.views import SPEC, blank_frame

START = Calibration.of(SPEC)
MOUNT = START.mounts["wrist"]
TRUTH = Calibration(
    {"wrist": START.lenses["wrist"].model_copy(update={"focal_length": 525.0})},
    {"wrist": MOUNT.model_copy(update={"up": MOUNT.up + 0.003, "yaw": 0.025, "roll": -0.02})},
    Joints(0, 0.02, -0.015, 0.02, 0),
)


@pytest.fixture(scope="module")
def poses():
    return calibration_poses(SPEC)


def frame_by(calibration, joints):
    angles = Joints(*np.add(joints, calibration.joint_offsets))
    placed = base_from_camera(SPEC.arm, angles, calibration.mounts["wrist"])
    return replace(blank_frame(joints), lens=calibration.lenses["wrist"], base_from_camera=placed)


def photographed(floor, joints):
    """What the true camera sees of a floor of a millimetre a pixel, with the pose it believes."""
    frame, corners = (
        frame_by(TRUTH, joints),
        np.float32([(0, 200), (480, 200), (480, 640), (0, 640)]),
    )
    spots = np.float32(1000 * frame.floor_points(corners)[:, :2])
    warp = cv2.getPerspectiveTransform(spots, corners)
    grey = cv2.warpPerspective(floor, warp, frame.size, borderMode=cv2.BORDER_WRAP)
    return replace(blank_frame(joints), picture=np.dstack([grey] * 3))


def worst_error(calibration):
    """Of a spot by the object's place, from the poses that the robot later looks from."""
    spot, errors = np.array([0.31, 0.02, 0]), []
    for joints in (viewpoint(SPEC, side) for side in SIDES.values()):
        pixel = frame_by(TRUTH, joints).pixels_of(spot)
        errors.append(np.linalg.norm(frame_by(calibration, joints).floor_points(pixel) - spot))
    return max(errors)


def test_a_patterned_floor_shows_the_mount_the_lens_and_the_joints_zeros(poses):
    blots = np.random.default_rng(0).integers(40, 220, (80, 80), np.uint8)
    floor = cv2.resize(blots, (1000, 1000), interpolation=cv2.INTER_CUBIC)
    found = calibrate(SPEC, START, [photographed(floor, joints) for joints in poses])
    assert worst_error(START) > 0.01
    assert worst_error(found) < 0.003
    assert found.lenses["wrist"].focal_length == pytest.approx(525, rel=0.02)
    assert found.mounts["front"] == START.mounts["front"]


def test_a_plain_floor_gives_no_calibration(poses):
    assert calibrate(SPEC, START, [blank_frame(joints) for joints in poses[:4]]) is None
