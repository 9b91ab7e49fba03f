"""Measures how `tcsc` recovers from drift, beside a learner that starts afresh at the change.

Run `python -m tools.drift`.
"""

import argparse
import logging
from unittest.mock import patch

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.case import Case
from robocsl.decide.costs import ErrorCost
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import decide, teach
from robocsl.decide.sources import FunctionSource
from robocsl.decide.task import Measurement, Task
from robocsl.perception.procedures.binding import BoundProcedure
from tests.supervised import supervised_run
from tools.common import print_table, with_interval
from tools.learning import FIRST_SEED

BEFORE, AFTER = 100, 200


def gauge(learner, seed, changed, count):
    """A cheap gauge and a costly assay each tell good from bad. The gauge moves by that much."""
    measurements = Measurement("gauge", price=1), Measurement("assay", price=11)
    task, rng = Task(measurements, ("good", "bad"), ErrorCost(100)), np.random.default_rng(seed)
    for is_bad in rng.integers(2, size=count):
        values = {
            "gauge": 6 * (is_bad + changed) + rng.normal(),
            "assay": 6 * is_bad + rng.normal(),
        }
        source = FunctionSource(values.get, lambda: 0.0)
        example, cost = teach(
            learner, source, *decide(learner, source, Case(task)), task.labels[is_bad]
        )
        yield cost.total, example.decision != example.label


def shrinking(learner, seed, changed, count):
    """The default scene's objects lose a fifth of every dimension."""
    scene = load_scene(load_robot())
    if changed:
        scene = scene.changed(
            objects={name: _shrunk(o.model_dump()) for name, o in scene.objects.items()}
        )
    controller = supervised_run(learner, seed, scene=scene)
    for record in (controller.handle_next() for _ in range(count)):
        yield record.cost.total, record.decision != record.label


def one_procedure(learner, seed, changed, count):
    """The robot's width alone reads a fifth less, as it might after an edit to its code."""
    controller, run = supervised_run(learner, seed), BoundProcedure.run

    def scaled(bound, *arguments, **options):
        scale = 0.8 if changed and bound.procedure_name == "side-edges" else 1
        return {name: v and scale * v for name, v in run(bound, *arguments, **options).items()}

    with patch.object(BoundProcedure, "run", scaled):
        for record in (controller.handle_next() for _ in range(count)):
            yield record.cost.total, record.decision != record.label


def _shrunk(keys):
    lengths = ("height", "top", "bottom", "diameter", "width", "depth")
    return keys | {name: 0.8 * keys[name] for name in lengths if keys[name]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    logging.disable(logging.WARNING)
    rows = []
    for change in (gauge, shrinking, one_procedure):
        results = []
        for seed in range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds):
            learner = Tcsc()
            list(change(learner, seed, False, BEFORE))
            runs = [
                np.array(list(change(one, seed + 500, True, AFTER))) for one in (learner, Tcsc())
            ]
            noticed = [
                f"{drift.noticed + 1 - BEFORE}{' (all)' * drift.affects_all}"
                for drift in learner.drifts
            ]
            results.append((noticed, *(run[AFTER // 2 :].mean(axis=0) for run in runs)))
        noticed, *late = zip(*results, strict=True)
        cells = (f"{with_interval(c, 1)}, {w.mean():.1%}" for c, w in map(np.transpose, late))
        rows.append((change.__name__, "; ".join(", ".join(n) or "never" for n in noticed), *cells))
    print_table(["change", "noticed after", "cases 101 to 200: cost, wrong", "afresh"], rows)


if __name__ == "__main__":
    main()
