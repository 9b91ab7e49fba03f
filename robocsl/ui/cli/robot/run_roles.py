"""Chooses a run's locator and teacher from --locator and --teacher."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from robocsl.config.feed import Feed
from robocsl.errors import InputError
from robocsl.runtime.roles import SEARCH, TRIAL, RunOptions
from robocsl.ui.cli.prompts import (
    OperatorTeacher,
    ask_destination,
    ask_kind,
    operator_positions,
    shown_objects,
)

OPERATOR = "operator"


def with_roles(
    options: RunOptions,
    locator: str | None,
    teacher: str | None,
    stack: ExitStack,
    *,
    simulated: bool,
    is_in_room: bool,
) -> RunOptions:
    """Return `options` with the roles filled in. Feeds are opened on `stack`, but not yet read."""
    if simulated and locator not in (None, SEARCH):
        raise InputError(
            "the simulator places its own objects; give --port (`robocsl emulate` serves one), "
            "or leave out --locator"
        )
    locator = locator if simulated or is_in_room else locator or OPERATOR
    positions = _open_feed("--locator", locator, (OPERATOR, SEARCH), stack)
    labels = _open_feed("--teacher", teacher, (OPERATOR, TRIAL), stack)
    if positions and labels and labels.path.samefile(positions.path):
        labels = positions
    has_stdin_feed = any(feed and feed.is_standard_input for feed in (positions, labels))
    if has_stdin_feed and OPERATOR in (locator, teacher):
        raise InputError(
            "the feed and the operator cannot share standard input; use a named pipe (mkfifo)"
        )
    if locator == OPERATOR:
        options = replace(options, locator=operator_positions())
    elif locator is not None:
        options = replace(options, locator=positions or SEARCH)
    if teacher == OPERATOR:
        return replace(options, teacher=OperatorTeacher(), heeds_labels=False)
    if teacher is not None:
        return replace(options, teacher=labels or TRIAL)
    if simulated or has_stdin_feed:
        return options
    return replace(options, fallback_teacher=OperatorTeacher())


def with_owner(
    options: RunOptions,
    locator: str | None,
    teacher: str | None,
    stack: ExitStack,
    *,
    simulated: bool,
) -> RunOptions:
    """As `with_roles`, for a robot that works by sight. It searches unless it is shown objects."""
    options = with_roles(
        options,
        None if locator == OPERATOR else locator,
        teacher,
        stack,
        simulated=simulated,
        is_in_room=True,
    )
    if locator == OPERATOR and not simulated:
        options = replace(options, locator=shown_objects())
    if not isinstance(options.teacher or options.fallback_teacher, OperatorTeacher):
        return options
    role = "teacher" if options.teacher else "fallback_teacher"
    return replace(options, ask_destination=ask_destination, **{role: ask_kind})  # type: ignore[arg-type]


def may_prompt(options: RunOptions) -> bool:
    """Return whether the run may ask the operator for a label or a position."""
    has_operator = callable(options.teacher or options.fallback_teacher)
    return has_operator or not isinstance(options.locator, Feed | str | None)


def _open_feed(
    option: str, given: str | None, keywords: tuple[str, str], stack: ExitStack
) -> Feed | None:
    if given is None or given in keywords:
        return None
    try:
        return stack.enter_context(closing(Feed(Path("/dev/stdin" if given == "-" else given))))
    except InputError as error:
        raise InputError(f"{option} takes {', '.join(keywords)} or a feed: {error}") from None
