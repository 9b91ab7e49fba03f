"""Rising noise"""

from itertools import product

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.decide.learners.registry import make_learner
from tests.supervised import simulate
from tools.common import print_table, with_interval
from tools.tan_schlimmer.figures import draw, panels
from tools.tan_schlimmer.trials import COST_SENSITIVE, NAMES, with_progress

SCALES = (0, 0.5, 1, 2, 4)
SEEDS = range(5)
OBJECTS = 140


def main() -> None:
    wrong, seconds, scene = {}, {}, load_scene(load_robot(), "tan-schlimmer")
    for name, scale, seed in with_progress("Sorting", product(COST_SENSITIVE, SCALES, SEEDS)):
        records = simulate(make_learner(name), OBJECTS, scene=scene, noise=scale, seed=seed)
        late = list(records)[OBJECTS // 2 :]
        wrong.setdefault((name, scale), []).append(100 * np.mean([r.is_wrong for r in late]))
        seconds.setdefault((name, scale), []).append(np.mean([r.sensing_seconds for r in late]))
    figures = {"% wrong": wrong, "seconds": seconds}
    columns = list(product(COST_SENSITIVE, figures))
    print(f"Over the second half of {OBJECTS} objects, with 95% intervals.\n")
    print_table(
        ["Noise", *(f"{NAMES[name]}, {figure}" for name, figure in columns)],
        [[s, *(with_interval(figures[f][name, s]) for name, f in columns)] for s in SCALES],
    )
    with panels("noise", 1, 2) as axes:
        for panel, (figure, values) in zip(axes, figures.items(), strict=True):
            for name in COST_SENSITIVE:
                draw(panel, name, SCALES, [values[name, scale] for scale in SCALES])
            panel.set(xlabel="Noise scale", ylabel=figure.capitalize())
