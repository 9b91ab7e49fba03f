"""Carries what is held to a bin, which it finds by its tag, and lets go over it."""

import math
from contextlib import suppress
from functools import partial
from typing import Literal

import numpy as np

from robocsl.config.units import DEGREE
from robocsl.perception.camera.segmentation import COARSE
from robocsl.robot.interfaces import Joints, StallError
from robocsl.robot.kinematics.chain import reach_for
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Jaw
from robocsl.skills.camera.driver import CameraDriver
from robocsl.skills.camera.pick import Pick
from robocsl.skills.camera.senses import Senses
from robocsl.skills.camera.viewpoints import STANDOFF, held_out
from robocsl.skills.go import Go
from robocsl.world.costmap import Costmap
from robocsl.world.grid import placed
from robocsl.world.world import BIN_DEPTH

Delivery = Literal["binned", "dropped", "no way", "no tag", "stuck in the hand"]

_DOCK, _RIM = 0.54, 0.195  # From the tag to the base's centre: to see all of it, and to let go.
_SIDES = 0.0, 0.0, 45 * DEGREE, -45 * DEGREE, 0.0
"""The way in, at each try. If something lies before the tag, it goes in by a corner."""
_TO_CORNER = 0.19  # From the bin's middle.
_DOCK_SLACK, _LINED_UP = 0.25, (0.04, 7 * DEGREE)
_RADIUS = 0.2  # Of the base, and of the room that a load needs.
_MAX_DOUBT = 0.03  # The standard deviation of a tag's place, above which it is no evidence.
_LONG = 0.17  # Anything longer is let go upright, since lying down it might span the rim.
_UPRIGHT, _LOW = (0.335, 0.26, -15), (0.33, 0.185, -62)
"""The fingertips' distance ahead and height, and the hand's pitch in degrees."""
_WAIT_SECONDS = 3.0  # For someone to step out of the way.
_TRIES, _FALL_SECONDS = 4, 0.3


