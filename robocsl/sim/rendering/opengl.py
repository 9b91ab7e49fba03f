"""Finds an OpenGL that needs no display."""

import os
import subprocess
import sys
from functools import cache
from importlib import import_module
from typing import Any

from robocsl.errors import InputError, require_extra

_BACK_ENDS = {"linux": ["egl", "osmesa"], "darwin": ["cgl"]}
_PROBE = """
import mujoco, mujoco.{} as back_end
context = back_end.GLContext(8, 8)
context.make_current()  # with no display, GLFW only warns, so the context is put to use
mujoco.MjrContext(mujoco.MjSpec().compile(), mujoco.mjtFontScale.mjFONTSCALE_50).free()
context.free()
"""


@cache
def require_opengl() -> str:
    """Name a back end of MuJoCo's that works. Each is tried apart, since a bad one may crash."""
    require_extra("a simulated world", "world", "mujoco", "cv2", "trimesh", "vhacdx")
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    for name in [chosen] if chosen.isalpha() else _BACK_ENDS.get(sys.platform, ["glfw"]):
        command = [sys.executable, "-c", _PROBE.format(name)]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return name
    raise InputError(
        "a simulated world needs OpenGL; on Debian or Ubuntu, `apt install libegl1 "
        "libgl1-mesa-dri`, and leave MUJOCO_GL unset"
    )


def new_context(side: int) -> Any:
    # A software renderer's threads only slow each other down on frames this small.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    return import_module(f"mujoco.{require_opengl()}").GLContext(side, side)
