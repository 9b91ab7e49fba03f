"""The files that a survey writes: a scene with the chosen viewpoints, a table, and a problem."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import yaml

from robocsl.config.presets import VERSION, find
from robocsl.config.scene import Scene, Viewpoints
from robocsl.config.units import DEGREE, INCH
from robocsl.decide.case import Value
from robocsl.decide.durations import Normal
from robocsl.decide.task import Measurement
from robocsl.errors import InputError
from robocsl.io.text import write_text

SCENE, TABLE, PROBLEM = "preferred.yaml", "table.csv", "problem.yaml"


@dataclass(frozen=True)
class SurveyRow:
    """One fully measured object."""

    kind: str
    label: str
    values: Mapping[str, Value]
    travel: Mapping[str, float]
    """Seconds from the start to each viewpoint."""


def prepare_folder(folder: Path, scene_file: Path | None) -> None:
    """Make the output folder, so that a bad one is refused before the survey and not after it."""
    if scene_file is not None and scene_file.resolve() == (folder / SCENE).resolve():
        raise InputError(f"the survey would overwrite {scene_file}; choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None


def in_words(viewpoints: Viewpoints) -> dict[str, list[str]]:
    return {
        "distances": [f"{distance / INCH:g} in" for distance in viewpoints.distances],
        "orientations": [f"{side / DEGREE:g} deg" for side in viewpoints.orientations],
    }


def write_scene(folder: Path, viewpoints: Viewpoints, surveyed: Path | None) -> None:
    parent = {}
    if surveyed is not None:
        is_preset = find("scene", str(surveyed)) != surveyed
        path = os.path.relpath(surveyed.resolve(), folder.resolve())
        parent["extends"] = str(surveyed) if is_preset else path
    _write_yaml(folder / SCENE, {"version": VERSION, **parent, "viewpoints": in_words(viewpoints)})


def write_table(
    folder: Path, measurements: Sequence[Measurement], samples: Sequence[SurveyRow]
) -> None:
    """Write the readings as CSV. A reading with no echo is an empty cell."""
    features = [feature for measurement in measurements for feature in measurement.features]
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    rows.writerow(["kind", "label", *features])
    rows.writerows([s.kind, s.label, *map(s.values.get, features)] for s in samples)
    write_text(folder / TABLE, text.getvalue())


def write_problem(
    folder: Path, scene: Scene, measurements: Sequence[Measurement], samples: Sequence[SurveyRow]
) -> None:
    """Write the problem file. It has no places, so travel is a price, paid once a viewpoint."""
    costs, labels = scene.costs, sorted({sample.label for sample in samples})

    def entry(measurement: Measurement) -> dict[str, object]:
        duration, place = measurement.duration, str(measurement.place)
        assert isinstance(duration, Normal)
        travel = fmean([s.travel[place] for s in samples if place in s.travel] or [0])
        return {
            "columns": list(measurement.features),
            "duration": {"normal": {"mean": round(duration.mean, 2), "sd": round(duration.sd, 2)}},
            "price": round(costs.second * travel, 1),
            "group": place,
            "group_price": 0,
        }

    error_cost = costs.error_cost.build(scene.labels)
    errors = {actual: {guess: error_cost(actual, guess) for guess in labels} for actual in labels}
    problem = {
        "data": TABLE,
        "label": "label",
        "error_cost": errors if costs.errors else costs.error,
        "time_cost": costs.time_cost.model_dump(exclude_unset=True),
        "measurements": {measurement.name: entry(measurement) for measurement in measurements},
    }
    _write_yaml(folder / PROBLEM, problem)


def _write_yaml(path: Path, document: Mapping[str, object]) -> None:
    text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)
    write_text(path, f"# Written by robocsl survey.\n{text}")
