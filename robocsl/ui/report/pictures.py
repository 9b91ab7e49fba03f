"""Explains a policy that looks at pictures: what it was taught, and what each view is worth."""

from collections import Counter
from typing import Any

import numpy as np

from robocsl.decide.case import Case
from robocsl.decide.models.pictures.model import PictureModel
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.ui.report.blocks import Block, Cell, Grid
from robocsl.ui.report.online_policies import worth_grid
from robocsl.ui.report.wording import action_text


def explain_pictures(policy: OnlinePolicy[Any], case: Case) -> list[Block]:
    model: PictureModel = policy.model
    recogniser, scorer = model.recogniser, model.recogniser.scorer
    pictures = Counter(scorer.kinds.tolist())
    kinds: list[list[Cell]] = [
        [kind, str(scorer.lessons[number]), str(pictures[number])]
        for number, kind in enumerate(recogniser.kinds)
    ]
    information = recogniser.calibration.information(np.eye(len(recogniser.views), dtype=bool))
    views: list[list[Cell]] = [
        [view, f"{amount / information.max():.0%}"]
        for view, amount in zip(recogniser.views, information.tolist(), strict=True)
    ]
    new = model.belief(case).probabilities[len(model.task.labels) :].sum()
    return [
        "It compares each picture with those that it was taught, and plans again after every "
        f"reading. Its first step is to {action_text(policy.act(case))}."
        + (f" It gives the next case a {new:.0%} chance of being a new kind." if new else ""),
        Grid("What it was taught", ["label", "examples", "pictures kept"], kinds),
        Grid("How much each view tells", ["view", "beside the best"], views),
        worth_grid(policy, case),
    ]
