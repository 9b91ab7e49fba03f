"""Scores a run from the simulator's truth."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from robocsl.config.world import LEAVE
from robocsl.sim.home.stage import Stage
from robocsl.sim.home.things import Bin

KEYS = ("to_bin", "binned", "misbinned", "to_leave", "disturbed", "collisions", "false_claims")
_MOVED, _TIPPED = 0.03, np.radians(30)

Claim = tuple[int | None, str]
"""The object that the robot last held, if any, and the bin that it says that it put it in."""


def bin_holding(stage: Stage, index: int, bins: Sequence[Bin]) -> str | None:
    place = stage.objects[index].xipos
    return next((bin.name for bin in bins if bin.holds(place) and stage.held() != index), None)


def score(
    stage: Stage, bins: Sequence[Bin], goes_in: Mapping[str, str], claims: Sequence[Claim]
) -> Counter[str]:
    counts = Counter(collisions=stage.collisions)
    for index, thing in enumerate(stage.things):
        wanted, found = goes_in.get(thing.kind, LEAVE), bin_holding(stage, index, bins)
        counts["to_leave" if wanted == LEAVE else "to_bin"] += 1
        if found is not None:
            counts["binned" if found == wanted else "misbinned"] += 1
        elif wanted == LEAVE:
            counts["disturbed"] += _is_disturbed(stage, index)
    true = {(index, bin_holding(stage, index, bins)) for index in range(len(stage.things))}
    counts["false_claims"] = len(claims) - len(true.intersection(claims))
    return counts


def _is_disturbed(stage: Stage, index: int) -> bool:
    body, (place, axes) = stage.objects[index], stage.first_places[index]
    upright = float(body.xmat[6:] @ axes[6:])
    return bool(np.linalg.norm(body.xipos - place) > _MOVED or upright < np.cos(_TIPPED))
