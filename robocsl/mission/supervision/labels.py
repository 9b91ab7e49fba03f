"""Checks the labels that a person or a program gives."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches

from robocsl.config.scene import ASK
from robocsl.decide.labels import match_label
from robocsl.errors import InputError, describe_unknown

_LOG = logging.getLogger(__name__)


class LabelReader:
    """Reads labels. One that is nearly a known label is refused as a typo; any other is a new
    class.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._new_classes: list[str] = []

    def read(self, given: str, origin: str) -> str:
        if label := match_label(given, [*self._labels, *self._new_classes]):
            return label
        if not may_name_a_class(given) or get_close_matches(given, self._labels, cutoff=0.8):
            raise InputError(f"{origin}: {describe_unknown('label', given, self._labels)}")
        _LOG.warning("Warning: %s: the scene has no grasp for %r, so it is left", origin, given)
        self._new_classes.append(given)
        return given


def may_name_a_class(name: str) -> bool:
    return name.isprintable() and bool(name.strip(" -_")) and not match_label(name, [ASK])
