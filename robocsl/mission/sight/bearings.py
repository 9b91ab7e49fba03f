"""What the robot does before it works: it looks round, calibrates itself, and finds a tag."""

import logging
import math
from collections.abc import Callable

import numpy as np

from robocsl.config.cameras import FRONT, is_board_calibrated
from robocsl.errors import HardwareError, MeasurementError
from robocsl.perception.camera.calibration.knocks import warn_if_knocked
from robocsl.robot.kinematics.frames import Pose
from robocsl.robot.robot import Jaw
from robocsl.skills.camera.look import calibrate_on_floor
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.world.costmap import Costmap
from robocsl.world.grid import placed

_WORKSPACE = np.array([[0.3, 0.0], [0.4, 0.0], [0.32, 0.1], [0.32, -0.1]])
_WORKSPACE_ROOM = 0.17  # Round those points, for the arm as it calibrates.
_FIRST_LOOKS = np.radians([-80, -40, 0, 40, 80])
_PAIR_DISTANCE, _PAIR_LOOKS = 1.0, 5
_LOST_VIEWS = 8  # It looks for a tag from no more places than this.
_LOG = logging.getLogger(__name__)


def take_bearings(skills: SkillSet) -> None:
    """It moves only over floor that it has just seen, and ends where it began."""
    senses, driver = skills.senses, skills.driver
    start = skills.robot.odometry
    _let_go_of_any_load(skills)
    skills.driver.scan(senses.pose.heading + _FIRST_LOOKS)
    driver.glance_down()
    is_calibrated = is_board_calibrated(skills.robot.spec.cameras) or _calibrate_here(skills)
    senses.begin_afresh(is_calibrated=is_calibrated)
    skills.explore.look_around()
    align_front_camera(skills)
    senses.world.home, skills.has_bearings = start, True


def _calibrate_here(skills: SkillSet) -> bool:
    go = skills.go
    if _workspace(go.costmap()) is None:
        skills.explore.look_around()
    if (stand := _workspace(go.costmap())) is not None and go.to(stand, 0.05):
        try:
            if calibrate_on_floor(skills.robot):
                return True
        except MeasurementError as error:
            raise HardwareError(str(error)) from None
    _LOG.warning(
        "Warning: the robot could not calibrate itself here, so it will miss more grasps; "
        "calibrate it against the printed board, or start it on clear floor with some pattern"
    )
    return False


def align_front_camera(skills: SkillSet) -> None:
    """Show both cameras the nearest tag, if there is one and that is still to be done."""
    senses, tags = skills.senses, skills.senses.world.graph.tags
    if FRONT in senses.perceiver.aligned_cameras or not tags:
        return warn_if_knocked(skills.robot, is_aligned=True)
    tag = min(tags, key=lambda tag: senses.pose.distance_to(tags[tag]))
    for reach in (1.7, _PAIR_DISTANCE):
        if senses.pose.distance_to(place := senses.world.graph.tags[tag]) > reach or reach < 1.7:
            skills.go.to(place.ahead(_PAIR_DISTANCE).turned(math.pi), 0.5)
        skills.driver.turn_to(senses.pose.facing(senses.world.graph.tags[tag]).heading)
        for _ in range(_PAIR_LOOKS):
            senses.observe(None)
            senses.finish()
            if FRONT in senses.perceiver.aligned_cameras:
                return warn_if_knocked(skills.robot, is_aligned=True)
    return warn_if_knocked(skills.robot, is_aligned=False)


def find_bin(skills: SkillSet, tag: int, is_late: Callable[[], bool]) -> bool:
    """Search until there is a known way to this bin, or nowhere is left to search."""

    def is_found() -> bool:
        return skills.place.dock(tag, Costmap(skills.senses.world, skills.senses.pose)) is not None

    while not is_found():
        world = skills.senses.world
        likely = world.bins.get(tag) or world.expected_tags.get(tag)
        view = skills.explore.next_view(
            skills.go.costmap(), likely and likely.ahead(_PAIR_DISTANCE)
        )
        if is_late() or not (view or skills.passages.try_next()):
            return False
        if view:
            skills.explore.run(view, is_found)
    align_front_camera(skills)
    return True


def relocalise(skills: SkillSet) -> None:
    """If the robot is lost, search for a tag that it knows. Failing that, it must stop."""
    world, explore = skills.senses.world, skills.explore
    if not world.is_lost:
        return
    _LOG.warning("Warning: the robot is unsure where it is, and is looking for a tag")
    skills.approach.back_away()
    with world.setting_floor_aside():
        explore.look_around()
        for _ in range(0 if world.zones.no_go else _LOST_VIEWS):
            if world.is_lost and (view := explore.next_view(skills.go.costmap())):
                explore.run(view, lambda: not world.is_lost)
    if world.is_lost:
        raise HardwareError(
            "the robot is lost, and has found no tag that it knows; set it down facing a bin, and "
            "start it again. More tags on the walls would help"
        )


def _workspace(planned: Costmap) -> Pose | None:
    """The nearest stand that has clear floor ahead for the arm, turning as little as it can."""
    grid, pose = planned.grid, planned.pose
    cells = np.argwhere(planned.costs < 3)
    places = grid.points(cells[np.argsort(planned.costs[tuple(cells.T)])][:600:3])
    turns = sorted(np.arange(-12, 12) * np.pi / 12, key=abs)
    for x, y in [pose[:2], *places.tolist()]:
        for stand in (Pose(x, y, pose.heading).turned(turn) for turn in turns):
            under = grid.cells(placed(stand, _WORKSPACE))
            if (
                planned.clearance[under].min() > _WORKSPACE_ROOM
                and grid.is_free[under].mean() > 0.5
            ):
                return stand
    return None


def _let_go_of_any_load(skills: SkillSet) -> None:
    """After a stop in mid-carry, nothing says what is held or where the robot stands."""
    skills.robot.command(Jaw(0.0))  # a limp jaw feels nothing, nor does one behind LeRobot's host
    if skills.pick.is_holding():
        _LOG.warning("Warning: the hand still held something, which is being put down")
        skills.pick.put_down()
