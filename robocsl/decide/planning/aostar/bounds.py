"""The table of lower and upper bounds for the states that the search has expanded."""

import numpy as np
from numpy.typing import NDArray

from robocsl.arrays import Floats, Ints

StateKeys = NDArray[np.uint64]

LOWER, UPPER = 0, 1
UNKNOWN = -1


class Bounds:
    """Bounds on the cost to go. Each state has a slot in `values`. Axes: slot, bound, cell."""

    def __init__(self, cells: int) -> None:
        self._keys: StateKeys = np.zeros(0, np.uint64)
        self._slots: Ints = np.zeros(0, int)
        self._risks: Floats = np.zeros(0)
        self.values: Floats = np.zeros((0, 2, cells))

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in (self._keys, self._slots, self._risks, self.values))

    def find(self, keys: StateKeys) -> Ints:
        """Return each state's slot, or UNKNOWN."""
        if not len(self):
            return np.full(len(keys), UNKNOWN)
        at = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.where(self._keys[at] == keys, self._slots[at], UNKNOWN)

    def store(self, keys: StateKeys, values: Floats, risks: Floats) -> None:
        """Store the bounds of distinct states. A lower bound never falls."""
        slots = self.find(keys)
        known = slots != UNKNOWN
        kept = np.maximum(values[known, LOWER], self.values[slots[known], LOWER])
        values[known, LOWER] = np.minimum(kept, values[known, UPPER])
        slots[~known] = self._add(keys[~known])
        self.values[slots] = values
        self._risks = np.append(self._risks, risks[~known])

    def lower_bounds_for(self, cells: Ints, shift: Floats) -> "Bounds":
        """Copy to a finer grid, whose cell i gets the lower bound of `cells[i]`, plus `shift`."""
        finer = Bounds(len(cells))
        finer._keys, finer._slots, finer._risks = self._keys, self._slots, self._risks
        finer.values = np.tile(self._risks[:, None, None], (1, 2, len(cells)))
        lower = self.values[: len(self), LOWER][:, cells] + shift
        finer.values[:, LOWER] = np.clip(lower, 0, self._risks[:, None])
        return finer

    def _add(self, keys: StateKeys) -> Ints:
        used = len(self)
        slots = np.arange(used, used + len(keys))
        merged = np.concatenate([self._keys, keys])
        order = np.argsort(merged, kind="stable")
        self._keys, self._slots = merged[order], np.concatenate([self._slots, slots])[order]
        if len(self) > len(self.values):
            grown = np.empty((max(len(self), used * 5 // 4), *self.values.shape[1:]))
            grown[:used] = self.values[:used]
            self.values = grown
        return slots
