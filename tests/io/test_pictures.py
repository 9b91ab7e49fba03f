import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from robocsl.errors import InputError
from robocsl.io.pictures import read_picture


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "colour", "rgb"),
    [
        ("RGB", (1, 2, 3), [1, 2, 3]),
        ("RGBA", (1, 2, 3, 255), [1, 2, 3]),
        ("L", 9, [9, 9, 9]),
        ("I;16", 100 * 257, [100, 100, 100]),
    ],
)
def test_every_mode_is_read_as_rgb(mode, colour, rgb):
    pixels = read_picture(encoded(Image.new(mode, (3, 2), colour)))
    assert pixels.dtype == np.uint8
    assert pixels.tolist() == [[rgb] * 3] * 2


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (30, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert read_picture(tmp_path / "a.jpg").shape == (30, 20, 3)


@pytest.mark.parametrize("side", [8_000, 10_000, 20_000])
def test_a_huge_picture_is_refused_from_its_header(side):
    with pytest.raises(InputError, match="over 52,000,000 pixels; scale it down"):
        read_picture(f"P6 {side} {side} 255\n".encode())


def test_an_unreadable_picture_is_refused_with_the_cause(tmp_path):
    whole = encoded(Image.effect_noise((64, 64), 50))
    for source, cause in [
        (b"a", "no image"),
        (whole[:999], "truncated"),
        (tmp_path / "a", "No such"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_picture(source)
