"""The stock robot's skills in a simulated room. Taking bearings is slow, so one test does much."""

import json
from contextlib import closing

import pytest

from robocsl.config.robot import load_robot
from robocsl.errors import HardwareError
from robocsl.mission.sight.bearings import relocalise
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.sight_session import SightSession
from robocsl.skills.camera.grasps import ranked_grasps

pytestmark = [pytest.mark.model, pytest.mark.world]

WORLD = {
    "start": {"x": 0, "y": 0},
    "bins": {"toys": {"x": 1.0, "y": 0, "heading": "180 deg"}},
    "goes_in": {"brick": "toys"},
    "objects": [
        {"prop": "brick", "kind": "brick", "x": 0.05, "y": 0.55, "mass": "25 g"},
        {"prop": "duck", "kind": "duck", "x": 0.62, "y": 0},
    ],
}


@pytest.fixture
def session(tmp_path):
    (path := tmp_path / "world.yaml").write_text(json.dumps(WORLD))
    with closing(SightSession(load_robot("lekiwi-stock"), "oracle", world=path, noise=0)) as made:
        made.skills.driver.scan([0, 0.7, 1.4])
        yield made


def test_a_bin_with_something_before_its_tag_is_reached_by_a_corner(session, monkeypatch):
    skills, robot, objects = session.skills, session.robot, session.world.objects
    monkeypatch.setattr(skills.place, "_look_for", lambda tag: None)  # it has not moved
    skills.senses.perceiver.aligned_cameras.update(robot.cameras)
    skills.driver.scan([-0.7, 0.35, 1.05])
    brick = min(objects.tracks, key=lambda track: objects.place(track).distance_to(Pose(0, 0.55)))
    assert skills.approach.run(brick) == "parked"
    grasp = next(ranked_grasps(robot.spec, skills.look.shape(), [], robot.limiter.check_move))
    assert skills.pick.run(grasp) == "held"
    session.world.mark(objects.place(brick), 0.09, "free")
    objects.remove(brick)
    skills.senses.set_carrying(True)
    skills.approach.back_away()
    assert skills.place.run(343, 0.07) == "binned"
    score = session.emulator.outcome()
    assert (score["binned"], score["disturbed"], score["collisions"]) == (1, 0, 0)


def test_a_lost_robot_looks_for_a_tag_and_stops_if_it_finds_none(session, monkeypatch):
    skills, world = session.skills, session.world

    def lose():
        world.graph.is_disturbed = True
        skills.driver.steering.shift(Pose(0, 0, 2.0))
        skills.senses.look()
        assert world.is_lost

    lose()
    relocalise(skills)
    assert skills.senses.pose.distance_to(session.emulator.catch_up().base) < 0.05
    monkeypatch.setattr("robocsl.perception.camera.tags.find_tags", lambda frame: [])
    monkeypatch.setattr("robocsl.mission.sight.bearings._LOST_VIEWS", 0)
    lose()
    with pytest.raises(HardwareError, match="is lost"):
        relocalise(skills)
