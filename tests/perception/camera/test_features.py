"""The image encoder, against numbers from Hugging Face's own implementation."""

import sys

import numpy as np
import pytest

from robocsl.errors import InputError
from robocsl.perception.camera.features import FOLDER_VARIABLE, load_encoder

# From transformers 5.27.1 in single precision, on `pattern(168, 168)` and `pattern(56, 84)`.
POOLED = [0.002, 0.03, -0.026, -0.092, 0.034, -0.015, 0.013, -0.026, 0.07, 0.046, -0.02, 0.034]
PATCH_1_4 = [-2.508, 5.111, -1.141, -4.031, 0.979, 1.351, 0.614, -0.684, 2.036, 1.586, 0.016, 2.48]


def pattern(height, width):
    y, x = np.mgrid[:height, :width]
    disc = (x - width / 2) ** 2 + (y - height / 3) ** 2 < (height / 4) ** 2
    return np.stack([x * 255 // width, y * 255 // height, disc * 255], -1).astype(np.uint8)


@pytest.mark.model
def test_features_match_the_reference_within_the_error_of_int8():
    vector = np.array(load_encoder().embed(pattern(168, 168))[:384])
    assert vector[:12] / np.linalg.norm(vector) == pytest.approx(POOLED, abs=0.02)
    patches = load_encoder().patches(pattern(56, 84))
    assert patches.shape == (4, 6, 384)
    assert patches[1, 4, :12] == pytest.approx(PATCH_1_4, abs=0.7)


@pytest.mark.model
@pytest.mark.parametrize("shape", [(2, 3), (300, 17)])
def test_a_picture_of_any_shape_gives_a_unit_vector(shape):
    assert np.linalg.norm(load_encoder().embed(pattern(*shape))) == pytest.approx(1, abs=1e-3)


@pytest.mark.model
def test_the_colours_are_the_objects_and_not_the_floors():
    def colours(thing, floor):
        picture = np.full((60, 60, 3), floor, np.uint8)
        picture[20:40, 20:40] = thing
        histogram = np.array(load_encoder().embed(picture)[384:])
        return histogram / np.linalg.norm(histogram)

    red, blue, grey, green = (200, 30, 30), (30, 30, 200), (120, 120, 120), (60, 140, 60)
    assert colours(red, grey) @ colours(red, green) > 0.9
    assert colours(red, grey) @ colours(blue, grey) < 0.2


@pytest.mark.model
def test_unusable_pictures_are_refused():
    with pytest.raises(InputError, match="multiples of 14"):
        load_encoder().patches(pattern(15, 28))
    with pytest.raises(InputError, match="H x W x 3"):
        load_encoder().embed(np.zeros((14, 14), np.uint8))


@pytest.mark.model
def test_once_cached_it_needs_no_hub(monkeypatch):
    name = load_encoder().name
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert load_encoder.__wrapped__().name == name


@pytest.mark.model
def test_a_folder_without_the_weights_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match=r"cannot read .*model\.safetensors"):
        load_encoder.__wrapped__()
    (tmp_path / "model.safetensors").write_text("not weights")
    with pytest.raises(InputError, match="does not hold DINOv2's weights"):
        load_encoder.__wrapped__()


def test_without_the_libraries_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"robocsl\[vision\]"):
        load_encoder.__wrapped__()
