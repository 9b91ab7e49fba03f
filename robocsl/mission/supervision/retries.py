"""Whether a robot that works alone tries again, after a named grasp has missed."""

from collections.abc import Mapping, Sequence

from robocsl.decide.task import Task
from robocsl.mission.supervision.trial import slip_chance
from robocsl.storage.records import Record

_MAX_ATTEMPTS, _MAX_ATTEMPTS_OF_ONE = 3, 2  # In all, and with any one grasp.


def second_grasp(
    label: str | None,
    beliefs: Mapping[str, float],
    record: Record,
    task: Task,
    earlier: Sequence[Record],
) -> str | None:
    """The same grasp is tried again only while the expected cost of an error is below asking's.

    By Bayes' rule, P(wrong | miss) = (1 - p) / (1 - p + p * slip), where p is the learner's belief:
    the right grasp misses only by slipping, and a wrong one always does.
    """
    misses = record.failed
    if label is None or len(misses) >= _MAX_ATTEMPTS or misses.count(label) >= _MAX_ATTEMPTS_OF_ONE:
        return None
    chance = beliefs.get(label, 0.0)
    wrong = (1 - chance) / (1 - chance + chance * slip_chance(earlier))
    is_worth_it = wrong * task.error_cost.default <= (task.ask_cost or 0.0)
    return label if label not in misses or is_worth_it else None
