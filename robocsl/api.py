"""Planning from Python, with files as the commands use them."""

import math
from pathlib import Path

from robocsl.files.policies import read_policy, save_policy
from robocsl.files.problem import load_problem
from robocsl.learn.planner import make_plan
from robocsl.plan.anytime import Limits
from robocsl.plan.policy import Policy
from robocsl.plan.scoring import ScoringPolicy


def plan_policy(
    problem: Path | str,
    *,
    data: Path | str | None = None,
    out: Path | str | None = None,
    time_limit: float = math.inf,
) -> Policy | ScoringPolicy:
    """What `robocsl plan` does. The result is a decider, and its `task` starts a Case."""
    loaded = load_problem(Path(problem), None if data is None else Path(data))
    policy = make_plan(loaded, Limits(time_limit)).policy
    if out is not None:
        save_policy(Path(out), policy, loaded.layout)
    return policy


def load_policy(path: Path | str) -> Policy | ScoringPolicy:
    return read_policy(Path(path))[0]
