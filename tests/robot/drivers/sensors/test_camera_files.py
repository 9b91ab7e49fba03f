import os
import time

import numpy as np
import pytest
from PIL import Image

from robocsl import MeasurementError
from robocsl.robot.drivers.sensors.camera import Camera, open_source

YESTERDAY = (time.time() - 86_400,) * 2


@pytest.mark.parametrize("name", ["{}.png", "take2-frame{}.png"])
def test_a_recording_is_read_in_the_order_of_its_numbers(tmp_path, name):
    for number in range(1, 13):
        Image.new("RGB", (4, 4), (number, 99, 99)).save(path := tmp_path / name.format(number))
        os.utime(path, YESTERDAY)
    camera = Camera(open_source(str(tmp_path)))
    assert [camera.read()[0, 0, 0] for _ in range(12)] == list(range(1, 13))


def test_a_file_that_is_old_burnt_out_huge_or_gone_is_a_failed_measurement(tmp_path):
    def fails(reason):
        with pytest.raises(MeasurementError, match=reason):
            camera.read()

    frame = np.random.default_rng(0).integers(250, 256, (40, 40, 3), np.uint8)
    Image.fromarray(frame).save(path := tmp_path / "latest.ppm")
    camera = Camera(open_source(str(path)))
    fails("burnt out")
    frame[10:20, 10:20] = 90  # an object against white
    Image.fromarray(frame).save(path)
    assert camera.read().tolist() == frame.tolist()
    os.utime(path, YESTERDAY)
    fails(r"is 86,\d+ s old")
    path.write_bytes(b"P6 20000 20000 255\n")
    fails("over 52,000,000 pixels")
    path.unlink()
    fails("No such file")
