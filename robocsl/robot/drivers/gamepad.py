"""A gamepad, through SDL, which gives every make the same layout. It needs the `gamepad` extra."""

import math
import os
from typing import NamedTuple

from robocsl.errors import HardwareError, require_extra

_FULL, _DEAD_ZONE = 32767, 0.15


class Sticks(NamedTuple):
    """Each is from -1 to 1."""

    ahead: float = 0.0
    left: float = 0.0
    turn: float = 0.0
    jaw: float = 0.0
    wants_stop: bool = False


class Gamepad:
    """The first that is plugged in. It counts only once its sticks have been seen centred."""

    def __init__(self) -> None:
        require_extra("--gamepad", "gamepad", "pygame")
        os.environ.update(
            PYGAME_HIDE_SUPPORT_PROMPT="1",
            SDL_VIDEODRIVER="dummy",  # its events need a display, but no window
            SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS="1",
            SDL_NO_SIGNAL_HANDLERS="1",
        )
        import pygame
        from pygame._sdl2 import controller

        self._sdl, self._controllers = pygame, controller
        pygame.display.init()
        controller.init()
        self._pad: controller.Controller | None = None
        self._is_armed = False
        if self.read() is None:
            self.close()
            raise HardwareError("no gamepad is found; plug it in, and join the group `input`")

    def read(self) -> Sticks | None:
        """None while it is unplugged."""
        sdl, controllers = self._sdl, self._controllers
        sdl.event.clear()  # which also brings its state up to date
        if self._pad is None or not self._pad.attached():
            found = filter(controllers.is_controller, range(controllers.get_count()))
            self._pad, self._is_armed = next(map(controllers.Controller, found), None), False
            return None if self._pad is None else Sticks()
        sticks = Sticks(
            -self._axis(sdl.CONTROLLER_AXIS_LEFTY),
            -self._axis(sdl.CONTROLLER_AXIS_LEFTX),
            -self._axis(sdl.CONTROLLER_AXIS_RIGHTX),
            self._axis(sdl.CONTROLLER_AXIS_TRIGGERRIGHT)
            - self._axis(sdl.CONTROLLER_AXIS_TRIGGERLEFT),
        )
        self._is_armed |= not any(sticks)
        wants_stop = bool(self._pad.get_button(sdl.CONTROLLER_BUTTON_B))
        return (sticks if self._is_armed else Sticks())._replace(wants_stop=wants_stop)

    def await_centred_sticks(self) -> None:
        self._is_armed = False

    def close(self) -> None:
        self._sdl.quit()

    def _axis(self, number: int) -> float:
        assert self._pad is not None
        value = self._pad.get_axis(number) / _FULL
        return math.copysign(min(max(abs(value) - _DEAD_ZONE, 0) / (1 - _DEAD_ZONE), 1), value)
