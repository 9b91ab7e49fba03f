"""Turns whatever a sensor gave into a small JSON value for the journal, or into a few words."""

import base64
import io
import math
from numbers import Real

import numpy as np

_THUMBNAIL = (160, 120)
_MAX_ITEMS, _MAX_CHARACTERS = 16, 200


def is_frame(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.shape[2:] == (3,)


def for_journal(value: object) -> object:
    """A frame becomes a small JPEG in a `data:` URL, and anything large or odd becomes text."""
    if isinstance(value, np.ndarray) and is_frame(value) and value.size:
        from PIL import Image

        image, encoded = Image.fromarray(value), io.BytesIO()
        image.thumbnail(_THUMBNAIL)
        image.save(encoded, "JPEG", quality=70)
        return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    if isinstance(value, list | tuple) and len(value) <= _MAX_ITEMS:
        return [_scalar(item) for item in value]
    return _scalar(value)


def in_words(value: object) -> str:
    """Describe a reading in a line.

    >>> in_words(np.zeros((240, 320, 3), np.uint8)), in_words((0.25, 1 / 3))
    ('a frame of 320 x 240', '0.25, 0.3333')
    """
    if isinstance(value, np.ndarray) and is_frame(value):
        return f"a frame of {value.shape[1]} x {value.shape[0]}"
    plain = for_journal(value)
    items = plain if isinstance(plain, list) else [plain]
    return ", ".join(f"{item:.4g}" if isinstance(item, float) else str(item) for item in items)


def _scalar(value: object) -> object:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Real) and math.isfinite(value):
        return float(f"{float(value):.9g}")
    text = value if isinstance(value, str) else repr(value)
    return text[:_MAX_CHARACTERS].encode(errors="replace").decode()
