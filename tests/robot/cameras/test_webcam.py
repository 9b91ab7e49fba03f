import io
import time
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from robocsl.config.cameras import CameraSpec
from robocsl.errors import HardwareError
from robocsl.robot.cameras.webcam import Webcam
from robocsl.robot.clock import VirtualClock

RED = np.full((120, 160, 3), (0, 0, 200), np.uint8)  # OpenCV's order is blue, green, red
PATIENT = 20  # As a delay, it makes `capture` wait however slow the computer is.


@pytest.fixture
def device(monkeypatch):
    class Device:
        """Stands in for cv2.VideoCapture. Each opening gives the next of `frames`, for ever."""

        frames, opened, is_there = [RED], [], True

        def __init__(self, source):
            self.source, self.settings, self.is_released = source, {}, False
            self.frame = self.frames[len(self.opened)]
            self.opened.append(self)

        def set(self, setting, value):
            self.settings[setting] = value

        def isOpened(self):  # noqa: N802
            return self.is_there

        def read(self):
            time.sleep(0.002)
            return self.frame is not None, self.frame

        def release(self):
            self.is_released = True

    monkeypatch.setattr(cv2, "VideoCapture", Device)
    monkeypatch.setattr("robocsl.robot.cameras.webcam._RETRY_SECONDS", 0.01)
    return Device


def webcam(source="stand-in", clock=None):
    spec = CameraSpec(source=source, size=(160, 120), mount={"link": "base"})
    spec = spec.model_copy(update={"delay": PATIENT})
    return closing(Webcam("front", spec, clock or VirtualClock()))


@pytest.mark.parametrize(("source", "opened"), [("2", 2), ("stand-in", "stand-in")])
def test_it_asks_for_mjpg_before_the_size(device, source, opened):
    with webcam(source):
        (only,) = device.opened
    assert only.source == opened
    assert list(only.settings.items())[:3] == [
        (cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little")),
        (cv2.CAP_PROP_FRAME_WIDTH, 160),
        (cv2.CAP_PROP_FRAME_HEIGHT, 120),
    ]


def test_the_devices_own_jpeg_is_passed_on(device):
    device.frames = [cv2.imencode(".jpg", RED)[1].reshape(1, -1)]
    with webcam() as camera:
        assert camera.capture(-np.inf).jpeg == device.frames[0].tobytes()


def test_a_decoded_frame_keeps_its_colours(device):
    with webcam() as camera:
        picture = Image.open(io.BytesIO(camera.capture(-np.inf).jpeg))
    assert picture.getpixel((80, 60)) == pytest.approx((200, 0, 0), abs=3)


def test_it_waits_for_a_frame_that_was_exposed_late_enough(device):
    with webcam(clock=(clock := VirtualClock())) as camera:
        first = camera.capture(-np.inf).time
        assert first == clock.now() - PATIENT
        clock.sleep(1)
        assert camera.capture(first + 0.5).time == first + 1


def test_a_camera_that_is_plugged_in_again_is_opened_again(device):
    device.frames = [None, RED]
    with webcam() as camera:
        assert camera.capture(-np.inf) is not None
        assert [each.is_released for each in device.opened] == [True, False]
    camera._thread.join()
    assert device.opened[1].is_released


def test_a_missing_camera_is_named(device):
    device.is_there = False
    with pytest.raises(HardwareError, match=r"no front camera at stand-in.*cameras\.front\.source"):
        webcam()
