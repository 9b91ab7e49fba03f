"""Computes the cost of an object from its record."""

from dataclasses import replace

from robocsl.decide.case import Case
from robocsl.decide.costs import CostBreakdown
from robocsl.decide.task import Task
from robocsl.storage.records import Record


def scored(record: Record, task: Task) -> Record:
    """The record with its cost and lateness. Readings after the decision cannot make it late."""
    time_cost, after_deciding = task.time_cost, task.time_cost.without_deadline()
    decided = ended = record.wait_seconds
    for step, reading in enumerate(record.readings):
        ended += reading.seconds
        decided = ended if step < record.decided_after else decided
    time = float(time_cost(decided) + (after_deciding(ended) - after_deciding(decided)))
    error, price = _error_cost(record, task), Case(task, record.readings).price
    return replace(
        record,
        cost=CostBreakdown(task.weights.error * error, price, task.weights.time * time),
        is_late=bool(time_cost.is_late(decided)),
    )


def _error_cost(record: Record, task: Task) -> float:
    asking = (task.ask_cost or 0.0) * (record.asked or record.spot_check)
    if record.label is not None and record.decision is not None:
        return asking + task.error_cost(record.label, record.decision)
    return asking + task.error_cost.default * record.is_wrong
