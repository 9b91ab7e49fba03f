import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from robocsl.config.world import load_world
from robocsl.errors import InputError
from robocsl.sim.home.props import prop
from robocsl.sim.home.things import fallen
from robocsl.sim.rendering import shapes
from robocsl.sim.rendering.shapes import read_shape
from robocsl.sim.rendering.textures import GENERATORS, floor_texture, generate


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "user_cache_path", lambda _: tmp_path)


def box(side):
    return trimesh.creation.box([side, side / 2, side / 2]).export(file_type="obj")


def test_a_mesh_keeps_its_size_even_if_the_cache_is_damaged(tmp_path):
    (path := tmp_path / "box.obj").write_text(box(0.08))
    first = read_shape(path, None).vertices
    assert np.ptp(first, axis=0) == pytest.approx([0.08, 0.04, 0.04], abs=0.003)
    next(tmp_path.glob("convex-parts/*")).write_bytes(b"PK\x03\x04")
    assert (read_shape(path, None).vertices == first).all()


@pytest.mark.parametrize(
    ("text", "texture", "message"),
    [
        ("", None, "no solid"),
        ("v 0 0 0\nf 1 2 9\n", None, "no solid"),
        (box(0.08).replace("0.04000000", "nan"), None, "no solid"),
        (box(80), None, "80 m long; scale it"),
        (box(0.08), "box.png", "no texture coordinates"),
    ],
    ids=range(5),
)
def test_a_bad_mesh_is_explained(tmp_path, text, texture, message):
    (path := tmp_path / "box.obj").write_text(text)
    with pytest.raises(InputError, match=message):
        read_shape(path, texture and tmp_path / texture)


def test_a_bad_texture_or_name_is_explained(tmp_path):
    (path := tmp_path / "floor.png").write_text("no picture")
    with pytest.raises(InputError, match="no image"):
        floor_texture(str(path))
    with pytest.raises(InputError, match="planks"):
        floor_texture("plank")
    with pytest.raises(InputError, match="banana"):
        prop("bananna")


@pytest.mark.parametrize("name", GENERATORS)
def test_a_texture_varies_and_is_fixed_by_its_seed(name):
    first, again, other = (
        generate(name, np.random.default_rng(seed), (0.5, 0.4, 0.3), 64) for seed in (0, 0, 1)
    )
    assert first.shape == (64, 64, 3)
    assert (first == again).all()
    assert (first != other).any()


def test_every_prop_comes_to_rest_on_the_floor(flat):
    assert len(flat.stage.things) == len(load_world("playroom").objects)
    extra = [fallen(n, prop(n), 0.05, np.random.default_rng(0)) for n in ("carton", "marker")]
    for thing in (*flat.stage.things, *extra):
        turn = Rotation.from_quat(thing.quaternion, scalar_first=True)
        lowest = turn.apply(thing.shape.vertices)[:, 2].min() + thing.position[2]
        assert lowest == pytest.approx(0, abs=0.002)
        assert 0.04 < np.ptp(thing.footprint, axis=0).max() < 0.2
