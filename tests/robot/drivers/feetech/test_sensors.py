"""The figures are Feetech's: its STS memory table, and its page for the ST-3215-C018."""

import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.runtime.assembly import emulated_robot


@pytest.mark.parametrize("load", [b"\xf4\x01", b"\xf4\x05"], ids=["forward", "bit 10 set"])
def test_half_of_the_duty_cycle_at_12_volts_is_15_kilogram_centimetres(load):
    spec = load_robot("lekiwi")
    emulator = emulated_robot(spec, load_scene(spec))
    sensor = emulator.connect().sensors["load"]
    emulator.device.arm[1].memory[60:62] = load
    assert sensor.read() == pytest.approx((0, 15 * 0.0981, 0, 0, 0), abs=0.002)
