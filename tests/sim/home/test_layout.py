import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from robocsl.errors import InputError
from robocsl.robot.cameras.tags import WALL_TAGS
from robocsl.robot.kinematics.frames import Pose
from robocsl.sim.home.things import bin_outline

BRICK = {"prop": "brick", "kind": "brick"}


def test_bins_back_onto_walls_and_the_robot_starts_in_sight_of_one(flat):
    plan, layout = flat.plan, flat.layout
    for bin in layout.bins:
        assert 0 < plan.clearance(*bin.pose.ahead(-0.15)[:2]) < 0.03
        assert plan.clearance(*bin.pose.ahead(0.65)[:2]) > 0.25
    tags = [bin.pose.ahead(0.15) for bin in layout.bins]
    assert any(
        layout.start.distance_to(tag) < 2
        and layout.start.seen_from(tag).x > 0.4
        and plan.clearances(np.linspace(tag[:2], layout.start[:2])).min() > 0
        for tag in tags
    )


def test_wall_tags_are_few_apart_and_flat_on_walls(flat, rig):
    tags = flat.layout.wall_tags
    assert [tag.tag for tag in tags] == list(WALL_TAGS[:2])  # for 25 square metres
    assert pdist([tag.pose[:2] for tag in tags]).min() > 2
    for tag in tags:
        assert 0 < flat.plan.clearance(*tag.pose[:2]) < 0.005
        assert flat.plan.clearance(*tag.pose.ahead(0.7)[:2]) > 0.16
    assert len(rig(size=(4, 3)).world.layout.wall_tags) == 1
    assert not rig(size=(4, 3), wall_tags=False).world.layout.wall_tags


def test_objects_are_in_reach_and_some_are_beside_walls_and_each_other(rig, flat):
    home = rig(map=flat.spec.map, bins=["toys"], objects=[BRICK] * 20).world
    plan, prints = home.plan, [thing.outline for thing in home.stage.things]
    walls = [plan.clearances(each).min() for each in prints]
    others = [cdist(a, b).min() for i, a in enumerate(prints) for b in prints[:i]]
    for gaps in (np.array(walls), np.array(others)):
        assert gaps.min() > 0.099
        assert (gaps < 0.16).sum() >= 2
    standing = plan.grid.centres(plan.reachable)
    assert cdist([each.mean(axis=0) for each in prints], standing).min(axis=1).max() < 0.34


def test_nothing_is_put_in_a_room_that_the_robot_cannot_enter(rig, mapped):
    cells = np.zeros((60, 120))
    cells[5:, 50] = 100  # the gap is 25 cm wide
    start = {"x": 1, "y": 1.5}
    home = rig(map=mapped(cells), start=start, bins=["toys"], objects=[BRICK] * 6).world
    assert max(thing.position[0] for thing in home.stage.things) < 2.6
    assert home.layout.bins[0].pose.distance_to(Pose(**start)) < 2.2


def test_bins_stand_against_walls_that_are_not_square_to_the_map(rig, mapped):
    y, x = np.indices((90, 90)) - 45
    along, across = x * math.cos(0.5) + y * math.sin(0.5), y * math.cos(0.5) - x * math.sin(0.5)
    cells = 100 * (np.maximum(abs(along), abs(across)) > 32)
    home = rig(map=mapped(cells, origin=(3, 1, 2)), bins=["a", "b"]).world
    gaps = [home.plan.clearances(bin_outline(bin.pose)).min() for bin in home.layout.bins]
    assert 0 < min(gaps) <= max(gaps) < 0.03


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"start": {"x": 3.95, "y": 1}}, "start: at x 3.95 m, y 1 m it would be in a wall"),
        ({"bins": {"toys": {"x": 3.8, "y": 1}}}, "bins.toys: .* in a wall"),
        ({"objects": [BRICK | {"x": 20, "y": 1}]}, "the brick: .* in a wall"),
        ({"map": None, "size": (0.5, 0.5), "bins": ["toys"]}, "no room for the bin toys"),
        ({"map": None, "size": (0.2, 0.2)}, "no room to start"),
        ({"map": None, "size": (1.2, 1.2), "walkers": 1}, "no room for its `walkers`"),
    ],
)
def test_what_does_not_fit_is_explained(rig, flat, keys, message):
    with pytest.raises(InputError, match=message):
        rig(**{"map": flat.spec.map} | keys)


def test_the_seed_fixes_the_world(rig, flat):
    def summary(seed):
        home = rig(seed=seed, map=flat.spec.map, bins=["a"], objects=[BRICK], walkers=1).wait(3)
        state = home.stage.data.qpos, home.stage.data.mocap_pos, home.stage.model.tex_data
        return home.layout.bins, [each.tobytes() for each in state]

    first = summary(1)
    assert summary(1) == first
    assert summary(2)[0] != first[0]


def test_one_object_at_a_time_is_set_down_ahead_in_shuffled_rounds(rig):
    objects = [BRICK | {"kind": kind} for kind in "abc"]
    home = rig(one_at_a_time=True, objects=objects).world
    kinds = [home.set_down().kind for _ in range(6)]
    assert sorted(kinds[:3]) == sorted(kinds[3:]) == list("abc")
    [(answer, place)] = home.on_floor()
    assert 0.4 < place.x < 0.75
    assert (home.identify(place), home.identify(Pose(-1, 0))) == (answer, None)
