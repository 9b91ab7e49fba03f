"""A grid over the time and the queue, and how both move while a measurement takes its time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import bdtr, pdtr

from robocsl.arrays import Floats, Ints
from robocsl.decide.case import Queue
from robocsl.decide.planning.time.transitions import TimeGrid

_PLAUSIBLE_SDS = 2.5  # the standard deviations of the mean wait that the grid covers on each side
_NEGLIGIBLE = 1e-6  # smaller transition probabilities are dropped


@dataclass(frozen=True, eq=False)
class QueueGrid:
    """A point for each time, queue length and mean wait. All three saturate at their ends.

    The waiting cases arrived after the current one, so their mean wait is near half its time.
    The third axis holds the difference, and only the differences that are plausible.
    """

    time: TimeGrid
    lengths: tuple[int, ...]
    wait_step: float

    @cached_property
    def _widths(self) -> Ints:
        """For each time and length, how many wait steps the grid has on either side."""
        seconds, lengths = self.time.seconds[:, None], np.array(self.lengths)
        spread = np.minimum(0.5, _PLAUSIBLE_SDS / np.sqrt(12 * np.maximum(lengths, 1)))
        return np.asarray(np.floor(seconds * spread / self.wait_step + 0.25) * (lengths > 0), int)

    @cached_property
    def _centres(self) -> Ints:
        sizes = 2 * self._widths + 1
        return np.asarray(sizes.cumsum().reshape(sizes.shape) - self._widths - 1)

    @cached_property
    def points(self) -> tuple[Floats, Floats, Floats]:
        """The time, length and mean wait at each point."""
        sizes = (2 * self._widths + 1).ravel()
        times, levels = np.divmod(np.arange(len(sizes)).repeat(sizes), len(self.lengths))
        seconds = self.time.seconds[times]
        offset = (np.arange(len(times)) - self._centres[times, levels]) * self.wait_step
        return (
            seconds,
            np.array(self.lengths, float)[levels],
            np.clip(seconds / 2 + offset, 0, seconds),
        )

    def __len__(self) -> int:
        return len(self.points[0])

    def point(self, elapsed: float, queue: Queue) -> int:
        time = self.time.cell(elapsed, queue)
        level = self.level(queue.length)
        width = self._widths.item(time, level)
        offset = round((min(queue.mean_wait, 1e300) - time * self.time.step / 2) / self.wait_step)
        return int(self._centres.item(time, level) + max(-width, min(width, offset)))

    def level(self, length: int) -> int:
        """Return the index of the nearest of `lengths`."""
        return self._nearest_level[min(max(length, 0), self.lengths[-1])]

    def typical_points(self, level: int) -> Ints:
        """Return the point at each time that has this length and the expected mean wait."""
        return self._centres[:, level]

    @cached_property
    def _nearest_level(self) -> list[int]:
        counts = np.arange(self.lengths[-1] + 1)[:, None]
        return list(np.abs(counts - np.array(self.lengths) + 0.25).argmin(axis=1).tolist())

    def _interpolate(self, origin: Ints, mass: Floats, *targets: Floats) -> Any:
        """Make a matrix that takes `mass` from each origin to a (time, length, mean wait).

        The mass is shared among the neighbouring points, so that small changes are not lost.
        """
        seconds, length, wait = targets
        time = np.minimum(seconds / self.time.step, self.time.cells - 1)
        level = np.interp(length, self.lengths, np.arange(len(self.lengths)))
        offset = (wait - time * self.time.step / 2) / self.wait_step
        entries = []
        for (t, a), (n, b), (d, c) in product(*map(_neighbours, (time, level, offset))):
            kept = np.flatnonzero(mass * a * b * c > _NEGLIGIBLE)
            t, n, width = t[kept], n[kept], self._widths[t[kept], n[kept]]
            target = self._centres[t, n] + np.clip(d[kept], -width, width)
            entries.append(((mass * a * b * c)[kept], origin[kept], target))
        weights, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        return sparse.csr_array((weights, (rows, columns)), shape=(len(self), len(self)))

    def transition(
        self, seconds: Floats, probabilities: Floats, rate: float, bernoulli: bool
    ) -> Any:
        """Make the transition matrix for a delay of one of `seconds`, during which cases arrive."""
        time, length, wait = self.points
        matrix = sparse.csr_array((len(self), len(self)))
        for delay, probability in zip(seconds, probabilities, strict=True):
            counts, count_probability = _arrivals(delay, rate, bernoulli, self.lengths[-1])
            likely = probability * count_probability > _NEGLIGIBLE
            counts, mass = counts[likely], probability * count_probability[likely]
            origin, new = np.tile(np.arange(len(self)), len(counts)), counts.repeat(len(self))
            total = length[origin] + new
            waited = length[origin] * (wait[origin] + delay) + new * delay / 2
            targets = time[origin] + delay, total, waited / np.maximum(total, 1)
            matrix += self._interpolate(origin, mass.repeat(len(self)), *targets)
        return sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix

    def next_case_transition(self) -> Any:
        """Make the transition matrix from the end of one case to the start of the next."""
        time, length, wait = self.points
        first = longest_wait(time, length, wait)
        rest = np.maximum(length - 1, 0)
        targets = first, rest, (length * wait - first) / np.maximum(rest, 1)
        matrix = self._interpolate(np.arange(len(self)), np.ones(len(self)), *targets)
        return sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix


def longest_wait(time: Floats, length: Floats, mean_wait: Floats) -> Floats:
    """Estimate the first case's wait, taking the waits as evenly spaced about their mean."""
    room = np.minimum(mean_wait, time - mean_wait)
    return np.where(length > 0, mean_wait + room * (length - 1) / (length + 1), 0)


def _neighbours(position: Floats) -> list[tuple[Ints, Floats]]:
    below = np.floor(position + 1e-9)
    share = np.maximum(position - below, 0)
    pairs = [(below.astype(int), 1 - share), (below.astype(int) + 1, share)]
    return pairs if (share > _NEGLIGIBLE).any() else pairs[:1]


def _arrivals(seconds: float, rate: float, bernoulli: bool, max_count: int) -> tuple[Ints, Floats]:
    """Return the numbers of cases that may arrive in `seconds`, and their probabilities."""
    counts = np.arange(max_count + 1)
    if bernoulli:
        whole, part = int(seconds), seconds % 1
        below = (1 - part) * bdtr(np.minimum(counts, whole), whole, rate)
        below += part * bdtr(np.minimum(counts, whole + 1), whole + 1, rate)
    else:
        below = pdtr(counts, rate * seconds)
    return counts, np.diff(below[:-1], prepend=0, append=1)
