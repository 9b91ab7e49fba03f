"""Fits a recogniser. It is calibrated on whole lessons, and whole kinds, that are held out in turn.

The views of one lesson are too alike to test each other. A held-out kind stands for a stranger.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Bools, Ints
from robocsl.decide.models.folds import folds
from robocsl.decide.models.pictures.calibration import (
    CLOSED_PRIOR,
    OPEN_PRIOR,
    HeldOutScores,
    calibrate,
)
from robocsl.decide.models.pictures.recogniser import NEW_KIND_SHARE, Recogniser, prior
from robocsl.decide.models.pictures.scoring import Scorer
from robocsl.decide.table import Table, numbered

MAX_PICTURES = 2000
"""Fitting is cubic in the number of pictures, so no more are used."""
_LESSON_FOLDS, _KIND_FOLDS = 6, 4


@dataclass(frozen=True, eq=False)
class Lesson:
    """The pictures of one labelled case, by view."""

    label: str
    pictures: Mapping[str, NDArray[np.float32]]
    group: Hashable = None
    """Lessons of one group are held out together. None is a group of its own."""


def fit_recogniser(
    lessons: Sequence[Lesson], views: Sequence[str], is_open: bool, limit: int = MAX_PICTURES
) -> Recogniser | None:
    """None if no lesson has a picture. `is_open` says whether a case may be of a new kind.

    Beyond the `limit` on pictures, each kind keeps its first lessons. The first lesson also sets
    the length of a vector.
    """
    kept = _within_limit(lessons, views, limit)
    if not kept:
        return None
    kinds, labels = numbered(np.array([lesson.label for lesson in kept], object))
    seen = np.array([[view in lesson.pictures for view in views] for lesson in kept])
    vectors = np.array([x.pictures[view] for x in kept for view in views if view in x.pictures])
    counts = Counter(lesson.label for lesson in lessons)
    totals = np.array([counts[kind] for kind in kinds])
    groups = np.fromiter((x if x.group is None else x.group for x in kept), object)
    data = _Lessons(vectors, seen, labels, totals, is_open)
    splits = [(*fold, 1.0) for fold in folds(Table({}, labels, groups), _LESSON_FOLDS)]
    if is_open:
        odds = NEW_KIND_SHARE / (1 - NEW_KIND_SHARE)
        splits += [(*fold, odds) for fold in folds(Table({}, labels, labels), _KIND_FOLDS)]
    calibration = calibrate(data.held_out(splits), OPEN_PRIOR if is_open else CLOSED_PRIOR)
    scorer = data.scorer(np.arange(len(kept)))
    return Recogniser(tuple(kinds), tuple(views), scorer, calibration)


def _within_limit(lessons: Sequence[Lesson], views: Sequence[str], limit: int) -> list[Lesson]:
    """The usable lessons, taking the kinds in turn. Every kind keeps at least one."""
    ranked: list[tuple[int, int, int, Lesson]] = []
    counts, width = Counter[str](), 0
    for lesson in lessons:
        lengths = [len(lesson.pictures[view]) for view in views if view in lesson.pictures]
        width = width or next(iter(lengths), 0)
        if set(lengths) == {width}:
            ranked.append((counts[lesson.label], len(ranked), len(lengths), lesson))
            counts[lesson.label] += 1
    kept = []
    for turn, _, pictures, lesson in sorted(ranked):
        limit -= pictures
        if limit >= 0 or not turn:
            kept.append(lesson)
    return kept


@dataclass(frozen=True, eq=False)
class _Lessons:
    vectors: NDArray[np.float32]
    """One for each true entry of `seen`, in order."""
    seen: Bools
    labels: Ints
    totals: Ints
    is_open: bool

    def scorer(self, lessons: Ints) -> Scorer:
        owner = self.seen.nonzero()[0]
        chosen = np.isin(owner, lessons)
        left_out = np.bincount(np.delete(self.labels, lessons), minlength=len(self.totals))
        kinds = self.labels[owner[chosen]]
        return Scorer(self.vectors[chosen], kinds, self.totals - left_out, self.is_open)

    def held_out(self, splits: Sequence[tuple[Ints, Ints, float]]) -> HeldOutScores:
        """`splits` has the lessons to fit, those to score, and the weight of each of those."""
        count, owner = len(self.totals), self.seen.nonzero()[0]
        rows = np.concatenate([np.zeros(0, int), *(test for _, test, _ in splits)])
        seen, truth = self.seen[rows], self.labels[rows]
        scores, priors = np.zeros((*seen.shape, count)), np.zeros((len(rows), count + 1))
        weights, start = np.zeros(len(rows)), 0
        for train, test, weight in splits:
            part, start = slice(start, start + len(test)), start + len(test)
            scores[part][seen[part]] = self.scorer(train)(self.vectors[np.isin(owner, test)])
            is_taught = np.append(np.isin(np.arange(count), self.labels[train]), True)
            priors[part] = prior(self.totals * is_taught[:-1], self.is_open) * is_taught
            is_new = ~is_taught[truth[part]]
            truth[part][is_new] = count
            # A kind's only lesson is a stranger in its own fold too, and is counted only once.
            weights[part] = weight * (is_new == (weight != 1))
        kept = (weights > 0) & ((priors > 0).sum(axis=1) > 1)
        with np.errstate(divide="ignore"):
            logs = np.log(priors[kept])
        return HeldOutScores(scores[kept], seen[kept], logs, truth[kept], weights[kept])
