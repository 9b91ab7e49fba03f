"""The map that is kept between runs, and how the robot finds itself on it."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from robocsl.config.ros_map import FREE, OCCUPIED
from robocsl.errors import HardwareError
from robocsl.mission.sight.atlas import Atlas
from robocsl.robot.clock import VirtualClock
from robocsl.robot.computer import Computer
from robocsl.robot.kinematics.frames import Pose, wrap
from robocsl.storage import home
from robocsl.world.alignment import Plan, align
from robocsl.world.grid import placed
from tests.homes import SOFA, surveyed

FIRST, SECOND, BIN = Pose(0.5, 0.5), Pose(1.7, 1.4, 2.2), {7: Pose(0.4, 1.6, -1.0)}
ZONE = ((0.5, 0.0), (1.0, 0.0), (1.0, 0.4))
ELSEWHERE = {"room": (1.1, 0.9, 2.3, 2.1), "furniture": ()}


def run(state, start, map=None, **keys):
    """The robot sees the whole room, finds an object 0.3 m ahead, and ends its run."""
    atlas, world = Atlas(state, map), surveyed(start, **keys)
    robot = SimpleNamespace(odometry=Pose(0, 0), computer=Computer(VirtualClock()))
    skills = SimpleNamespace(robot=robot, senses=SimpleNamespace(world=world, pose=Pose(0, 0)))
    atlas.update(skills)
    atlas.note(1, Pose(0.3, 0))
    atlas.save(skills, is_final=True)
    return world


def cell(state, x, y):
    kept = home.load_map(state)
    x, y, _ = Pose(x, y).seen_from(FIRST).seen_from(Pose(*kept.origin))
    return kept.cells[int(y / kept.resolution), int(x / kept.resolution)]


def is_near(pose, other):
    return Pose(*pose).distance_to(other) < 0.08 and abs(wrap(pose[2] - other.heading)) < 0.04


@pytest.fixture
def state(tmp_path):
    run(tmp_path, FIRST, tags=BIN)
    return tmp_path


def test_the_map_is_kept_in_the_frame_of_the_first_start(state):
    assert [cell(state, *at) for at in ((2.1, 0.3), (2.22, 0.3), (1, 2.02))] == [
        FREE,
        OCCUPIED,
        OCCUPIED,
    ]
    survey = home.load_survey(state)
    assert survey.tags[7] == pytest.approx(BIN[7].seen_from(FIRST))
    assert survey.objects == {1: (0.3, 0)}


def test_the_robot_finds_itself_from_elsewhere_and_learns_of_new_furniture(state):
    world = run(state, SECOND, furniture=(SOFA, (1, 0.4, 1.2, 0.6)))
    survey = home.load_survey(state)
    assert is_near(survey.pose, SECOND.seen_from(FIRST))
    assert survey.objects[1] == pytest.approx(SECOND.ahead(0.3).seen_from(FIRST)[:2], abs=0.08)
    assert world.expected_tags[7].distance_to(BIN[7].seen_from(SECOND)) < 0.1
    assert list(survey.tags) == [7]
    assert OCCUPIED in [cell(state, x, 0.5) for x in (0.97, 1.02, 1.07)]


def test_a_bin_that_has_moved_does_not_mislead_it(state):
    run(state, SECOND, tags={7: Pose(2.6, 1.6, 3.0)})
    assert is_near(home.load_survey(state).pose, SECOND.seen_from(FIRST))


def test_a_wall_tag_and_a_bin_that_agree_overrule_furniture_that_has_moved(tmp_path):
    tags = {**BIN, 500: Pose(3, 1.5, np.pi)}
    run(tmp_path, FIRST, tags=tags)
    run(tmp_path, SECOND, tags=tags, furniture=((0, 1.3, 0.8, 2),))  # the sofa, half a turn round
    assert is_near(home.load_survey(tmp_path).pose, SECOND.seen_from(FIRST))


@pytest.mark.parametrize("moved", [(7, 8), (500,)], ids=["two bins together", "a wall tag"])
def test_other_tags_that_have_moved_do_not_overrule_the_walls(tmp_path, moved):
    tags = {number: Pose(0.4 + 0.4 * i, 1.8, -1.5) for i, number in enumerate({7, *moved})}
    run(tmp_path, FIRST, tags=tags)
    run(tmp_path, SECOND, tags=tags | {n: Pose(1, 0).then(tags[n]) for n in moved})
    assert is_near(home.load_survey(tmp_path).pose, SECOND.seen_from(FIRST))


def test_an_owners_map_is_taken_as_a_start(state, tmp_path_factory):
    run(other := tmp_path_factory.mktemp("other"), SECOND, map=state / home.MAP)
    assert is_near(home.load_survey(other).pose, SECOND.seen_from(FIRST))


def test_in_a_room_that_looks_the_same_both_ways_only_a_tag_can_tell(tmp_path):
    run(tmp_path, FIRST, furniture=())
    plan = Plan(home.load_map(tmp_path), {7: BIN[7].seen_from(FIRST)})
    world = surveyed(SECOND, furniture=(), tags=BIN)
    assert align(plan, world.grid, {}, Pose(0, 0)) is None
    assert is_near(align(plan, world.grid, world.graph.tags, Pose(0, 0)), FIRST.seen_from(SECOND))


def test_another_home_is_mapped_afresh_and_the_old_map_is_set_aside(state, caplog):
    old = home.load_map(state)
    run(state, SECOND, **ELSEWHERE)
    assert "not the home on the map" in caplog.text
    assert home.load_map(state).cells.size < old.cells.size
    assert home.load_survey(state).tags == {}
    shutil.copy(state / "previous-map.yaml", state / home.MAP)
    assert np.array_equal(home.load_map(state).cells, old.cells)


def test_a_no_go_zone_stays_put_wherever_the_robot_starts(state):
    home.save_zones(state, home.Zones(no_go=(ZONE,)))
    (zone,) = run(state, SECOND).zones.no_go
    assert placed(SECOND, zone) == pytest.approx(placed(FIRST, np.array(ZONE)), abs=0.1)


def test_a_robot_that_cannot_place_the_zones_stops(state):
    home.save_zones(state, home.Zones(no_go=(ZONE,)))
    with pytest.raises(HardwareError, match=r"lost.*no-go zones"):
        run(state, SECOND, **ELSEWHERE)


def test_a_run_that_is_cut_short_leaves_no_position_on_record(robocsl, state):
    assert robocsl("status", "--state", state, "--json").json["home"]["sd"] < 0.1
    Atlas(state, None).note_setting_off()
    assert robocsl("status", "--state", state, "--json").json["home"] is None
