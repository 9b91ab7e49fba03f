"""Converts a run's records into the entries and the summary of its JSON output."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from robocsl.config.scene import ASK, IGNORE
from robocsl.config.world import LEAVE
from robocsl.mission.queueing import QueueRunner
from robocsl.storage.records import LEFT, Record


def describe(record: Record) -> dict[str, Any]:
    sensed = {
        "number": record.number,
        "measurements": [reading.measurement for reading in record.readings],
        "sensing_seconds": record.sensing_seconds,
        "wait_seconds": record.wait_seconds,
        "cycle_seconds": record.cycle_seconds,
        "cost": round(record.cost.total, 6),
    }
    if record.skipped:
        return {"reason": record.skipped, **sensed}
    return {
        "kind": record.kind,
        "label": record.label,
        "decision": record.decision or ASK,
        **sensed,
        "late": record.is_late,
        "taught": record.taught,
        "consulted": record.consulted,
        "question": record.question,
        "tries": [{"grasp": grasp, "outcome": outcome} for grasp, outcome in record.tries],
        "trial_seconds": record.trial_seconds,
        "disturbed": record.disturbed,
        "action": record.action,
        "grasp": record.grasp,
        "bin": record.bin,
        "unconfirmed": record.unconfirmed,
        "grasp_seconds": record.grasp_seconds,
    }


def summarise(
    met: Sequence[Record], examples_seen: int, destinations: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The run's totals and means. Skipped objects are only counted. A mean of nothing is None.

    Where labels are kinds, `destinations` says where each goes.
    """
    records = [record for record in met if not record.skipped]
    alone = [record for record in records if record.consulted is None]
    # In a room, an object may be visited again. Only its last visit says how it was handled.
    last_visits = {record.number: record for record in alone}.values()
    return {
        "objects": len(records),
        "errors": sum(record.is_wrong for record in records),
        "asks": sum(record.asked for record in records),
        "mean_sensing_seconds": _mean(record.sensing_seconds for record in records),
        "mean_cost": _mean(record.cost.total for record in records),
        "examples_seen": examples_seen,
        "skipped": len(met) - len(records),
        "late": sum(record.is_late for record in records),
        "grasps_tried": sum(record.grasp in ("held", "missed", "dropped") for record in records),
        "grasps_held": sum(record.grasp == "held" for record in records),
        "unconfirmed": sum(record.unconfirmed is not None for record in records),
        "unchecked": sum(r.label is None and not (r.is_wrong or r.asked) for r in records),
        "untaught": sum(record.taught is None for record in records),
        "mistaught": sum(map(_is_mistaught, records)),
        "alone": len(alone),
        "alone_labelled": sum(record.label is not None for record in last_visits),
        "alone_as_labelled": sum(is_handled_as_labelled(r, destinations) for r in last_visits),
        "consultations": len(records) - len(alone),
        "spot_checks": sum(record.spot_check for record in records),
        "questions": sum(record.is_open_question for record in records),
        "mean_cycle_seconds": _mean(record.cycle_seconds for record in records),
        "mean_tries": _mean(len(record.tries) for record in records),
        "mean_trial_seconds": _mean(record.trial_seconds for record in records),
        "mean_wait_seconds": _mean(record.wait_seconds for record in records),
        "longest_wait_seconds": max((record.wait_seconds for record in records), default=0.0),
    }


def summarise_queue(shift: QueueRunner) -> dict[str, Any]:
    if not shift.rate:
        return {}
    return {
        "busy_share": shift.busy_share,
        "longest_queue": shift.longest_queue,
        "still_waiting": shift.waiting.length,
        "overloaded": shift.is_overloaded,
    }


def is_handled_as_labelled(record: Record, destinations: Mapping[str, str] | None = None) -> bool:
    """Whether it went in its kind's bin, or was lifted with its label's grasp, or rightly left."""
    if destinations is not None:
        return (record.bin or LEAVE) == destinations.get(record.label or "", LEAVE)
    if record.label == IGNORE:
        return record.action == LEFT and not record.tries
    return (record.action, record.grasp) == (record.label, "held")


def _is_mistaught(record: Record) -> bool:
    """Whether a trial confused `ignore` with a grasp. Any grasp that holds is a fair label."""
    return record.taught is not None and (record.taught == IGNORE) != (record.label == IGNORE)


def _mean(numbers: Iterable[float]) -> float | None:
    listed = list(numbers)
    return fmean(listed) if listed else None
