"""Explains, step by step, why one object in the journal was measured and decided as it was."""

import math
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.learners.cs_id3 import CsId3
from robocsl.decide.learners.ibl import Ibl
from robocsl.decide.learners.registry import make_robot_learner
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Decision, Learner
from robocsl.decide.task import Measurement
from robocsl.mission.supervision.training import trained, usable, with_labels
from robocsl.storage.history import History
from robocsl.storage.pictures import pictures_of
from robocsl.storage.records import Record
from robocsl.ui.report.blocks import Block, Cell, Grid, Photo, count, show
from robocsl.ui.report.policies import reason
from robocsl.ui.report.runs import queue_at
from robocsl.ui.report.wording import action_text, reading_text, result_text

_MAX_ALTERNATIVES = 5
"""How many decisions, and how many measurements, are listed at each step."""
_MIN_SHOWN_PROBABILITY = 0.0005


@dataclass(frozen=True)
class _Assessment:
    """A learner's label probabilities at one step, and the cost of each possible action."""

    beliefs: dict[str, float]
    decisions: dict[str | None, float]
    measurements: dict[str, float]


def explain_object(history: History, number: int) -> list[Block]:
    """Rebuild the learner from the earlier records, and show it this object's readings in turn."""
    record, index = history.record(number), history.numbers.index(number)
    if record.consulted == "teleop":
        readings = "; ".join(map(reading_text, record.readings))
        return [f"Object {number} was measured and taught {record.taught} in teleop. {readings}."]
    context = history.details[index]
    earlier = usable(history.records[:index], context.task)
    learner = trained(make_robot_learner(context.learner), earlier)
    if not isinstance(learner, Tcsc | CsId3 | Ibl):
        return [f"The robot was told the label of object {number}.", _outcome_text(record)]
    examples = sum(r.taught is not None for r in earlier)
    blocks: list[Block] = [
        f"Object {number}{f' ({record.kind})' if record.kind else ''}, met by {context.learner} "
        f"after {count(examples, 'example')}. {_method_text(learner, context.learner)}"
    ]
    case = Case(with_labels(context.task, (r.taught for r in earlier)), elapsed=record.wait_seconds)
    photos = pictures_of(history.path.parent, record)
    for step in range(record.decided_after + 1):
        case = replace(case, queue=queue_at(context.trace, step))
        reading = record.readings[step] if step < record.decided_after else None
        if reading is None and record.skipped:
            break
        taken = case.task.by_name[reading.measurement] if reading else Decision(record.decision)
        assessment = _assess(learner, case)
        blocks.append(_beliefs_text(case, assessment))
        if (wanted := learner.act(case)) != taken:
            blocks.append(_disagreement_text(wanted, taken, case))
        elif isinstance(learner, Tcsc) and (policy := learner.policy(case)):
            blocks.append(reason(policy, case))
        blocks.append(_alternatives(assessment, taken, isinstance(learner, Tcsc)))
        case = case.after(reading) if reading else case
        if reading and reading.measurement in photos:
            blocks.append(Photo(photos[reading.measurement]))
    return [*blocks, _outcome_text(record)]


def _method_text(learner: Learner, name: str) -> str:
    if isinstance(learner, Tcsc):
        return (
            "It compares deciding now with the best short plan that starts with each promising "
            "measurement, and counts the errors that a plan leaves at 110%."
        )
    source = "in its part of the tree" if isinstance(learner, CsId3) else "that are nearest"
    return (
        f"{name} keeps no probabilities and does not weigh errors against time. The beliefs here "
        f"are the shares among the examples {source}; a decision's cost follows from them, and a "
        "measurement's is only that of taking it."
    )


