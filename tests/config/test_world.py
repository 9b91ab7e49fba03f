import pytest

from robocsl.config.world import load_world
from robocsl.errors import InputError


def test_paths_are_relative_to_the_file_and_units_are_read(tmp_path):
    (path := tmp_path / "world.yaml").write_text(
        "map: homes/a.yaml\nfloor: wood.jpg\nbins: [toys]\nwall_tags: false\n"
        "objects: [{mesh: a.obj, kind: cup, mass: 66 g, x: 50 cm, y: 0}]"
    )
    world = load_world(path)
    [cup] = world.objects
    assert (world.map, world.floor) == (tmp_path / "homes/a.yaml", str(tmp_path / "wood.jpg"))
    assert (cup.mesh, cup.mass, cup.x, cup.y) == (tmp_path / "a.obj", 0.066, 0.5, 0)
    assert (list(world.bins), world.wall_tags) == (["toys"], False)


def test_the_presets_load():
    assert load_world(None).one_at_a_time
    assert load_world("flat").map.is_file()
    with pytest.raises(InputError, match="flat"):
        load_world("flta")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a", "key: value"),
        ("walker: 1", "walkers"),
        ("walkers: 5", "walkers"),
        ("map: a.yaml\nsize: [2, 2]", "not both"),
        ("size: [2 m, -1 m]", "size"),
        ("bins: [leave]", "cannot name a bin"),
        ("bins: {toys: {x: 1}}", "both `x` and `y`"),
        ("bins: [toys]\ngoes_in: {ball: tyos}", "goes_in.ball"),
        ("objects: [{kind: ball}]", "`mesh` or `prop`"),
        ("objects: [{kind: ball, prop: ball, mass: 66}]", "mass"),
        ("one_at_a_time: true", "needs some `objects`"),
    ],
)
def test_a_bad_world_is_explained(tmp_path, text, message):
    (path := tmp_path / "world.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_world(path)
