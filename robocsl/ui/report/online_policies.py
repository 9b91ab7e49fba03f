"""The table of what each measurement is worth, for `pictures`."""

from typing import Any

from robocsl.decide.case import Case
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.ui.report.blocks import Cell, Grid

_MAX_ROWS = 12


def worth_grid(policy: OnlinePolicy[Any], case: Case) -> Grid:
    step, costs = policy.plan(case), policy.costs(case)
    cost_of = dict(zip(policy.task.by_name, costs.tolist(), strict=True))
    ranked = sorted(step.worth, key=lambda name: -step.worth[name] / (cost_of[name] + 1e-12))
    rows: list[list[Cell]] = [
        [name, round(step.worth[name], 6), cost_of[name], step.costs_to_go.get(name)]
        for rank, name in enumerate(ranked)
        if rank < _MAX_ROWS or name in step.costs_to_go
    ]
    return Grid("The best first measurements", ["measurement", "worth", "cost", "plan"], rows)
