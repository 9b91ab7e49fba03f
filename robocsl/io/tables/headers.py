"""Finds a table's columns by name or by pattern."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from robocsl.decide.labels import fold
from robocsl.errors import InputError, describe_unknown

_PANDAS_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?")


@lru_cache(1 << 14)
def fold_name(name: str) -> str:
    return fold(name.replace("_", " "))


class Header:
    """A table's column names. `origin` names the table in error messages."""

    def __init__(self, names: Iterable[str], origin: str, index: Sequence[str] = ()) -> None:
        self.names, self.origin = list(names), origin
        self.index = {n for n in self.names if n in index or _PANDAS_INDEX.fullmatch(n)}
        """The columns that only identify the rows. No pattern matches them."""
        self._places: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self._places.setdefault(fold_name(name), []).append(place)

    def __contains__(self, name: str) -> bool:
        return fold_name(name) in self._places

    def place(self, name: str) -> int:
        """The index of the named column. Case and padding matter only to tell two columns apart."""
        places = self._places.get(fold_name(name), [])
        if not places:
            raise InputError(f"{self.origin}: {describe_unknown('column', name, self.names)}")
        exact = [place for place in places if self.names[place] == name]
        if len(exact or places) > 1:
            raise InputError(f"{self.origin}: several columns are named {name!r}; rename them")
        return (exact or places)[0]

    def matching(self, pattern: str) -> list[str]:
        """The names that match a pattern such as `tap.*`, sorted so that no order matters."""
        folded, names = fold_name(pattern), (n for n in self.names if n and n not in self.index)
        return sorted((n for n in names if fnmatchcase(fold_name(n), folded)), key=fold_name)
