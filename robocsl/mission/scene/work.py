"""A run on one object at a time, each of which a locator reports."""

import logging
from dataclasses import replace

from robocsl.errors import HardwareError
from robocsl.mission.context import Context
from robocsl.mission.scene.visit import SceneVisit, with_delivery
from robocsl.mission.work import Visit
from robocsl.perception.sightings import Locator
from robocsl.skills.scene.manipulator import Manipulator
from robocsl.storage.records import UNFINISHED, Record

_BY_HAND = "take it out, or open the jaw with `robocsl teleop`"
_LOG = logging.getLogger(__name__)


class SceneWork:
    """With `is_put_back`, something else puts the base at its start for each object."""

    def __init__(
        self, context: Context, robot: Manipulator, locator: Locator, is_put_back: bool = False
    ) -> None:
        self._context, self._robot, self._is_put_back = context, robot, is_put_back
        self.locator = locator

    def get_ready(self, is_afresh: bool) -> None:
        robot = self._robot
        if not is_afresh:
            return
        if record := object_in_hand(self._context, robot, self._context.journal.records[-1:]):
            if not robot.can_find_bin(record.action):
                advice = _BY_HAND if robot.scanner.is_blind else "put the robot at its start"
                raise HardwareError(
                    f"object {record.number} is still in the jaw, and the robot cannot tell where "
                    f"its bin is from here; {advice}"
                )
            deliver_held(self._context, robot, record)
        robot.rest_arm()

    def next_visit(self) -> Visit | None:
        if (sighting := self.locator.locate()) is None:
            return None
        self._context.checkpoint()
        return SceneVisit(self._context, self._robot, sighting)

    def finish(self) -> None:
        """The bins are placed from the start, so the next run must begin there too."""
        if not (self._is_put_back or self._robot.go_home()):
            _LOG.warning("Warning: the way back is blocked; put the robot at its start yourself")


def object_in_hand(context: Context, robot: Manipulator, records: list[Record]) -> Record | None:
    """A stop keeps the grip. The journal must then say what is held, beyond doubt."""
    unfinished = [record for record in records if record.grasp == UNFINISHED]
    if unfinished:
        robot.tighten_grip(unfinished[-1].action)
    if not context.limiter.is_holding():
        return None
    if len(unfinished) != 1 or robot.scene.bin_for(unfinished[0].action) is None:
        raise HardwareError(f"the jaw is still holding something; {_BY_HAND}")
    _LOG.warning("Warning: object %d is still in the jaw", unfinished[0].number)
    return unfinished[0]


def deliver_held(context: Context, robot: Manipulator, record: Record) -> None:
    if record.action not in robot.scene.grasps or not robot.deliver_held(record.action):
        raise HardwareError(f"the jaw is still holding something; {_BY_HAND}")
    outcome = "dropped" if robot.delivery == "dropped" else "held"
    context.journal.add_grasp(with_delivery(replace(record, grasp=outcome), robot, context))