def _assess(learner: Tcsc | CsId3 | Ibl, case: Case) -> _Assessment:
    """Use TCSC's own expected costs. For other learners, derive costs from their beliefs."""
    task, beliefs, measurements = case.task, learner.beliefs(case), {}
    if not isinstance(learner, Tcsc):
        costs = {m.name: case.cost(m) for m in task.measurements if m.name not in case.taken}
        measurements = {name: cost for name, cost in costs.items() if cost < math.inf}
    elif policy := learner.policy(case):
        measurements = policy.plan(case).costs_to_go
    risks = np.array(list(beliefs.values())) @ task.loss(list(beliefs))
    risks += _chance_of_new_kind(beliefs) * task.open_loss[-1, : len(task.labels)]
    decisions: dict[str | None, float] = dict(zip(task.labels, risks.tolist(), strict=True))
    if task.ask_cost is not None:
        decisions[None] = task.weights.error * task.ask_cost
    return _Assessment(beliefs, decisions, measurements)


def _chance_of_new_kind(beliefs: dict[str, float]) -> float:
    return max(round(1 - sum(beliefs.values()), 9), 0.0)


def _beliefs_text(case: Case, assessment: _Assessment) -> str:
    when = "Before any reading"
    if case.readings:
        last = case.readings[-1]
        read = result_text(last, case.task.by_name[last.measurement])
        when = f"After {last.measurement} ({read})"
    queue = f", with {case.queue.length} waiting" if case.queue.length else ""
    new = "a new kind", _chance_of_new_kind(assessment.beliefs)
    ranked = sorted([*assessment.beliefs.items(), new], key=itemgetter(1), reverse=True)
    beliefs = [
        f"{label} {chance:.1%}" for label, chance in ranked if chance >= _MIN_SHOWN_PROBABILITY
    ]
    return f"{when}, at {case.elapsed:.0f} s{queue}, it believes: {', '.join(beliefs)}."


def _alternatives(
    assessment: _Assessment, taken: Measurement | Decision, is_expected: bool
) -> Grid:
    """List the cheapest actions, always with asking and the action that was taken."""
    decisions = {action_text(Decision(label)): cost for label, cost in assessment.decisions.items()}
    measurements = {f"measure {name}": cost for name, cost in assessment.measurements.items()}
    chosen = action_text(taken)
    shown: dict[str, float] = {}
    for costs in (decisions, measurements):
        shown |= dict(sorted(costs.items(), key=itemgetter(1))[:_MAX_ALTERNATIVES])
        shown |= {name: costs[name] for name in (chosen, "ask") if name in costs}
    rows: list[list[Cell]] = [
        [name, round(cost, 3), "<- taken" if name == chosen else ""]
        for name, cost in sorted(shown.items(), key=itemgetter(1))
    ]
    if chosen not in shown:
        rows.append([chosen, None, "<- taken"])
    hidden = len(decisions) + len(measurements) - len(shown)
    title = f"Alternatives ({hidden} dearer not shown)" if hidden else "Alternatives"
    return Grid(title, ["step", "expected cost" if is_expected else "cost", ""], rows)


def _disagreement_text(
    wanted: Measurement | Decision, taken: Measurement | Decision, case: Case
) -> str:
    if isinstance(wanted, Decision) and isinstance(taken, Measurement) and taken.name in case.taken:
        return "The learner was ready, but the robot checked that the object was there."
    if isinstance(wanted, Decision) and isinstance(taken, Measurement) and taken.is_picture:
        return "The learner was ready, but a grasp, a lesson or a question needed this view too."
    return (
        f"Rebuilt now, the learner would {action_text(wanted)} instead. An example has been "
        "corrected or removed since, or another version of robocsl made this run."
    )


def _outcome_text(record: Record) -> str:
    if record.skipped:
        return f"It was skipped: {record.skipped}."
    truth = "No label was given." if record.label is None else f"The label was {record.label}."
    extra = [reading.measurement for reading in record.readings[record.decided_after :]]
    purpose = "shape the grasp" if record.grasp_views and not record.taught else "learn from it"
    extra_text = f" To {purpose}, it then took {', '.join(extra)}." if extra else ""
    cost = record.cost
    return (
        f"{truth}{extra_text} The object cost {show(cost.total)}: {show(cost.time)} for time, and "
        f"{show(cost.error)} for {'asking' if record.asked else 'error'}."
    )
