"""Chooses a camera's driver."""

from robocsl.config.cameras import CameraSpec
from robocsl.errors import require_extra
from robocsl.robot.cameras.emulated import EmulatedCamera, EmulatorLink
from robocsl.robot.cameras.frames import FrameSource
from robocsl.robot.clock import Clock


def open_camera(
    name: str, spec: CameraSpec, link: EmulatorLink | None, clock: Clock
) -> FrameSource:
    """The emulator's camera if there is a link to one, and otherwise the real device."""
    if link is not None:
        return EmulatedCamera(link, name, spec.delay, clock)
    require_extra(f"the {name} camera", "vision", "cv2")
    from robocsl.robot.cameras.webcam import Webcam

    return Webcam(name, spec, clock)
