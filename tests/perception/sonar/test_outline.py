"""The bisecting procedures, with the perfect beam of noise 0, where they give true sizes."""

import itertools
import math

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import INCH
from robocsl.perception.procedures.view import View, extended_by
from robocsl.perception.sightings import ObjectGoneError, Sighting
from robocsl.perception.sonar import outline
from robocsl.robot.kinematics.frames import Circle, Pose
from robocsl.runtime.assembly import simulated_robot
from robocsl.sim.scene.bench import Bench, Placement

SPEC = load_robot("lekiwi")
SCENE = load_scene(SPEC)


def view_of(kind, distance, rise=0.0, left=0.0, spoil=lambda index, echo: echo):
    world, count = Bench(SPEC, SCENE, 0, 0), itertools.count()
    reach = SPEC.sonar.rest_reach + distance
    world.place(Placement(kind, SCENE.objects[kind], Pose(SPEC.arm.torso_ahead + reach, left)))
    world.locate()
    yaw = -math.atan2(SPEC.sonar.pose.left, reach)

    def ping(aim):
        return spoil(next(count), world.ping(aim._replace(yaw=aim.yaw + yaw)))

    return extended_by(View(distance, SCENE.object_radius, SPEC.sonar, ping), 0.0, rise)


def size(view):
    return outline.find_top(view, 0.2, 0.004), outline.find_sides(view, 5).width


@pytest.mark.parametrize("kind", ["pill-bottle", "spice-jar", "tube"])
@pytest.mark.parametrize(("distance", "rise"), [(0.25, 0), (0.8, 0), (0.35, 0.175), (0.7, 0.175)])
def test_the_size_is_the_same_from_near_far_and_above(kind, distance, rise):
    true = SCENE.objects[kind]
    assert size(view_of(kind, distance, rise)) == pytest.approx(
        (true.height, true.diameter), abs=0.005
    )


@pytest.mark.parametrize("left", [-0.085, 0.085])
def test_the_sides_are_found_of_an_object_that_is_well_off_to_one_side(left):
    assert outline.find_sides(view_of("tube", 0.5, left=left), 5).width == pytest.approx(
        0.028, abs=0.007
    )


@pytest.mark.parametrize("wrong", [None, 0.42, 2.0])
def test_no_single_lost_or_spurious_ping_changes_the_size(wrong):
    for bad in range(30):
        view = view_of("spice-jar", 0.5, spoil=lambda i, echo, bad=bad: wrong if i == bad else echo)
        assert size(view) == pytest.approx((0.12, 0.044), abs=0.008), bad


def measure(target, obstacles=(), is_gone=False):
    robot, world = simulated_robot(
        SPEC, SCENE.changed(objects={"tube": SCENE.objects["tube"]}), 0, 0
    )
    robot.face(world.locate(Sighting(target, obstacles)))
    world.objects *= not is_gone
    return robot.measure(next(m for m in robot.measurements if m.name == "top-edge"))


@pytest.mark.parametrize(
    ("target", "obstacles", "must_drive"),
    [
        (Pose(0.85, 0.2), (), False),
        (Pose(2.0, 0.0), (), True),
        (Pose(-0.9, 0.0), (), True),
        (Pose(0.88, 0.0), (Circle(0.65, 0.14, 0.03),), True),
    ],
)
def test_it_drives_only_if_the_view_from_where_it_stands_will_not_do(target, obstacles, must_drive):
    reading = measure(target, obstacles)
    assert (reading.travel_seconds > 0) == must_drive
    assert reading.values["top-edge.height-in"] * INCH == pytest.approx(0.155, abs=0.004)


def test_an_object_that_is_not_there_has_gone():
    with pytest.raises(ObjectGoneError):
        measure(Pose(0.9, 0.0), is_gone=True)
