"""A cache for pure functions of a move. Sensing procedures repeat the same moves many times."""

from functools import lru_cache

memoised = lru_cache(16384)  # Holds every move of a preset's scene, at each usual bearing.
