"""A robot that is told the map, its pose, the bins and every object, at no cost in time.

It plans, steers and grasps as the real one does, and looks at an object only to shape the grasp.
"""

import numpy as np

from robocsl.config.ros_map import FREE
from robocsl.perception.percepts import Detection, Landmark, Percept
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.sim.home.things import BIN_WIDTH
from robocsl.skills.camera.look import calibrate_on_floor
from robocsl.world.grid import placed
from robocsl.world.odometer import Odometer
from robocsl.world.world import World

_RADIUS = 0.05


def tell_everything(session):
    """Returns the robot's time once it has calibrated its arm, which is not counted."""
    skills, robot, house = session.skills, session.robot, session.emulator.world
    senses, driver = skills.senses, skills.driver
    driver.raise_arm()
    calibrate_on_floor(robot)
    tags = {bin.tag: bin.pose.ahead(BIN_WIDTH / 2) for bin in house.layout.bins}
    known = {"tags": tags, "_step_covariance": lambda *_: np.zeros((3, 3))}
    world = senses.world = World(type("Told", (Odometer,), known)(house.base))
    _draw_true_map(world.grid, house.plan.true_map())
    for answer, place in house.on_floor():
        track = world.objects.add(0, Detection(place.seen_from(house.base), _RADIUS, 0.1))
        track.support, track.is_settled = 3, answer.tag is None

    def true_odometry():
        robot.odometry = session.emulator.catch_up().base
        return robot.odometry

    def observe(detail=None, with_front=True):
        base = true_odometry()
        near = [at.seen_from(base) for _, at in house.on_floor() if at.distance_to(base) < 0.8]
        near *= not senses.perceiver.is_carrying
        senses.latest = Percept(
            robot.clock.now(),
            base,
            landmarks=tuple(
                Landmark(at.seen_from(base), np.eye(3) * 1e-5, tag) for tag, at in tags.items()
            ),
            detections=tuple(Detection(at, _RADIUS, 0.1) for at in near),
        )
        world.graph.update(senses.latest)
        world.objects.update(world.graph.last, senses.latest.detections, np.zeros((0, 3)))

    def turn_to(heading):
        driver.raise_arm()
        driver.steering.shift(Pose(0, 0, wrap(heading - senses.pose.heading)))

    robot.read_odometry, senses.observe, skills.has_bearings = true_odometry, observe, True
    driver.turn_to, driver.glance_down = turn_to, lambda *_, **__: observe()
    world.grid.seen_at[world.grid.is_free], world.grid.is_searched[:] = np.inf, True
    skills.explore.next_view = lambda *_, **__: None
    observe()
    return robot.clock.now()


def _draw_true_map(grid, truth):
    origin, size = Pose(*truth.origin), np.array(truth.cells.shape[::-1])
    grid.hold(placed(origin, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * size * truth.resolution))
    centres = grid.points(np.stack(np.indices(grid.log_odds.shape), axis=-1))
    cells = (placed(Pose(0, 0).seen_from(origin), centres) / truth.resolution).astype(int)
    columns, rows = np.moveaxis(np.clip(cells, 0, size - 1), -1, 0)
    grid.log_odds[:] = np.where(truth.cells[rows, columns] == FREE, -1, 3)
