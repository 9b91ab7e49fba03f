"""Makes a learner from its name."""

from robocsl.decide.learners.cs_ibl import CsIbl
from robocsl.decide.learners.cs_id3 import CsId3
from robocsl.decide.learners.ibl import Ibl
from robocsl.decide.learners.id3 import Id3
from robocsl.decide.learners.oracle import Oracle
from robocsl.decide.loop import Learner
from robocsl.errors import InputError, describe_unknown

DEFAULT_LEARNER, ORACLE = "tcsc", "oracle"

LEARNERS = (DEFAULT_LEARNER, "cs-id3", "cs-ibl", "id3", "ibl")
"""These names are stored in journals and models, so they never change."""


def make_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise InputError(describe_unknown("learner", name, LEARNERS))
    if name == "tcsc":
        from robocsl.decide.learners.tcsc import Tcsc  # it needs scipy, which is slow to import

        return Tcsc()
    classes: dict[str, type[Learner]] = {"cs-id3": CsId3, "cs-ibl": CsIbl, "id3": Id3, "ibl": Ibl}
    return classes[name]()


def make_robot_learner(name: str) -> Learner:
    return Oracle() if name == ORACLE else make_learner(name)
