"""Reads and writes an occupancy grid as ROS's map_server does: a YAML file and a picture."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydantic import BeforeValidator, Field, model_validator

from robocsl.arrays import Bools
from robocsl.errors import InputError, error_context
from robocsl.io.documents import Schema, read_yaml, validate
from robocsl.io.pictures import read_picture
from robocsl.io.text import write_bytes, write_text

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MAX_CELLS = 4096 * 4096  # gmapping's usual map is 4,000 cells a side

_FREE_SHADE, _OCCUPIED_SHADE, _UNKNOWN_SHADE = 254, 0, 205  # As map_saver writes them.
_OCCUPIED_THRESHOLD, _FREE_THRESHOLD = 0.65, 0.196

_Share = Annotated[float, Field(ge=0, le=1)]
_Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


@dataclass(frozen=True, eq=False)
class RosMap:
    cells: NDArray[np.int8]
    """`FREE`, `OCCUPIED` or `UNKNOWN`. Rows run along y, upward, and columns along x."""
    resolution: float
    """The side of a cell, in metres."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The x, y and yaw of the outer corner of `cells[0, 0]`."""


class _Metadata(Schema):
    image: Annotated[str, Field(pattern=r"^[^\x00]+$")]
    resolution: Annotated[float, Field(ge=0.001, le=1)]
    origin: tuple[_Coordinate, _Coordinate, _Coordinate]
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = "trinary"
    negate: bool
    occupied_thresh: _Share
    free_thresh: _Share

    @model_validator(mode="after")
    def _has_thresholds_in_order(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("`free_thresh` is above `occupied_thresh`; swap them")
        return self


def read_map(path: Path) -> RosMap:
    """In every mode, a cell between the two thresholds is unknown, as is a transparent one."""
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise InputError(f"{path} is a map's picture; give the YAML file that names it")
    keys = read_yaml(path)
    if isinstance(keys, dict):  # other tools add keys of their own, which map_server ignores
        keys = {key: value for key, value in keys.items() if key in _Metadata.model_fields}
    metadata = validate(keys, _Metadata, str(path))
    with error_context(f"{path}: image"):
        shades, is_opaque = _read_shades(path.parent / metadata.image)
    cells = np.where(is_opaque, _cell_by_shade(metadata)[shades], np.int8(UNKNOWN))
    return RosMap(cells[::-1].copy(), metadata.resolution, metadata.origin)


def write_map(path: Path, grid: RosMap) -> None:
    """Write `path` and a PGM beside it. Each is replaced in one step, the picture first."""
    if (image := path.with_suffix(".pgm")) == path:
        raise InputError(f"cannot write {path}: name the map's YAML file, not its picture")
    shades = np.full(grid.cells.shape, _UNKNOWN_SHADE, np.uint8)
    shades[grid.cells == FREE], shades[grid.cells == OCCUPIED] = _FREE_SHADE, _OCCUPIED_SHADE
    Image.fromarray(shades[::-1]).save(encoded := io.BytesIO(), "PPM")
    write_bytes(image, encoded.getvalue())
    metadata = {
        "image": image.name,
        "mode": "trinary",
        "resolution": float(grid.resolution),
        "origin": [float(value) for value in grid.origin],
        "negate": 0,
        "occupied_thresh": _OCCUPIED_THRESHOLD,
        "free_thresh": _FREE_THRESHOLD,
    }
    write_text(path, yaml.safe_dump(metadata, sort_keys=False, default_flow_style=None))


def _read_shades(path: Path) -> tuple[NDArray[np.uint16], Bools]:
    """The mean of each pixel's channels, and whether the pixel is opaque."""
    picture = read_picture(path)
    if picture[..., 0].size > MAX_CELLS:
        raise InputError(f"{path} has more than the limit of {MAX_CELLS:,} cells; crop it")
    with Image.open(path) as image:  # `read_picture` has vetted it, but drops the alpha channel
        alpha = (ImageOps.exif_transpose(image) or image).convert("RGBA").getchannel("A")
    return (picture.sum(axis=2, dtype=np.uint16) + 1) // 3, np.asarray(alpha) == 255


def _cell_by_shade(metadata: _Metadata) -> NDArray[np.int8]:
    shades, cells = np.arange(256), np.full(256, UNKNOWN, np.int8)
    if metadata.mode == "raw":  # a percentage, which `negate` does not touch
        occupancy = np.where(shades <= OCCUPIED, shades / OCCUPIED, np.nan)
    else:
        occupancy = shades / 255 if metadata.negate else 1 - shades / 255
    cells[(occupancy < metadata.free_thresh) | (occupancy == 0)] = FREE
    cells[(occupancy > metadata.occupied_thresh) | (occupancy == 1)] = OCCUPIED
    if metadata.mode == "trinary" and not metadata.negate:
        # Nav2 has saved maps with `free_thresh: 0.25`, by which its own unknown grey is free.
        cells[_UNKNOWN_SHADE] = OCCUPIED if cells[_UNKNOWN_SHADE] == OCCUPIED else UNKNOWN
    return cells
