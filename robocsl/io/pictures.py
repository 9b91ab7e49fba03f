"""Reading a picture file into pixels, within a limit on its size."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from robocsl.errors import InputError

MAX_PIXELS = 52_000_000  # a phone's "50 megapixels" is a little over 50 million

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP")  # some others run outside programs


def read_picture(source: Path | bytes) -> NDArray[np.uint8]:
    """The picture's rows, columns and RGB values, turned upright as its EXIF data says."""
    name = source if isinstance(source, Path) else "the picture"
    file = source if isinstance(source, Path) else io.BytesIO(source)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:  # only the header has been read so far
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            return _rgb(image)
    except Image.DecompressionBombError:
        raise InputError(f"{name} has over {MAX_PIXELS:,} pixels; scale it down") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is no image that can be read; save it as PNG or JPEG") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's errors for a damaged file
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read ({cause}); check it, or save it again") from None


def _rgb(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))
