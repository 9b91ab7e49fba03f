import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robocsl.config.robot import load_robot
from robocsl.sim.home.things import WALL_TAG_HEIGHT
from robocsl.sim.noise import Noise
from robocsl.sim.rendering.cameras import DELAY, View
from robocsl.sim.rendering.optics import Optics


def view_from(x, y, z, heading, pitch, field_of_view=1.0):
    turn = Rotation.from_euler("ZY", [heading, pitch]).as_matrix()
    return View(np.array([x, y, z]), turn, (320, 320), field_of_view)


def names_seen(home, view):
    geoms = np.unique(home.cameras.geoms_seen(home.stage, view))
    return {home.stage.model.geom(geom).name.partition("/")[0] for geom in geoms[geoms >= 0]}


def test_opencv_projects_with_the_calibration_as_the_lens_bends():
    optics = Optics(load_robot("lekiwi-stock").cameras["front"], Noise(1, np.random.default_rng(1)))
    lens, (width, height) = optics.calibrated(), optics.ideal_size
    focal_length = height / 2 / np.tan(optics.ideal_field_of_view / 2)
    matrix = np.diag([lens.focal_length, lens.focal_length, 1])
    matrix[:2, 2] = lens.centre
    offsets = np.array([(0, 0), (230, 0), (-200, 150), (40, -190)])
    errors = []
    for offset in offsets:
        ideal = np.zeros((height, width), np.uint8)
        cv2.circle(ideal, (offset + np.array([width, height]) // 2).tolist(), 3, 255, -1)
        found = np.argwhere(optics.distort(ideal) > 127).mean(axis=0)[::-1]
        ray = np.array([[*(offset + 0.5), focal_length]])
        k = np.array([*lens.distortion, 0, 0])
        errors.append(cv2.projectPoints(ray, np.zeros(3), np.zeros(3), matrix, k)[0][0, 0] - found)
    assert np.abs(errors).max() < 6  # mostly the calibration's error in the centre
    assert np.abs(errors - errors[0]).max() < 2.5


@pytest.mark.world
def test_the_rug_the_walls_and_their_tags_are_seen(flat):
    x, y = flat.plan.grid.in_world(flat.plan.rug.reshape(2, 2).mean(axis=0))
    assert {"rug", "floor", "wall"} <= names_seen(flat, view_from(x, y, 2, 0, 1.0, 1.8))
    detector = cv2.aruco.ArucoDetector(
        cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    )
    for each in (*flat.layout.wall_tags, *flat.layout.bins):
        x, y, heading = each.pose.ahead(0.65).turned(np.pi)
        picture = flat.cameras.render(flat.stage, view_from(x, y, WALL_TAG_HEIGHT, heading, 0))
        assert each.tag in detector.detectMarkers(picture)[1]
    flat.cameras.close()


@pytest.mark.world
def test_walls_cast_no_shadow_but_a_walker_is_seen_where_it_has_gone(rig):
    objects = [{"prop": "brick", "kind": "brick"}] * 2
    robot = rig(size=(3, 3), floor="plain", walkers=1, objects=objects)
    home, [walker] = robot.world, robot.world.walkers.people
    above = view_from(*walker.position, 2, 0, np.pi / 2, 0.2)
    assert "walker-0" in names_seen(home, above)
    walker.position, walker.pause = np.array([1.5, 1.5]), 9
    robot.wait(0.2)
    assert "walker-0" not in names_seen(home, above)
    assert "walker-0" in names_seen(home, view_from(1.5, 1.5, 2, 0, np.pi / 2, 0.2))
    for x, y in ((0.2, 1.5), (2.8, 1.5), (1.5, 0.2), (1.5, 2.8)):
        picture = home.cameras.render(home.stage, view_from(x, y, 0.6, 0, np.pi / 2, 0.5))
        assert np.median(picture[..., 0]) > 110  # a shadow leaves about 75
    robot.close()


@pytest.mark.world
def test_a_frame_is_late_and_is_fixed_by_the_seed(rig):
    frames = []
    for _ in range(2):
        robot = rig(noise=1.0)
        home = robot.drive(1, ahead=0.2)
        now, shown = (home.cameras.view(home.stage, "front", ago).position for ago in (0, DELAY))
        assert np.linalg.norm(now - shown) == pytest.approx(0.2 * DELAY, abs=0.005)
        frames.append(robot.capture("front"))
        robot.close()
    assert frames[0] == frames[1]
