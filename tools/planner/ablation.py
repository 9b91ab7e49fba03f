"""What the online policy costs with one expert or mechanism switched off, on training rows only."""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from robocsl.decide.models.ensemble.fitting import FIRST_STUDENT, FOREST, LATENT_CLASSES
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate, standard_error
from robocsl.decide.planning.online import step
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.online.training import train
from tools.common import print_table
from tools.planner.acquisition import acquisition_problem
from tools.problems import public_problem

_EXPERTS = {
    "the forest": FOREST,
    "the latent classes": LATENT_CLASSES,
    "the Student-t mixtures": slice(FIRST_STUDENT, None),
}
_CONSTANTS = {
    "taking a clear measurement at once": {"CLEAR_RATIO": np.inf},
    "counting a plan's errors at 110%": {"OPTIMISM": 1.0},
}


def _without(model, experts):
    weights = model.blend.weights.copy()
    weights[experts] *= 1e-9  # not 0, since one Student-t mixture must remain
    return model.blended(replace(model.blend, weights=weights))


def _costs(task, folds, experts=slice(0), constants=None, search_ratio=1.0):
    policies = (OnlinePolicy(task, _without(f.model, experts), search_ratio) for f in folds)
    with patch.multiple(step, **constants) if constants else nullcontext():
        return np.hstack([evaluate(p, f.test).total for p, f in zip(policies, folds, strict=True)])


def switched_off():
    """The rise in held-out cost. The other experts keep their weights, in proportion."""
    problems = {name: acquisition_problem(name)[0] for name in ("vehicle", "spambase", "credit")}
    problems["thyroid"] = public_problem("thyroid_prices")
    switches = {name: {"experts": experts} for name, experts in _EXPERTS.items()}
    switches["the search"] = {"search_ratio": np.inf}
    switches |= {name: {"constants": constants} for name, constants in _CONSTANTS.items()}
    columns = []
    for problem in problems.values():
        _, folds = train(problem.task, problem.table, SearchLimits())
        usual = _costs(problem.task, folds)
        rises = (_costs(problem.task, folds, **switch) - usual for switch in switches.values())
        cells = [f"{rise.mean():+.1f} ± {standard_error(rise):.1f}" for rise in rises]
        columns.append([f"{usual.mean():.1f}", *cells])
        print(*columns[-1], sep="; ", flush=True)
    print_table(["switched off", *problems], zip(["nothing", *switches], *columns, strict=True))
