"""Copies a run's warnings into its journal, where the report finds them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from robocsl.errors import InputError
from robocsl.storage.journal import Journal


class _Handler(logging.Handler):
    def __init__(self, journal: Journal) -> None:
        super().__init__(logging.WARNING)
        self._journal, self._thread = journal, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread != self._thread:  # another robot's
            return
        with suppress(InputError):  # the next example will meet the same full disk, and report it
            self._journal.note("warning", reason=record.getMessage().removeprefix("Warning: "))
        # Having any handler switches off the one by which Python prints warnings by default.
        others = [*logging.getLogger().handlers, *logging.getLogger("robocsl").handlers]
        if logging.lastResort and all(isinstance(other, _Handler) for other in others):
            logging.lastResort.handle(record)


@contextmanager
def journalling_warnings(journal: Journal) -> Iterator[None]:
    logger, handler = logging.getLogger("robocsl"), _Handler(journal)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
