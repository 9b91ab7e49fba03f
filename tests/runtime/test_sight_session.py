"""What a robot that works by sight refuses, before it moves."""

import sys
from types import SimpleNamespace

import pytest

from robocsl import HardwareError, InputError, connect
from robocsl.config.robot import load_robot
from robocsl.config.world import WorldSpec
from robocsl.robot.clock import VirtualClock
from robocsl.sim.home.emulator import HomeEmulator
from robocsl.sim.rendering import opengl


@pytest.fixture
def real_robot(monkeypatch, tmp_path):
    """One on a port, as far as it can tell. Its servos are simulated, and its cameras are dead."""
    home = HomeEmulator(load_robot("lekiwi-stock"), WorldSpec(floor="plain"), VirtualClock())
    camera = SimpleNamespace(capture=lambda not_before: None, close=lambda: None)
    connection = "robocsl.runtime.connection.ReopenableConnection"
    monkeypatch.setattr(f"{connection}.open", lambda _: (home.connect(), home.clock))
    monkeypatch.setattr(f"{connection}.require_calibrated_jaw", lambda _: None)
    monkeypatch.setattr(f"{connection}.open_camera", lambda *_: camera)
    with connect("lekiwi-stock", port="mock", state=tmp_path) as robot:
        yield robot


@pytest.mark.model
def test_a_real_robot_waits_for_the_owners_word_on_stairs(real_robot, robocsl, tmp_path):
    motions = []
    real_robot._session.limiter.on_motion = lambda name, target: motions.append(name)
    with pytest.raises(InputError, match=r"stairs.*robocsl zones --no-stairs"):
        real_robot.run(supervise="none")
    assert motions == []
    robocsl("zones", "--no-stairs", "--state", tmp_path)
    with pytest.raises(HardwareError, match="camera gave no frame"):
        next(real_robot.run(supervise="none"))
    assert "move" in motions
    assert "twist" not in motions  # it never drives blind


@pytest.mark.parametrize(
    ("command", "module", "extra"),
    [
        ("run", "cv2", "world"),
        ("run --port mock", "gtsam", "vision"),
        ("emulate", "trimesh", "world"),
    ],
)
def test_a_missing_extra_is_named(robocsl, monkeypatch, command, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(opengl, "require_opengl", opengl.require_opengl.__wrapped__)
    result = robocsl(*command.split(), "--robot", "lekiwi-stock")
    assert result.status == 2
    assert f"pip install 'robocsl[{extra}]'" in result.err
