"""Motions that overlap, on the emulated LeKiwi and on back ends that can only block."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from robocsl.config.robot import Deviations, load_robot
from robocsl.config.scene import load_scene
from robocsl.errors import HardwareError
from robocsl.robot.corrections import corrected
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


@pytest.mark.parametrize(
    ("wrap", "seconds", "metres"),
    [
        (lambda hardware: hardware, 2.2, 0.2),
        (lambda hardware: corrected(hardware, Deviations(drive_scale=1.25)), 1.8, 0.16),
        (blocking_only, 3.9, 0.2),
        (
            lambda hardware: corrected(blocking_only(hardware), Deviations(drive_scale=1.25)),
            3.5,
            0.16,
        ),
    ],
)
def test_the_arm_moves_and_pings_during_a_drive_if_the_hardware_allows(wrap, seconds, metres):
    emulator, limiter, turned = connect(wrap)
    start = emulator.world.base
    with limiter.driving(-0.2) as progress:
        limiter.move(turned)
        limiter.ping()
        assert 0.75 < progress() <= 1
    assert emulator.clock.now() == pytest.approx(seconds, abs=0.2)
    assert math.dist(start[:2], emulator.world.base[:2]) == pytest.approx(metres, abs=0.003)
    assert emulator.device.joints == pytest.approx(turned, abs=0.01)


def test_the_base_drives_during_a_move_of_the_arm():
    emulator, limiter, turned = connect()
    with limiter.moving(turned):
        limiter.drive(-0.2)
    assert emulator.clock.now() < 2.4
    assert limiter.last_goal == turned


def test_the_base_stops_at_its_goal_while_a_silent_sonar_is_awaited():
    emulator, limiter, _ = connect()
    start = emulator.world.base
    emulator.faults.add("sonar-silent")
    with pytest.raises(HardwareError, match="sonar"), limiter.driving(-0.03):
        limiter.ping()
    assert math.dist(start[:2], emulator.world.base[:2]) == pytest.approx(0.03, abs=0.003)


@pytest.mark.parametrize("is_stop", [True, False])
def test_a_stop_or_an_error_ends_both_motions_at_once(is_stop):
    emulator, limiter, turned = connect()

    def interrupt():
        limiter.ping()
        limiter.stop("asked") if is_stop else 1 / 0

    with (
        pytest.raises((HardwareError, ZeroDivisionError)),
        limiter.driving(-0.5),
        limiter.moving(turned),
    ):
        interrupt()
    assert emulator.clock.now() < 0.2
    emulator.clock.sleep(2)
    assert not emulator.device.is_moving
    assert emulator.device.joints.torso < math.radians(12)
    assert limiter.stopped_by
