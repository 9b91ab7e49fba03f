"""Frames of made-up things, drawn by geometry alone."""

from itertools import product

import cv2
import numpy as np

from robocsl.config.robot import load_robot
from robocsl.perception.camera.silhouettes import SegmentedFrame
from robocsl.robot.cameras.frames import Frame
from robocsl.robot.cameras.lens import assumed_lens
from robocsl.robot.kinematics.chain import base_from_camera
from robocsl.robot.kinematics.frames import Pose

SPEC = load_robot("lekiwi-stock")


def blank_frame(joints, camera="wrist", odometry=(0, 0)):
    spec = SPEC.cameras[camera]
    picture = np.full((*spec.upright_size[::-1], 3), 128, np.uint8)
    placed = base_from_camera(SPEC.arm, joints, spec.mount)
    return Frame(camera, picture, 0.0, assumed_lens(spec), joints, placed, Pose(*odometry))


def box(x, y, z):
    return np.array(list(product(x, y, z)), float)


def segmented(frame, loose=(), fixed=()):
    """What a perfect segmenter makes of convex solids, given by their corners."""

    def mask(solids):
        drawn = np.zeros(frame.picture.shape[:2], np.uint8)
        for pixels in map(frame.pixels_of, solids):
            assert pixels.min() > -5000, "a corner is beside or behind the lens"
            cv2.fillConvexPoly(drawn, cv2.convexHull(np.rint(pixels).astype(np.int32)), 1)
        return np.float32(drawn)

    is_hidden = np.zeros(frame.picture.shape[:2], bool)
    return SegmentedFrame(frame, mask([*loose, *fixed]), mask(loose), is_hidden, np.zeros(0))
