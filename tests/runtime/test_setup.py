"""How a robot with cameras gets its joints' ranges. The servos are those of the sonar LeKiwi."""

import json

import pytest

from robocsl.config.settings import Settings
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.runtime.setup import prepare_arm
from robocsl.sim.assistant_channel import call_assistant
from robocsl.skills.calibration.lerobot_file import NAMES
from robocsl.skills.calibration.procedure import SimulatedOperator
from tests.served import served


@pytest.fixture
def robot(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path))
    with served("lekiwi") as emulated:
        emulated.emulator.device.jaw.memory.put(reg.EMULATED_JAW, 0)  # as a real jaw has
        yield emulated


def write_lerobot_file(path, homing_offset):
    motor = {"drive_mode": 0, "homing_offset": homing_offset, "range_min": 1000, "range_max": 3200}
    motors = {name: motor | {"id": id} for id, name in enumerate(NAMES, 1)}
    motors["wrist_roll"] |= {"range_min": 0, "range_max": 4095}
    motors["gripper"] |= {"range_min": 2000, "range_max": 3400}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(motors))


def test_the_file_that_fits_these_servos_is_imported_once(robot, tmp_path):
    for name, offset in {"ours": 0, "another": 7}.items():
        write_lerobot_file(tmp_path / f"robots/lekiwi/{name}.json", offset)
    settings = Settings("lekiwi-stock", robot.port)
    assert prepare_arm(settings, None) == {"joints' ranges": "imported from LeRobot's ours.json"}
    assert settings.spec().servos.jaw_closed == 2000
    assert prepare_arm(settings, None) == {}


def test_without_one_the_joints_are_moved_by_hand_and_nothing_is_measured(robot, tmp_path):
    write_lerobot_file(tmp_path / "robots/lekiwi/another.json", 7)
    settings, jobs = Settings("lekiwi-stock", robot.port), set()
    settings.calibration_store.save("board", {})
    operator = SimulatedOperator(
        lambda job, values: jobs.add(job) or call_assistant(robot.port, job, values)
    )
    assert "another robot's" in prepare_arm(settings, operator)["not imported, another.json"]
    assert jobs == {"hold", "middle", "end", "jaw"}
    assert settings.spec().servos.centres == pytest.approx([2048] * 5, abs=40)
    assert list(settings.calibration()) == ["joints"]
