"""Chooses a camera's driver."""

from robocsl.config.cameras import CameraSpec
from robocsl.core.errors import require_extra
from robocsl.hal.clock import Clock
from robocsl.robot.drivers.emulated import EmulatedCamera, EmulatorLink
from robocsl.robot.frames import FrameSource


def open_camera(
    name: str, spec: CameraSpec, link: EmulatorLink | None, clock: Clock
) -> FrameSource:
    """The emulator's camera if there is a link to one, and otherwise the real device."""
    if link is not None:
        return EmulatedCamera(link, name, spec.delay, clock)
    require_extra(f"the {name} camera", "vision", "cv2")
    from robocsl.robot.drivers.webcam import Webcam

    return Webcam(name, spec, clock)
