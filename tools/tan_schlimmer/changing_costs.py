"""Costs that change mid-run"""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.durations import fixed
from robocsl.decide.learners.feature_costs import cheapest
from robocsl.decide.learners.registry import make_learner
from robocsl.decide.loop import Example
from robocsl.decide.task import START
from tools.common import print_table
from tools.tan_schlimmer.recording import record
from tools.tan_schlimmer.trials import COST_SENSITIVE, NAMES, attempt, mean, with_progress

SEEDS = range(5)
ROUNDS_BEFORE = 5
ROUNDS_AFTER = 10
LAST_TRIALS = 21
DETOUR_SECONDS = 200.0


def changes(recording):
    """Each change affects the cheapest measurement, which a learner tries first and relies on."""
    task = recording.task
    first = cheapest(Case(task))
    slow = replace(first, duration=fixed(5 * first.duration.expected))
    to_first = {pair: seconds for pair, seconds in task.travel.items() if pair[1] == first.place}
    return {
        "The procedure takes five times as long": recording.changed(
            measurements=tuple(slow if m is first else m for m in task.measurements)
        ),
        f"A detour of {DETOUR_SECONDS:.0f} s to the viewpoint": recording.changed(
            travel=dict(task.travel) | {pair: s + DETOUR_SECONDS for pair, s in to_first.items()}
        ),
        "The viewpoint is blocked": recording.changed(
            travel={pair: s for pair, s in task.travel.items() if pair not in to_first}
        ),
        "The robot starts on the far side": recording.changed(
            travel=dict(task.travel)
            | {pair: s for pair, s in record(90).task.travel.items() if pair[0] == START}
        ),
    }


def teach_rounds(learner, recording, seed, count):
    rounds = recording.rounds(np.random.default_rng([count, seed]), count)
    return [attempt(learner, recording.task, *case) for cases in rounds for case in cases]


def fully_taught(recording):
    """A CS-ID3 whose examples hold every feature, so that it has alternatives."""
    learner = make_learner("cs-id3")
    for kind in list(recording.labels) * ROUNDS_BEFORE:
        source, label = recording.case(kind)
        learner.learn(Example(tuple(map(source, recording.task.measurements)), None, label))
    return learner


def main() -> None:
    recording, rows = record(270), []
    changed = changes(recording)
    learners = {NAMES[name]: partial(make_learner, name) for name in COST_SENSITIVE}
    learners["CS-ID3, fully measured start"] = partial(fully_taught, recording)
    for change, name in with_progress("Sorting", product(changed, learners)):
        figures = []
        for seed in SEEDS:
            learner = learners[name]()
            before = teach_rounds(learner, recording, seed, ROUNDS_BEFORE)
            after = teach_rounds(learner, changed[change], seed, ROUNDS_AFTER)
            fresh = teach_rounds(learners[name](), changed[change], seed, ROUNDS_AFTER)
            seconds = [mean(trials[-LAST_TRIALS:], "cost") for trials in (before, after, fresh)]
            figures.append([*seconds, sum(trial.wrong for trial in after)])
        *seconds, errors = np.mean(figures, axis=0)
        rows.append([change, name, *(f"{s:.0f}" for s in seconds), f"{errors:.1f}"])
    header = ["Change", "Learner", "Seconds before", "After", "Starting afresh", "Errors after"]
    print_table(header, rows)
