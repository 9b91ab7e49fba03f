import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from robocsl import HardwareError, InputError, MeasurementError
from robocsl.robot.drivers.sensors.camera import Camera, open_source

RED, BLUE = (200, 30, 30), (30, 30, 200)


def plain(colour):
    return np.full((48, 64, 3), colour, np.uint8)


def colour_of(camera):
    return pytest.approx(camera.read()[20, 20].tolist(), abs=8)


def test_a_folders_images_are_read_in_order_as_red_green_and_blue(tmp_path):
    Image.fromarray(plain(RED)).convert("RGBA").save(tmp_path / "a ü.PNG")
    Image.fromarray(plain(BLUE)).save(tmp_path / "b.jpg")
    for name in ("._a.png", "c.png", "notes.txt"):
        (tmp_path / name).write_text("")
    camera = Camera(open_source(str(tmp_path)))
    assert [colour_of(camera), colour_of(camera)] == [list(RED), list(BLUE)]
    for reason in ("c.png is no image", "no more images"):
        with pytest.raises(MeasurementError, match=reason):
            camera.read()


def test_one_file_is_stale_until_it_is_replaced(tmp_path):
    Image.fromarray(plain(RED)).save(path := tmp_path / "latest.png")
    camera = Camera(open_source(str(path)))
    camera.read()
    with pytest.raises(MeasurementError, match="stale"):
        camera.read()
    Image.fromarray(plain((5, 9, 3))).save(path)
    with pytest.raises(MeasurementError, match="black"):
        camera.read()
    Image.fromarray(plain(BLUE)).save(path)
    assert colour_of(camera) == list(BLUE)


def test_a_video_gives_its_frames_in_turn(tmp_path):
    path = str(tmp_path / "clip.avi")
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    for colour in (RED, BLUE):
        writer.write(plain(colour[::-1]))
    writer.release()
    camera = Camera(open_source(path))
    assert [colour_of(camera), colour_of(camera)] == [list(RED), list(BLUE)]
    with pytest.raises(MeasurementError, match="no frame"):
        camera.read()


class QueuedDevice:
    """Stands in for `cv2.VideoCapture` on a device, which keeps the oldest four unread frames."""

    is_plugged_in, shown = True, RED

    def __init__(self, source):
        self.open(source)

    def open(self, source):
        self.is_open, self.queue = self.is_plugged_in, [self.shown] * 4

    def isOpened(self):  # noqa: N802
        return self.is_open

    def grab(self):
        self.is_open &= self.is_plugged_in
        return self.queue.pop(0) if self.queue else self.shown

    def read(self):
        colour = self.grab()
        self.queue += [self.shown] * (4 - len(self.queue))
        return self.is_open, plain(colour[::-1])

    def release(self):
        self.is_open = False


def test_a_devices_old_frames_are_skipped_and_it_may_be_plugged_in_again(monkeypatch):
    device = type("Device", (QueuedDevice,), {})
    monkeypatch.setattr(cv2, "VideoCapture", device)
    camera = Camera(open_source("/dev/no-such-camera"))
    device.shown = BLUE
    assert colour_of(camera) == list(BLUE)
    device.is_plugged_in, device.shown = False, RED
    with pytest.raises(MeasurementError, match="no frame"):
        camera.read()
    with pytest.raises(HardwareError, match="no camera at"):
        open_source("/dev/no-such-camera")
    device.is_plugged_in = True
    assert colour_of(camera) == list(RED)


def test_a_source_that_cannot_be_used_is_named(tmp_path, monkeypatch):
    (tmp_path / "notes.mp4").write_text("no video")
    for name, reason in ("absent.png", "no file or folder"), ("notes.mp4", "no image or video"):
        with pytest.raises(InputError, match=reason):
            open_source(str(tmp_path / name))
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(InputError, match=r"robocsl\[camera\]"):
        open_source(str(tmp_path))
