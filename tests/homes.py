"""Made-up homes, and a perfect perceiver's account of them."""

import numpy as np

from robocsl.perception.percepts import Landmark, Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.grid import placed
from robocsl.world.pose_graph import PoseGraph
from robocsl.world.world import World

TAG_COVARIANCE = np.diag([0.01, 0.01, 0.03]) ** 2
ROOM = (0, 0, 3, 2)
SOFA = (2.2, 0, 3, 0.7)


def spots(box):
    """Rows of x, y and full trust, which cover a box's left, bottom, right and top."""
    left, bottom, right, top = box
    points = np.mgrid[left + 0.0125 : right : 0.025, bottom + 0.0125 : top : 0.025].reshape(2, -1).T
    return np.column_stack([points, np.ones(len(points))])


def is_within(points, box, margin=0.0):
    low, high = np.array(box[:2]) - margin, np.array(box[2:]) + margin
    return ((points[:, :2] > low) & (points[:, :2] < high)).all(axis=1)


def surveyed(start, room=ROOM, furniture=(SOFA,), tags=None):
    """The world of a robot that was set down at `start` in a room, and has seen all of it."""
    points = spots(np.add(room, [-0.05, -0.05, 0.05, 0.05]))
    is_floor, is_seen = is_within(points, room), np.ones(len(points), bool)
    for box in furniture:
        is_floor &= ~is_within(points, box)
        is_seen &= ~is_within(points, box, -0.05)
    points = placed(Pose(0, 0).seen_from(start), points)
    landmarks = tuple(
        Landmark(pose.seen_from(start), TAG_COVARIANCE, tag) for tag, pose in (tags or {}).items()
    )
    world = World(PoseGraph(Pose(0, 0)))
    seen = {"free": is_floor, "occupied": is_seen & ~is_floor, "searched": is_seen}
    rows = {name: points[mask] for name, mask in seen.items()}
    world.update(Percept(0.0, Pose(0, 0), landmarks=landmarks, **rows))
    return world