class Place:
    def __init__(self, senses: Senses, go: Go, driver: CameraDriver, pick: Pick) -> None:
        self._senses, self._robot, self._go, self._pick = senses, senses.robot, go, pick
        self._driver = driver

    def dock(self, tag: int, planned: Costmap, side: float = 0.0) -> Pose | None:
        """Where to stand to see a bin's tag, if the bin is known and can be reached."""
        if (bin := self._senses.world.bins.get(tag)) is None:
            return None
        return planned.nearest_reachable(_rim(bin, side).ahead(_DOCK).turned(math.pi), _DOCK_SLACK)

    def run(self, tag: int, length: float) -> Delivery:
        """`binned` means that the tag was seen, and the hand was full and then empty over it."""
        go, failure, sides = self._go, "no way", iter(_SIDES)
        side = next(sides)
        for _ in range(len(_SIDES)):
            arrived = go.run(
                partial(self.dock, tag, side=side),
                self._senses.world.bins[tag].ahead(_DOCK),
                lambda: not self._pick.is_holding(),
            )
            if not self._pick.is_holding():
                return "dropped"
            if arrived is None:
                self._robot.clock.sleep(_WAIT_SECONDS)
                self._senses.look()
                continue
            self._driver.turn_to(self._senses.pose.facing(self._senses.world.bins[tag]).heading)
            seen = self._line_up(tag, side)
            if seen is not None and self._is_way_clear(seen):
                return self._release(seen, length)
            if seen is None and failure != "no tag":
                failure = "no tag"
                self._look_for(tag)
            else:
                self._driver.step_back()  # neither camera sees the floor next to the base
                self._driver.glance_down()
            planned = go.costmap()
            side = next((s for s in sides if self.dock(tag, planned, s) is not None), 0.0)
        return "no tag" if failure == "no tag" else "no way"

    def put_aside(self) -> None:
        """Put the load down on clear floor, where it will not bar the way to a bin."""
        planned, pose = self._go.costmap(), self._senses.pose
        docks = [bin.ahead(_DOCK / 2) for bin in self._senses.world.bins.values()]

        def room(stand: Pose) -> float:
            spot = stand.ahead(STANDOFF)
            from_bins = min([_DOCK, *(spot.distance_to(dock) for dock in docks)])
            return 2 * min(float(planned.clearance[planned.grid.cells(spot)]), _RADIUS) + from_bins

        self._driver.turn_to(
            max((pose.turned(n * math.pi / 4) for n in range(8)), key=room).heading
        )
        self._pick.put_down()

    def _line_up(self, tag: int, side: float) -> Pose | None:
        """Stand square to that side of the bin, and return its rim's pose as seen from there."""
        for _ in range(_TRIES):
            found = [each for each in self._senses.look(COARSE).landmarks if each.tag == tag]
            if not found or math.sqrt(np.trace(found[0].covariance[:2, :2])) > _MAX_DOUBT * 2:
                return None
            rim = _rim(found[0].pose, side)
            dock = rim.ahead(_DOCK).turned(math.pi)
            if (
                abs(dock.y) < _LINED_UP[0] * 2
                and abs(dock.heading) < _LINED_UP[1] * 2
                and dock.x < 0.15
            ):
                return rim
            planned = Costmap(self._senses.world, self._senses.pose)
            way = placed(self._senses.pose, np.linspace([0, 0], dock[:2], 6))
            if not planned.is_clear[planned.grid.cells(way)].all():
                return rim if math.hypot(*dock[:2]) < _DOCK_SLACK else None
            self._driver.steering.shift(dock)
        return None

    def _look_for(self, tag: int) -> None:
        """Turn all the way round, or until the tag is seen. The bin may have been moved."""
        for _ in range(8):
            self._driver.turn_to(self._senses.pose.heading + math.pi / 4)
            if any(each.tag == tag for each in self._senses.look(COARSE).landmarks):
                self._senses.look(COARSE)  # a second sighting confirms that it has moved
                return

    def _is_way_clear(self, rim: Pose) -> bool:
        world = self._senses.world
        cells = world.grid.points(np.argwhere(world.obstacles()))
        origin = Pose(0, 0).seen_from(self._senses.pose.then(rim))
        out, aside = placed(origin, cells).T
        return not ((out > 0.11) & (out < _DOCK - _RADIUS) & (np.abs(aside) < _RADIUS - 0.05)).any()

    def _release(self, rim: Pose, length: float) -> Delivery:
        robot, steering = self._robot, self._driver.steering
        step = rim.ahead(_RIM).turned(math.pi)
        self._driver.move_arm(held_out(robot.spec))
        if not self._pick.is_holding():  # it now lies in the base's way
            return "dropped"
        steering.shift(step)
        outcome: Delivery = "stuck in the hand" if self._pick.is_holding() else "dropped"
        poses = [_LOW if length < _LONG else _UPRIGHT, _LOW]
        for pose in poses if outcome != "dropped" else []:
            try:
                robot.command(self._pose(*pose))
            except StallError:  # the load has met the rim, or what is in the bin
                robot.command(held_out(robot.spec))
                robot.command(self._pose(*_UPRIGHT))
            with suppress(StallError):  # the finger may meet what is in the bin
                robot.command(Jaw(robot.spec.gripper.opening))
            robot.clock.sleep(_FALL_SECONDS)
            robot.command(Jaw(0.0))
            if not self._pick.is_holding():
                outcome = "binned"
                break
        robot.command(held_out(robot.spec))
        self._senses.set_carrying(self._pick.is_holding())
        with robot.limiter.moving(self._driver.arm_pose()):
            steering.shift(Pose(0, 0).seen_from(step)._replace(heading=0.0))
        self._driver.raise_arm()
        return outcome

    def _pose(self, ahead: float, up: float, degrees: float) -> Joints:
        spec = self._robot.spec
        joints = reach_for(spec.arm, np.array([ahead, 0, up]), spec.gripper.tip, degrees * DEGREE)
        assert joints is not None, "an SO-101 on a LeKiwi reaches all of these"
        return joints


def _rim(tag: Pose, side: float) -> Pose:
    """The nearest point of a bin to a robot that comes from that side. It faces the robot."""
    return tag.ahead(-BIN_DEPTH / 2).turned(side).ahead(_TO_CORNER) if side else tag
