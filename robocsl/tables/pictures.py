"""Turns a table's image columns, and the pictures that a program gives, into vectors."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from robocsl.arrays import Bools
from robocsl.decide.case import Value, Vector
from robocsl.decide.sources import ValueReader
from robocsl.decide.table import Column
from robocsl.decide.task import Measurement, Task
from robocsl.decide.values import is_missing
from robocsl.errors import InputError, error_context
from robocsl.io.tables.cells import gap_texts, is_gap
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.sheets import Sheet
from robocsl.perception.camera.features import FOLDER_VARIABLE, ImageEncoder, load_encoder


def with_pictures(
    measurements: Sequence[Measurement], images: Collection[str]
) -> tuple[Measurement, ...]:
    """The measurements. Those of the features `images` are marked, and name the encoder."""
    for image in images:
        owner = next((m for m in measurements if image in m.features), None)
        if owner is None:
            raise InputError(
                f"no measurement reads {image!r}; add one, or take it out of this list"
            )
        if others := [feature for feature in owner.features if feature not in images]:
            raise InputError(
                f"{owner.name} reads both {image!r} and {others[0]!r}, which is no image; "
                "give each a measurement of its own, in one `group`"
            )
    return tuple(
        replace(m, is_picture=True, parameters=(("encoder", load_encoder().name),))
        if m.features[0] in images
        else m
        for m in measurements
    )


def picture_columns(
    measurements: Sequence[Measurement],
    form: TableFormat,
    source: object,
    sheet: Sheet,
    rows: Bools,
) -> dict[str, Column]:
    """The vectors of the chosen `rows`. Paths are relative to `source`, if that is a file."""
    folder = source.parent if isinstance(source, Path) else Path()
    gaps = gap_texts(form.gaps, among_numbers=False)
    features = [feature for m in measurements if m.is_picture for feature in m.features]
    paths: dict[str, list[Path | None]] = {feature: [] for feature in features}
    first_use: dict[Path, tuple[int, str]] = {}
    # Encoding is slow, so every file is found first.
    for feature in features:
        cells = sheet.cells(feature)
        for row in np.flatnonzero(rows).tolist():
            try:
                path = None if is_gap(cells[row], gaps) else _existing(cells[row].strip(), folder)
            except InputError as error:
                raise sheet.refusal(row, feature, str(error)) from None
            paths[feature].append(path)
            if path:
                first_use.setdefault(path, (row, feature))
    vectors: dict[Path | None, Vector] = {}
    for path, (row, feature) in first_use.items():
        encoder = _encoder_of(measurements)
        try:
            vectors[path] = _embedded(path, encoder)
        except InputError as error:
            raise sheet.refusal(row, feature, str(error)) from None
    return {name: np.fromiter(map(vectors.get, own), object) for name, own in paths.items()}


def reading_pictures(task: Task, read: ValueReader) -> ValueReader:
    """`read`, extended to the task's pictures: paths, files' bytes, Pillow images or RGB arrays."""

    def read_any(feature: str, given: object) -> Value:
        if feature not in task.picture_features:
            return read(feature, given)
        if is_missing(given) or (isinstance(given, str) and not given.strip()):
            return None
        encoder = _encoder_of(task.measurements)
        with error_context(feature):
            if isinstance(given, str | os.PathLike):
                given = _existing(os.fspath(given).strip(), Path())
            return _embedded(given, encoder)

    return read_any if task.picture_features else read


def _embedded(given: object, encoder: ImageEncoder) -> Vector:
    from PIL.Image import Image  # slow to import

    from robocsl.io.pictures import read_picture

    if isinstance(given, Path | bytes):
        return encoder.embed(read_picture(given))
    if isinstance(given, Image | np.ndarray):
        return encoder.embed(
            np.asarray(given.convert("RGB") if isinstance(given, Image) else given)
        )
    raise InputError(f"{given!r:.40} is no picture; give a path, bytes, an image or an RGB array")


def _existing(text: str, folder: Path) -> Path:
    """A table that was written on Windows has backslashes."""
    for path in (folder / text, folder / text.replace("\\", "/")):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for too long a name)
            return path.resolve()
    raise InputError(f"there is no file {str(folder / text)!r:.200}; correct it, or leave it empty")


def _encoder_of(measurements: Sequence[Measurement]) -> ImageEncoder:
    encoder = load_encoder()
    for measurement in measurements:
        if (name := dict(measurement.parameters).get("encoder", encoder.name)) != encoder.name:
            raise InputError(
                f"this was learned with the image model {name}, and {encoder.name} is in use; "
                f"check {FOLDER_VARIABLE}, or plan or learn again"
            )
    return encoder
