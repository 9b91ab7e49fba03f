"""Measures a scene's objects from many viewpoints, and picks a few that tell them apart."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from robocsl.arrays import Floats
from robocsl.config.scene import MAX_DISTANCES, MAX_ORIENTATIONS, Scene, Viewpoints
from robocsl.config.units import INCH
from robocsl.decide.case import Value
from robocsl.decide.task import START
from robocsl.errors import InputError
from robocsl.perception.sightings import Locator
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.survey import SurveyRow

_MIN_SPREAD = 0.1
"""A feature's noise is taken to be at least this share of its spread over all objects."""


@dataclass(frozen=True)
class ViewpointChoice:
    viewpoints: Viewpoints
    separation: float
    """The geometric mean, over pairs of kinds, of how many standard deviations lie between them."""
    hardest_pair: tuple[str, str]
    hardest_separation: float


def survey_scene(scene: Scene, has_base: bool) -> Scene:
    """The scene with each kind of object in turn, no obstacles, and viewpoints added between its
    own.
    """
    if len({spec.label for spec in scene.objects.values()}) < 2:
        raise InputError("a survey needs objects with at least two labels; add one to the scene")
    distances = sorted(scene.viewpoints.distances)
    sides = sorted(side % math.tau for side in scene.viewpoints.orientations)
    for near, far in pairwise(list(distances)):
        if far - near > 1.5 * INCH and len(distances) < MAX_DISTANCES:
            distances.append(round(math.sqrt(near * far) / INCH) * INCH)
    if has_base and 2 * len(sides) <= MAX_ORIENTATIONS:
        sides += [(a + b) / 2 % math.tau for a, b in pairwise([*sides, sides[0] + math.tau])]
    distances = sorted({round(distance, 9) for distance in distances}, reverse=True)
    candidates = {"distances": distances, "orientations": sorted(sides)}
    bound = {n: p for n, p in scene.procedures.items() if not (p.model_extra or {}).get("anywhere")}
    return scene.changed(viewpoints=candidates, procedures=bound, order="rounds", obstacles=())


def measure_fully(
    robot: Manipulator, locator: Locator, step: Callable[[str], None]
) -> Iterator[SurveyRow]:
    """Take every measurement of each object in turn."""
    robot.rest_arm()
    while sighting := locator.locate():
        travel = robot.face(sighting)
        values = {k: v for m in robot.measurements for k, v in robot.measure(m).values.items()}
        assert sighting.label is not None, "the simulator knows every label"
        step(sighting.kind or "")
        from_start = {end: seconds for (start, end), seconds in travel.items() if start == START}
        yield SurveyRow(sighting.kind or sighting.label, sighting.label, values, from_start)


class Separations:
    """How well each viewpoint separates each pair of kinds that need different grasps.

    The separation on one feature is the distance between the two means, in pooled standard
    deviations. Measurements add in quadrature.
    """

    def __init__(self, robot: Manipulator, samples: Sequence[SurveyRow]) -> None:
        labels = {sample.kind: sample.label for sample in samples}
        self._candidates = robot.scene.viewpoints
        self._pairs = [(a, b) for a, b in combinations(sorted(labels), 2) if labels[a] != labels[b]]
        self._kinds = np.array([sample.kind for sample in samples])
        self._squared = []
        for measurement in robot.measurements:
            # A procedure's features share their noise, so only the best of them counts.
            squared = [
                self._squared_gaps(column)
                for feature in measurement.features
                for column in _columns([sample.values.get(feature) for sample in samples])
            ]
            viewpoint = robot.sensing[measurement.name].viewpoint
            self._squared.append((viewpoint, np.max(squared, axis=0)))

    def judge(self, viewpoints: Viewpoints) -> ViewpointChoice:
        total = np.zeros(len(self._pairs))
        for (distance, side), squared in self._squared:
            near = any(math.isclose(distance, d, abs_tol=1e-6) for d in viewpoints.distances)
            turns = (math.remainder(side - o, math.tau) for o in viewpoints.orientations)
            if near and any(abs(turn) < 1e-6 for turn in turns):
                total += squared
        gaps = np.sqrt(total)
        mean = float(np.expm1(np.log1p(gaps).mean()))
        return ViewpointChoice(viewpoints, mean, self._pairs[gaps.argmin()], float(gaps.min()))

    def choose(self, distances: int, orientations: int) -> ViewpointChoice:
        """Backward elimination: drop the least useful distance or orientation until few enough
        remain.
        """
        best = self.judge(self._candidates)
        while smaller := [
            best.viewpoints.model_copy(update={key: values[:i] + values[i + 1 :]})
            for key, most in (("distances", distances), ("orientations", orientations))
            if len(values := getattr(best.viewpoints, key)) > most
            for i in range(len(values))
        ]:
            best = max(map(self.judge, smaller), key=lambda choice: choice.separation)
        return best

    def _squared_gaps(self, column: Floats) -> list[float]:
        known = ~np.isnan(column)
        groups = {kind: column[known & (self._kinds == kind)] for kind in set(self._kinds[known])}
        if not groups or np.ptp(column[known]) == 0:
            return [0.0] * len(self._pairs)
        means = {kind: float(values.mean()) for kind, values in groups.items()}
        scatter = math.fsum(len(values) * values.var() for values in groups.values())
        variance = scatter / max(known.sum() - len(groups), 1)
        variance += (_MIN_SPREAD * column[known].std()) ** 2
        return [
            (means[a] - means[b]) ** 2 / variance if a in means and b in means else 0.0
            for a, b in self._pairs
        ]


def _columns(values: Sequence[Value]) -> list[Floats]:
    """The numbers, then a column of ones and zeros for each other value, such as no echo."""
    others = {value for value in values if not isinstance(value, float)}
    numbers = np.array([value if isinstance(value, float) else np.nan for value in values])
    return [numbers, *(np.array([value == other for value in values], float) for other in others)]
