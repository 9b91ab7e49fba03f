import numpy as np
import pytest
from scipy.spatial.distance import cdist

from robocsl.sim.home.things import bin_outline


def test_people_walk_and_pause_round_a_resting_robot_and_touch_nothing(rig):
    objects = [{"prop": "brick", "kind": "brick"}] * 3
    robot = rig(size=(3.5, 3), bins=["toys"], objects=objects, walkers=2)
    home, legs = robot.world, []
    for _ in range(400):
        legs.append(robot.wait(0.1).stage.data.mocap_pos[:, :2].copy())
    middles = np.reshape(legs, (-1, 2, 2, 2)).mean(axis=2)
    for speeds in np.linalg.norm(np.diff(middles, axis=0), axis=2).T / 0.1:
        assert np.median(speeds[speeds > 0]) == pytest.approx(1, abs=0.03)
        assert 0.15 < (speeds > 0).mean() < 0.8
    legs = np.vstack(legs)
    things = [bin_outline(home.layout.bins[0].pose), *(t.footprint for t in home.stage.things)]
    assert cdist(legs, np.vstack(things)).min() > 0.06
    assert home.plan.clearances(legs).min() > 0.06
    assert 0.25 < cdist(legs, [home.base[:2]]).min() < 0.8
    assert home.hits == []


def test_someone_whose_way_the_robot_blocks_stops_short(rig):
    robot = rig(walkers=1)
    [walker] = robot.world.walkers.people
    walker.position, walker.pause = np.array([-1.0, 0]), 0
    walker.path.extend(np.linspace([-0.98, 0], [1, 0], 100))
    assert robot.wait(0.9).hits == []
    assert -0.6 < walker.position[0] < -0.4


def test_driving_into_someone_is_counted_apart(rig):
    robot = rig(walkers=1)
    [walker] = robot.world.walkers.people
    walker.position, walker.pause = np.array([-0.4, 0]), 60
    home = robot.drive(2, ahead=-0.2)
    assert (home.drove_into_walkers, [hit.what for hit in home.hits]) == (1, ["walker-0"])
    assert home.base.x > -0.3
