import json
from functools import partial

import pytest

from robocsl.config.robot import load_robot
from robocsl.errors import InputError
from robocsl.robot.drivers.feetech import registers as reg
from robocsl.robot.drivers.feetech.arm import TICK
from robocsl.robot.drivers.feetech.codec import word
from robocsl.skills.calibration.lerobot import import_joints
from robocsl.skills.calibration.lerobot_file import NAMES
from tests.workshop import Workshop


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path))
    return Workshop(load_robot("lekiwi"), noise=0)


def span(low, high, **others):
    return {"range_min": low, "range_max": high, **others}


def lerobot_file(folder, **changes):
    ranges = {"wrist_roll": span(0, 4095), "gripper": span(2000, 3400)}
    motors = {
        f"arm_{name}": {"id": id, "drive_mode": 0, "homing_offset": 0}
        | ranges.get(name, span(1000, 3200))
        | changes.get(name, {})
        for id, name in enumerate(NAMES, 1)
    }
    path = folder / "kiwi.json"
    path.write_text(json.dumps(motors | {"base_left_wheel": {"id": 7}}))
    return partial(import_joints, path)


def test_a_file_gives_zeros_ranges_and_the_jaw(rig, tmp_path):
    changes = {"elbow_flex": span(1100, 2900, note="an extra key"), "wrist_roll": span(90, 3960)}
    rig.calibrate("joints", lerobot_file(tmp_path, **changes))
    spec = rig.believed()
    assert spec.servos.centres == (2100, 2100, 2000, 2100, 2025)
    assert spec.arm.elbow.max == pytest.approx(900 * TICK, abs=1e-3)
    assert 2000 == spec.servos.jaw_closed < spec.servos.jaw_open


def test_the_jaws_drive_mode_makes_it_close_the_other_way(rig, tmp_path):
    rig.calibrate("joints", lerobot_file(tmp_path, gripper=span(650, 2050, drive_mode=1)))
    assert 2050 == rig.believed().servos.jaw_closed > rig.believed().servos.jaw_open


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("elbow_flex", {"homing_offset": 12}, "has ID 3 and homing offset 12"),
        ("elbow_flex", {"homing_offset": 3000}, "homing_offset"),
        ("elbow_flex", span(1000, 1000), "moved through 0 deg"),
        ("elbow_flex", span(3200, 1000), "above its range_max"),
        ("elbow_flex", span(2100, 4300), "crosses the end of the encoder"),
        ("elbow_flex", span(-150, 2050), "crosses the end of the encoder"),
        ("shoulder_pan", span(0, 4095), "encoder wrapped"),
        ("wrist_flex", span(500, 3500), "cannot turn through 263"),
        ("wrist_roll", span(7, 4080), "encoder wrapped"),
        ("gripper", span(0, 4095), "encoder wrapped"),
        ("gripper", span(1200, 3500), "cannot turn through 202"),
        ("gripper", span(2000, 2100), "was opened by 8"),
        ("gripper", span(650, 2050), "may close the other way"),
    ],
)
def test_a_file_that_the_arm_cannot_have_is_refused_by_motor(rig, tmp_path, name, change, reason):
    with pytest.raises(InputError, match=f"{name}.*{reason}"):
        rig.calibrate("joints", lerobot_file(tmp_path, **{name: change}))
    assert not rig.settings.calibration_store.path.exists()


_REFUSED = {
    6: ["shoulder_lift"],
    9: ["shoulder_lift", "gripper"],
    10: ["shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"],
}


@pytest.mark.parametrize("number", range(1, 11))
def test_owners_files_are_imported_unless_an_encoder_wrapped(rig, shared, number):
    path = shared / "robots" / "calibrations" / f"arm-{number:02}.json"
    motors = json.loads(path.read_text()).values()
    for servo, motor in zip(rig.emulator.device.servos, motors, strict=False):
        servo.write(reg.OFFSET, word(motor["homing_offset"], 11))
    if number not in _REFUSED:
        rig.calibrate("joints", partial(import_joints, path))
        rig.emulator.connect(rig.believed())
        return
    with pytest.raises(InputError) as refusal:
        rig.calibrate("joints", partial(import_joints, path))
    assert [name for name in NAMES if f"{name}:" in str(refusal.value)] == _REFUSED[number]
