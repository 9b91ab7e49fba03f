import numpy as np
import pytest

from robocsl.perception.percepts import Detection, Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.world.objects import Objects
from tests.homes import spots, surveyed

UNSEEN = np.zeros((0, 3))


def seen(x, y, shade=0):
    return Detection(Pose(x, y), 0.03, np.hypot(x, y), np.full((4, 4, 3), shade, np.uint8))


@pytest.fixture
def nodes():
    return [Pose(0, 0), Pose(0.5, 0), Pose(1, -0.5, np.pi / 2)]


@pytest.fixture
def objects(nodes):
    return Objects(nodes.__getitem__)


def test_an_object_seen_from_three_places_is_one_with_its_nearest_picture(objects):
    for node, detection in enumerate([seen(1.06, 0.03, 1), seen(0.4, 0, 2), seen(0.5, 0.02, 3)]):
        objects.update(node, [detection], UNSEEN)
    (track,) = objects.tracks
    assert objects.place(track).distance_to(Pose(1, 0)) < 0.03
    assert track.picture.max() == 2


def test_neighbours_are_neither_merged_nor_swapped(objects):
    objects.update(0, [seen(1, 0.05), seen(1, -0.05)], UNSEEN)
    left, right = objects.tracks
    objects.update(1, [seen(0.5, -0.08), seen(0.5, 0.01)], UNSEEN)
    assert objects.tracks == [left, right]
    assert [objects.place(track).y for track in objects.tracks] == pytest.approx([0.01, -0.08])


def test_an_object_is_forgotten_only_when_its_place_is_seen_bare(objects):
    objects.update(0, [seen(1, 0)], UNSEEN)
    objects.update(0, [], spots((0.5, -0.3, 0.97, 0.3)))
    assert len(objects.tracks) == 1
    objects.update(1, [], spots((0.2, -0.3, 0.8, 0.3)))
    assert objects.tracks == []


def test_an_object_that_a_finger_cuts_in_two_stays_one(objects):
    objects.update(0, [seen(0.4, 0)], UNSEEN)
    objects.update(
        0, [Detection(Pose(0.4, y), 0.02, 0.4, is_cut=True) for y in (-0.03, 0.03)], UNSEEN
    )
    assert len(objects.tracks) == 1


def test_an_object_moves_with_a_correction_of_the_path(objects, nodes):
    objects.update(1, [seen(0.5, 0)], UNSEEN)
    nodes[1] = Pose(0.6, 0.2)
    assert objects.place(objects.tracks[0]) == pytest.approx((1.1, 0.2, 0))


def test_what_lies_in_a_bin_is_no_loose_object():
    world = surveyed(Pose(1, 1), tags={7: Pose(2, 1, np.pi), 500: Pose(0.5, 1)})
    found = seen(1.15, 0), seen(0.7, 0), seen(-0.6, 0)
    world.update(Percept(1.0, Pose(0, 0), detections=found))
    assert [track.place.x for track in world.objects.tracks] == [0.7, -0.6]


def test_colour_tells_neighbours_apart_after_the_pose_has_drifted_by_their_gap(objects):
    def coloured(y, colour):
        return Detection(Pose(0.5, y), 0.03, 0.5, colour=np.array(colour))

    red, blue = (0.6, 0, -0.3), (-0.4, 0, 0.5)
    objects.update(0, [coloured(0.0, red)], UNSEEN)
    (track,) = objects.tracks
    assert objects.find(track, 0, [coloured(0.01, blue), coloured(0.13, red)])
    assert objects.place(track).y == 0.13
    assert not objects.find(track, 0, [coloured(0.5, red)])


def test_a_double_overlaps_a_track_or_was_never_seen_beside_it(objects):
    earlier, far_off = (objects.add(0, seen(x, 0)) for x in (1.3, 2))
    track, overlapping, beside = (objects.add(1, seen(0.5, y)) for y in (0, 0.04, 0.15))
    assert objects.possible_doubles(track) == [earlier, track, overlapping]
    assert objects.possible_doubles(far_off) == [far_off]
    assert objects.possible_doubles(beside) == [earlier, beside]
