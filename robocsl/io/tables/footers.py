"""Finds the rows of a table that are no cases: its totals, headings and notes."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from robocsl.arrays import Floats
from robocsl.io.tables.cells import any_number, gap_texts, is_gap
from robocsl.io.tables.workbooks import UNSAVED

MIN_ROWS = 10
"""With fewer rows above it, a case could look like their summary by chance."""
_TOTAL = re.compile(r"(?i) *(grand )?totals?:? *")
_NO_VALUE = {*gap_texts(), UNSAVED}
SUMMARY = re.compile(r"(?i)total|gesamt|\b(sum|summe|mean|average|avg|median|min|max|count)\b")


def summary_rows(
    suspects: Mapping[int, Sequence[str]],
    column: Callable[[int], list[str]],
    lines: Sequence[int],
    label: int | None,
) -> list[int]:
    """Those of the `suspects`, which are rows by their index, that only sum up or comment."""
    named = [row for row, cells in suspects.items() if SUMMARY.search(" ".join(cells))]
    numbers = cache(lambda place: np.array(list(map(cache(any_number), column(place))), float))
    is_wide = any(len(set(filter(None, cells))) > 1 for cells in suspects.values())
    found: dict[int, dict[int, str]] = {}
    for row, cells in sorted(suspects.items(), reverse=True):
        is_last = len(found) == len(lines) - 1 - row
        filled = {place: cell for place, cell in enumerate(cells) if not is_gap(cell, _NO_VALUE)}
        words = {place: cell for place, cell in filled.items() if any_number(cell) is None}
        places = [place for place in filled if place not in words][:2]
        words = {place: word for place, word in words.items() if SUMMARY.search(word)} or words
        is_apart = row > 0 and lines[row] > lines[row - 1] + 1
        is_below_gap = row >= MIN_ROWS and lines[row] > lines[row - MIN_ROWS] + MIN_ROWS
        is_footer = is_last and (row >= MIN_ROWS or is_apart or len(cells) == 1)
        is_bare = is_footer and (is_apart or len(filled) < len(cells))
        text = set(words.values())
        if places:
            sums = (_sums_up(numbers(place), row, named, is_footer) for place in places)
            is_summary = len(text) <= 1 and (is_footer or row in named) and any(sums)
        else:  # a note is one text, or has words where the cases have numbers
            is_prose = is_apart or " " in "".join(text).strip()
            is_note = is_footer and is_wide and is_prose and len(set(filled.values())) == 1
            is_summary = is_note or (is_bare and any(any_number(column(p)[0]) for p in words))
        is_heading = len(set(filled.values())) == 1 and ([*filled] == [label] or len(words) > 2)
        counted = (str(column(place)[:row].count(word)) for place, word in words.items())
        if is_heading and is_wide and len(lines) > MIN_ROWS:
            found[row] = filled
        elif is_summary or (is_bare and any(map(_TOTAL.fullmatch, text))):
            found[row] = words
        elif is_last and is_below_gap and len(filled) == 2 < len(cells) and {*counted} & {*cells}:
            found[row] = {}  # it counts a category's rows
    # A word that is also in an ordinary row is a category, as `total` is in `partial` or `total`.
    counts = Counter(word for words in found.values() for word in words.items())
    shared = {word for word, count in counts.items() if column(word[0]).count(word[1]) > count}
    return sorted(row for row, words in found.items() if shared.isdisjoint(words.items()))


def _sums_up(column: Floats, row: int, named: list[int], is_footer: bool) -> bool:
    """Whether the row's number is a statistic of those above. Unless `named`, it must be a sum."""
    earlier = [each for each in named if each < row]
    part = column[:row] if row else column[1:]  # a total may also head the table
    above = np.delete(part, [*earlier, *np.flatnonzero(np.isnan(part))])
    is_telling = (above > 0).sum() >= MIN_ROWS and above.min() >= 0
    if len(above) < 2 or not (row in named or is_telling):
        return False
    figures = [above.sum(), np.nansum(column[max(earlier, default=-1) + 1 : row])]
    if is_footer and row in named:
        figures += [above.mean(), np.median(above), above.min(), above.max(), len(above)]
    return bool(np.isclose(figures, column[row], rtol=0.002).any())
