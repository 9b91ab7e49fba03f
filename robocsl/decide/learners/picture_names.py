"""Gives a decision tree a category for each picture: the label of the nearest taught picture."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import unit
from robocsl.decide.case import Case, Reading, Vector, vectors
from robocsl.decide.loop import Example


class PictureNames:
    def __init__(self) -> None:
        self._points: NDArray[np.float32] = np.zeros((0, 0), np.float32)
        self._labels: list[str] = []

    def named(self, case: Case) -> Case:
        if not case.task.picture_features:
            return case
        return replace(case, readings=tuple(map(self._named, case.readings)))

    def learn(self, example: Example) -> Example:
        """The example as it was seen beforehand, so that the tree learns which views mislead.

        A label's first pictures are named for that label, since no other name could be right.
        """
        if not (pictures := list(vectors(example.values).values())):
            return example
        own = None if example.label in self._labels else example.label
        readings = tuple(self._named(reading, own) for reading in example.readings)
        points = unit(np.array([p for p in pictures if len(p) == len(pictures[0])]))
        if self._points.shape[1] != points.shape[1]:  # the first, or from another encoder
            self._points, self._labels = points[:0], []
        self._points = np.concatenate([self._points, points])
        self._labels += [example.label] * len(points)
        return replace(example, readings=readings)

    def _named(self, reading: Reading, label: str | None = None) -> Reading:
        pictures = vectors(reading.values).items()
        names = {view: f"like {label or self._nearest(vector)}" for view, vector in pictures}
        return replace(reading, values={**reading.values, **names}) if names else reading

    def _nearest(self, vector: Vector) -> str:
        if len(vector) != self._points.shape[1]:
            return "nothing"
        return self._labels[int((self._points @ np.array(vector, np.float32)).argmax())]
