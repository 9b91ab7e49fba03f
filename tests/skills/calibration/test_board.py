"""A flawed robot calibrates itself. One round stands for the six, to be quick."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.units import DEGREE
from robocsl.perception.camera.calibration.knocks import KNOCKED, warn_if_knocked
from robocsl.robot.robot import Calibration, Robot
from robocsl.skills.calibration import board
from robocsl.skills.calibration.procedure import PoorFitError
from tests.boards import calibrated, described, errors, flawed, perfect, reach_error


@pytest.fixture
def home(tmp_path):
    (world := tmp_path / "world.yaml").write_text("floor: plain")
    with closing(flawed(world, seed=1)) as emulator:
        yield emulator


@pytest.mark.world
def test_the_board_gives_what_the_simulator_hides(home, monkeypatch):
    monkeypatch.setattr(board, "_ROUNDS", 1)
    shut = home.true_spec.servos.jaw_closed
    believed, _ = calibrated(
        home, described({"servos": {"jaw_closed": shut - 50, "homing_offsets": [0] * 6}})
    )
    truth = perfect(home)
    left = errors(believed, truth)
    assert left["fingertips' miss, mm"] < 4 < 8 < reach_error(load_robot("lekiwi-stock"), truth)
    assert max(left["front focal length, %"], left["wrist focal length, %"]) < 1.5
    assert max(left["drive scale, %"], left["turn scale, %"]) < 3.5
    assert believed.servos.jaw_closed == pytest.approx(shut, abs=15)
    assert home.world.hits == []


@pytest.mark.world
def test_with_no_board_in_sight_the_base_stays_still(home):
    spec = load_robot("lekiwi-stock")
    with pytest.raises(PoorFitError, match="does not see the board"):
        board.calibrate(Robot(spec, home.connect(spec), home.sources, home.clock))
    assert home.world.mechanics.distance == 0


@pytest.mark.parametrize(
    ("error", "degrees", "is_aligned", "is_knocked"),
    [(0.2, 1, True, False), (0.2, 3, True, True), (0.2, 0, False, True), (None, 3, True, False)],
)
def test_cameras_that_disagree_were_knocked(caplog, error, degrees, is_aligned, is_knocked):
    spec = described({"cameras": {name: {"board_error": error} for name in ("front", "wrist")}})
    turned = spec.cameras["front"].mount.model_copy(update={"yaw": degrees * DEGREE})
    calibration = replace(Calibration.of(spec), mounts={"front": turned})
    warn_if_knocked(SimpleNamespace(spec=spec, calibration=calibration), is_aligned=is_aligned)
    assert (KNOCKED in caplog.text) == is_knocked
