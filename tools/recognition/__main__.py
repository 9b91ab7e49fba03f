"""What recognition costs the robot, beside its rivals and an oracle.

python -m tools.recognition [NAME ...] [--seeds 10] [--first-seed 5000] [--only DECIDER ...]
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.mission.supervision.supervisors import Unsupervised
from tests.supervised import TRUE_LABELS, supervised_run
from tools.common import print_table, with_interval
from tools.recognition.rivals import DECIDERS
from tools.scenes import random_scene

FIRST_SEED = 5000
"""The learner and its rivals were developed on seeds below 100."""
OBJECTS, LESSONS, ALONE = 200, 100, 50
_SHOWN = ("tcsc", "depth 1", "trivial rule", "always ask", "oracle")
_PAPERS = ("cs-id3", "cs-ibl")


def _timed(learner, waits):
    act = learner.act

    def timed_act(case):
        began = time.process_time()
        action = act(case)
        waits.append(time.process_time() - began)
        return action

    learner.act = timed_act
    return learner


def _cycle(robot, name, seed):
    """After the lessons: seconds an object, the share wrong or asked, and the decisions' times."""
    waits, has_lessons = [], name not in ("oracle", "always ask")
    learner = _timed(DECIDERS[name](), waits)
    run = supervised_run(learner, seed, load_robot(robot), skip=0 if has_lessons else LESSONS)
    for _ in range(LESSONS * has_lessons):
        run.handle_next()
    del run.robot.grasp
    supervisor = TRUE_LABELS if name == "always ask" else Unsupervised()
    records = [run.mission.handle_next(supervisor) for _ in range(ALONE)]
    seconds, failed = np.mean([(r.cycle_seconds, r.decision != r.label) for r in records], axis=0)
    return seconds, failed, waits


def cycle(each_seed, names):
    for robot in ("hero2000", "lekiwi"):
        runs = {name: each_seed(_cycle, robot, name) for name in names(_SHOWN)}
        oracle = np.mean([seconds for seconds, *_ in runs["oracle"]])
        rows = []
        for name, results in runs.items():
            seconds, failed, waits = zip(*results, strict=True)
            slow = np.quantile(sum(waits, [0]), 0.99)
            figures = f"{np.mean(seconds) / oracle:.3f}", f"{np.mean(failed):.1%}"
            rows.append((name, f"{np.mean(seconds):.1f}", *figures, f"{1e3 * slow:.0f}"))
        header = ["seconds", "over the oracle", "wrong or asked", "ms a decision, 99th percentile"]
        print_table([robot, *header], rows)


def _costs(scene_name, options, name, seed):
    """The cost of each object, from the first."""
    scene = random_scene(seed) if scene_name == "random" else load_scene(load_robot(), scene_name)
    run = supervised_run(DECIDERS[name](), seed, scene=scene, **options)
    records = [run.handle_next() for _ in range(OBJECTS)]
    return [record.cost.total for record in records if not record.skipped]


def _from_nothing(scene, shown, each_seed, names, **options):
    runs = {name: each_seed(_costs, scene, options, name) for name in names(shown)}
    means = {name: np.array(list(map(np.mean, costs))) for name, costs in runs.items()}
    rows = [
        (
            name,
            with_interval(means[name], 1),
            f"{means[name].max():.0f}",
            f"{np.mean([np.mean(each[OBJECTS // 2 :]) for each in costs]):.1f}",
            with_interval(means[name] - means["tcsc"], 1),
        )
        for name, costs in runs.items()
    ]
    print_table(["", "mean cost", "worst seed", "last 100", "more than tcsc"], rows)


BENCHMARKS = {
    "cycle": cycle,
    "default": partial(_from_nothing, "cups", (*_SHOWN, *_PAPERS)),
    "deadline": partial(_from_nothing, "cups", (*_SHOWN, *_PAPERS), deadline=90),
    "random": partial(_from_nothing, "random", (*_SHOWN, *_PAPERS)),
    "noise-3": partial(_from_nothing, "cups", (*_SHOWN, *_PAPERS), noise=3),
    "paper": partial(_from_nothing, "tan-schlimmer", ("tcsc", "depth 1", *_PAPERS)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--only", nargs="*", choices=DECIDERS, help="beside tcsc and the oracle")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    wanted = DECIDERS if options.only is None else ["tcsc", "oracle", *options.only]
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in options.names or BENCHMARKS:
            print(f"## {name}\n", flush=True)
            BENCHMARKS[name](
                lambda function, *arguments: list(pool.map(partial(function, *arguments), seeds)),
                lambda shown: [decider for decider in shown if decider in wanted],
            )


if __name__ == "__main__":
    main()
