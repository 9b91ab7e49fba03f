import shutil

import pytest

from robocsl.storage.home import load_zones
from tests.paths import SAMPLES


@pytest.fixture
def zones(robocsl, tmp_path):
    for name in ("map.yaml", "map.pgm"):
        shutil.copy(SAMPLES / "version-1/home" / name, tmp_path)
    return lambda *words: robocsl("zones", *words, "--state", tmp_path)


def test_zones_and_the_word_on_stairs_are_kept_apart(zones, tmp_path):
    assert zones().out == "0 no-go zones. Stairs: not confirmed.\n"
    zones("--add", 1, -2, 0.5, 3)
    assert not load_zones(tmp_path).has_no_drops
    zones("--no-stairs")
    kept = zones("--add", 0, 0, 1, 1, "--json").json
    assert kept["no_go"][0] == [[1, -2], [0.5, -2], [0.5, 3], [1, 3]]
    assert (len(kept["no_go"]), kept["has_no_drops"]) == (2, True)
    assert zones("--clear").out == "0 no-go zones. Stairs: none.\n"


@pytest.mark.parametrize("corner", ["nan", "inf", "1e9"])
def test_a_corner_that_is_nowhere_is_refused(zones, tmp_path, corner):
    assert zones("--add", 0, 0, 1, corner).status == 2
    assert load_zones(tmp_path).no_go == ()


def test_a_zone_needs_a_map_but_the_word_on_stairs_does_not(robocsl, tmp_path):
    state = tmp_path / "new"
    assert "no map" in robocsl("zones", "--add", 0, 0, 1, 1, "--state", state).err
    robocsl("zones", "--no-stairs", "--state", state)
    assert load_zones(state).has_no_drops
