"""Carries out one grasp, and checks the hold by touch."""

from contextlib import suppress
from itertools import pairwise
from typing import Literal

import numpy as np

from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.chain import base_from_hand, reach_for
from robocsl.robot.kinematics.transforms import apply
from robocsl.robot.limiter import LimitError
from robocsl.robot.robot import Jaw, Robot
from robocsl.skills.camera.grasps import Grasp
from robocsl.skills.camera.look import open_jaw, travel_seconds
from robocsl.skills.camera.viewpoints import STANDOFF, carrying, held_out

Outcome = Literal["held", "missed", "dropped", "blocked"]

_SQUEEZE_SECONDS = 1.0
_FIRM_TOUCH, _EARLY_TOUCH = 0.005, 0.012  # Metres short, at which it eases off, and gives up.
_PUT_DOWN_HEIGHTS, _PUT_DOWN_PITCH = (0.17, 0.13, 0.09, 0.06, 0.035), -1.2
_THINNEST = 0.002  # A jaw that is shut further than this presses on its own fingers.


class Pick:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot

    def estimate(self, grasp: Grasp, start: Joints) -> float:
        poses = [start, *grasp.path, *grasp.path[-2::-1], carrying(self._robot.spec)]
        return (
            sum(travel_seconds(self._robot, *ends) for ends in pairwise(poses)) + _SQUEEZE_SECONDS
        )

    def run(self, grasp: Grasp) -> Outcome:
        """It ends with the hand clear of the floor: carrying if `held`, and otherwise open."""
        robot, reached = self._robot, list[Joints]()
        try:
            with robot.limiter.moving(grasp.path[0]):
                robot.command(Jaw(grasp.opening))
            reached.append(grasp.path[0])
            for joints in grasp.path[1:]:
                if self._lower(reached[-1], joints) > _EARLY_TOUCH:
                    return self._withdraw(reached, "blocked")
                reached.append(joints)
        except (LimitError, StallError):
            return self._withdraw(reached, "blocked")
        robot.command(Jaw(0.0))
        if not self.is_holding():
            with suppress(StallError):  # the finger may be against the object
                robot.command(Jaw(grasp.opening))
            return self._withdraw(reached[:-1], "missed")
        try:
            # Drawn straight in, a long object would hit the arm.
            for joints in (grasp.path[0], held_out(robot.spec), carrying(robot.spec)):
                robot.command(joints)
                if not self._is_still_holding():
                    return self._withdraw([], "dropped")
        except StallError:
            self.put_down()
            return "blocked"
        return "held"

    def put_down(self) -> None:
        """Set what is held on the floor just ahead."""
        robot, spec = self._robot, self._robot.spec
        spots = (np.array([STANDOFF, 0, height]) for height in _PUT_DOWN_HEIGHTS)
        path = [
            j
            for spot in spots
            if (j := reach_for(spec.arm, spot, spec.gripper.tip, _PUT_DOWN_PITCH))
        ]
        robot.command(path[0])
        for start, goal in pairwise(path):
            if self._lower(start, goal) > _FIRM_TOUCH:
                break
        with suppress(StallError):
            open_jaw(robot)
        robot.command(path[0])

    def is_holding(self) -> bool:
        grip = self._robot.grip()
        return grip.is_pressing and grip.opening > _THINNEST

    def _lower(self, start: Joints, goal: Joints) -> float:
        """A guarded move: it gives way to what it meets. Returns how far short the fingers stop."""
        robot = self._robot
        robot.limiter.start_move(goal)
        robot.clock.sleep(travel_seconds(robot, start, goal))
        reached = robot.observe().joints
        tip = np.array([robot.spec.gripper.tip, 0, 0])
        wanted, found = (apply(base_from_hand(robot.spec.arm, j), tip) for j in (goal, reached))
        if (short := float(found[2] - wanted[2])) > _FIRM_TOUCH:
            robot.limiter.give_way()
        return short

    def _is_still_holding(self) -> bool:
        """An object that has shifted may have loosened the grip, so the jaw closes again first."""
        if not self.is_holding():
            self._robot.command(Jaw(0.0))
        return self.is_holding()

    def _withdraw(self, path: list[Joints], outcome: Outcome) -> Outcome:
        for joints in reversed(path):
            with suppress(StallError):  # what stopped the hand may still be touching it
                self._robot.command(joints)
        try:
            open_jaw(self._robot)
        except StallError:
            self._robot.command(held_out(self._robot.spec))
            open_jaw(self._robot)
        return outcome
