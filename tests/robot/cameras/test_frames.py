import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from robocsl.config.cameras import CameraSpec
from robocsl.errors import MeasurementError
from robocsl.robot.cameras.frames import Camera, Capture


def encoded(picture, format="JPEG"):
    Image.fromarray(np.uint8(picture)).save(out := io.BytesIO(), format)
    return out.getvalue()


def flat(level, width=160, height=120):
    return np.full((height, width, 3), level)


def camera(*captures, rotation=0):
    keys = {"size": (160, 120), "rotation": f"{rotation} deg", "mount": {"link": "base"}}
    left = iter(captures)
    source = SimpleNamespace(capture=lambda not_before: next(left))
    return Camera("front", CameraSpec(source="0", **keys), source)


GOOD = encoded(flat(100))
BAD = {
    "no frame": None,
    "frozen": Capture(GOOD, 5.0),
    "0.2 s stale": Capture(encoded(flat(101)), 4.8),
    "only black": Capture(encoded(flat(5)), 5.0),
    "burnt out": Capture(encoded(flat(255)), 5.0),
    "oversized": Capture(GOOD + bytes(5 << 20), 5.0),
    "120 x 160 pixels, where its `size` is 160 x 120": Capture(encoded(flat(99, 120, 160)), 5.0),
    "cannot be used": Capture(GOOD[: len(GOOD) // 2], 5.0),
}


@pytest.mark.parametrize("problem", BAD)
def test_a_bad_frame_is_a_failed_measurement_and_the_next_is_read(problem):
    front = camera(Capture(GOOD, 4.0), BAD[problem], Capture(encoded(flat(120)), 6.0))
    front.read(4.0)
    with pytest.raises(MeasurementError, match=f"the front camera .*{problem}"):
        front.read(5.0)
    picture, time = front.read(6.0)
    assert (picture.mean(), time) == (120, 6.0)


def test_a_small_file_of_a_huge_picture_is_refused():
    Image.new("1", (12_000, 12_000)).save(out := io.BytesIO(), "PNG")
    with pytest.raises(MeasurementError, match="cannot be used"):
        camera(Capture(out.getvalue(), 0.0)).read(0.0)


@pytest.mark.parametrize("level", [0, 255])
def test_a_shadow_or_a_window_over_half_of_it_is_no_fault(level):
    picture = flat(100)
    picture[:, :80] = level
    assert camera(Capture(encoded(picture), 0.0)).read(0.0)[0][60, 120, 0] == 100


@pytest.mark.parametrize(
    ("rotation", "corner"), [(0, (0, 0)), (90, (0, -1)), (180, (-1, -1)), (-90, (-1, 0))]
)
def test_a_picture_is_turned_clockwise(rotation, corner):
    picture = flat(100)
    picture[0, 0] = 255, 0, 0
    front = camera(Capture(encoded(picture, "PNG"), 0.0), rotation=rotation)
    upright, _ = front.read(0.0)
    assert upright[corner].tolist() == [255, 0, 0]
    assert upright.shape[1::-1] == front.spec.upright_size
