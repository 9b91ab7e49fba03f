"""The deciders that the default learner is compared with, beside the staged rule."""

import math
from dataclasses import replace

from robocsl.decide.learners.tcsc import Tcsc


class Greedy(Tcsc):
    """Looks one measurement ahead."""

    def policy(self, case):
        policy = super().policy(case)
        return policy and replace(policy, search_ratio=math.inf)
