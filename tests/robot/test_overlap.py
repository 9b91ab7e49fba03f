"""Motions that overlap, on the emulated LeKiwi and on back ends that can only block."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from robocsl.config.robot import Deviations, load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import HardwareError
from robocsl.robot.corrections import corrected
from robocsl.robot.interfaces import Twist
from robocsl.robot.kinematics.collision import limiter_for
from robocsl.runtime.assembly import emulated_robot

SPEC = load_robot("lekiwi")


def connect(wrap=lambda hardware: hardware):
    emulator = emulated_robot(SPEC, load_scene(SPEC), noise=0)
    limiter = limiter_for(wrap(emulator.connect()), SPEC)
    return emulator, limiter, limiter.joints()._replace(torso=math.radians(90))


def blocking_only(hardware):
    """What a back end for release 1 offers."""
    base = SimpleNamespace(**{n: getattr(hardware.base, n) for n in ("turn", "drive", "halt")})
    arm = SimpleNamespace(**{n: getattr(hardware.arm, n) for n in ("move", "joints", "halt")})
    return replace(hardware, base=base, arm=arm)


@pytest.mark.parametrize(("wrap", "seconds"), [(lambda same: same, 2.2), (blocking_only, 3.8)])
def test_the_base_drives_during_a_move_of_the_arm_if_the_hardware_allows(wrap, seconds):
    flawed = Deviations(turn_scale=1.25)
    emulator, limiter, turned = connect(lambda hardware: corrected(wrap(hardware), flawed))
    with limiter.moving(turned):
        limiter.drive(-0.2)
    assert emulator.clock.now() == pytest.approx(seconds, abs=0.2)
    assert limiter.last_goal == turned


@pytest.mark.parametrize("is_stop", [True, False])
def test_a_stop_or_an_error_ends_both_motions_at_once(is_stop):
    emulator, limiter, turned = connect()

    def interrupt():
        limiter.set_twist(Twist(-0.1))
        limiter.ping()
        limiter.stop("asked") if is_stop else 1 / 0

    with (
        pytest.raises((HardwareError, ZeroDivisionError)),
        limiter.moving(turned),
    ):
        interrupt()
    assert emulator.clock.now() < 0.2
    emulator.clock.sleep(2)
    assert not emulator.device.is_moving
    assert emulator.device.joints.torso < math.radians(12)
    assert limiter.stopped_by
