"""A gamepad, played by SDL's virtual joystick."""

import ctypes
from contextlib import closing
from pathlib import Path

import pytest

from robocsl.errors import HardwareError
from robocsl.robot.drivers.gamepad import Gamepad, Sticks

LEFT_Y, RIGHT_X, TRIGGERS, B = 1, 2, (4, 5), 1


def test_a_gamepad_counts_once_centred_and_not_when_unplugged():
    pygame = pytest.importorskip("pygame")
    libraries = list(Path(pygame.__file__).parents[1].glob("pygame*.libs/libSDL2-2*"))
    if not libraries:
        pytest.skip("pygame's own copy of SDL was not found")
    with pytest.raises(HardwareError, match="no gamepad"):
        Gamepad()
    sdl = ctypes.CDLL(str(libraries[0]))
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    pygame.joystick.init()
    index = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)  # a game controller's axes and buttons
    stick = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))

    def push(axis, share):
        sdl.SDL_JoystickSetVirtualAxis(stick, axis, round(32767 * share))

    for trigger in TRIGGERS:
        push(trigger, -1)
    push(LEFT_Y, -1)
    with closing(Gamepad()) as pad:
        assert pad.read() == Sticks()
        push(LEFT_Y, 0.1)
        assert pad.read() == Sticks()
        push(LEFT_Y, -1), push(RIGHT_X, 1), push(TRIGGERS[0], 1)
        assert pad.read() == pytest.approx(Sticks(ahead=1, turn=-1, jaw=-1), abs=0.01)
        sdl.SDL_JoystickSetVirtualButton(stick, B, 1)
        assert pad.read().wants_stop
        sdl.SDL_JoystickDetachVirtual(index)
        assert pad.read() is None
