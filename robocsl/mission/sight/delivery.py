"""Gets one object from the floor into its bin, trying again differently where that may help."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robocsl.decide.planning.grasping import GraspProblem
from robocsl.errors import MeasurementError
from robocsl.perception.camera.hull import Hull
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera import grasps
from robocsl.skills.camera.grasps import Grasp
from robocsl.skills.camera.grip_lines import narrowest
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.skills.camera.viewpoints import STANDOFF
from robocsl.world.objects import Track

_ROLLED, _OFF_CENTRE = 0.6, 0.045  # How far a dropped object is sought; and may be from its place.
_TOO_WIDE = 0.85  # Of the jaw's opening.
_PROBLEMS = {
    "no way": "there is no clear way to the bin {}",
    "no tag": "the tag of the bin {} is not in sight",
    "stuck in the hand": "it stuck in the hand over the bin {}",
}


class Errand(NamedTuple):
    """What is to be done with an object."""

    bin: str
    tag: int
    grasping: GraspProblem
    is_same: Callable[[], bool]
    """Whether what the base is parked at is still that object, and not one of its neighbours."""


@dataclass
class Delivery:
    """How it went. Unless `is_binned`, `problem` says why not, in words for the owner."""

    tries: list[tuple[str, str]] = field(default_factory=list)
    """Each grasp's name, and its outcome."""
    views: list[int] = field(default_factory=list)
    """How many views were taken for each try."""
    is_binned: bool = False
    problem: str | None = None
    grasp_seconds: float = 0.0
    """Up to the first hold, or the last try."""


def deliver(skills: SkillSet, track: Track, errand: Errand) -> Delivery:
    """The base is parked at the object."""
    done, failed, began = Delivery(), list[Grasp](), skills.robot.clock.now()
    while views := errand.grasping.best_step(skills.look.taken, tuple(done.views)).views:
        try:
            hull = _centred_hull(skills, track, errand, views, is_retry=bool(done.tries))
            grasp = _best_grasp(skills, hull, failed) if hull else None
            if hull and not grasp and (hull := skills.look.shape()):  # more views carve it thinner
                grasp = _best_grasp(skills, hull, failed)
        except MeasurementError as error:
            done.problem = str(error)
            return done
        if hull is None or grasp is None:
            done.problem = _why_no_grasp(skills, hull, done)
            return done
        done.views.append(skills.look.taken)
        outcome: str = skills.pick.run(grasp)
        skills.look.forget()
        if "held" not in dict(done.tries).values():
            done.grasp_seconds = skills.robot.clock.now() - began
        done.tries.append((grasp.name, outcome))
        failed.append(grasp)
        if outcome == "held" and _carry(skills, track, hull, errand, done):
            return done
    outcomes = ", ".join(outcome for _, outcome in done.tries)
    done.problem = f"every grasp failed: {outcomes}" if outcomes else "its kind has never been held"
    return done


def _best_grasp(skills: SkillSet, hull: Hull, failed: list[Grasp]) -> Grasp | None:
    robot = skills.robot
    ranked = grasps.ranked_grasps(robot.spec, hull, failed, robot.limiter.check_move)
    return robot.computer.run(lambda: next(ranked, None), grasps.SECONDS)


def _centred_hull(
    skills: SkillSet, track: Track, errand: Errand, views: int, is_retry: bool
) -> Hull | None:
    """The object's hull, after parking again if it has moved or was placed badly."""
    hull = skills.look.shape(views) if skills.approach.is_parked else None
    if hull is not None and np.hypot(*(hull.centre - [STANDOFF, 0])) < _OFF_CENTRE:
        return hull
    skills.look.forget()
    if hull is not None:
        skills.senses.world.objects.relocate(track, skills.senses.pose.then(Pose(*hull.centre)))
    skills.approach.back_away()
    is_found = hull is not None or not is_retry or _find_fallen(skills, track)
    if is_found and skills.approach.run(track) == "parked" and errand.is_same():
        return skills.look.shape(views)
    return None


def _find_fallen(skills: SkillSet, track: Track) -> bool:
    """Look about for an object that has slipped from the hand, and make `track` its track."""
    senses, objects = skills.senses, skills.senses.world.objects
    known = [each for each in objects.tracks if each is not track]
    near = senses.pose.ahead(STANDOFF)
    objects.remove(track)
    for pan in (0.0, 0.8, -0.8, 1.6, -1.6):
        skills.driver.glance_down(pan)
        new = [
            t
            for t in objects.tracks
            if t not in known and objects.place(t).distance_to(near) < _ROLLED
        ]
        if new:
            objects.relocate(track, objects.place(new[0]))
            objects.remove(new[0])
            return True
    return False


def _carry(skills: SkillSet, track: Track, hull: Hull, errand: Errand, done: Delivery) -> bool:
    """Return False if the object was dropped, and is worth picking up again."""
    senses, world = skills.senses, skills.senses.world
    world.objects.remove(track)
    lay_at = senses.pose.then(Pose(*hull.centre))
    world.mark(lay_at, min(hull.length / 2 + 0.05, 0.09), "free")
    senses.set_carrying(True)
    skills.approach.back_away()
    ending = skills.place.run(errand.tag, hull.length)
    if ending == "dropped":
        done.tries[-1] = done.tries[-1][0], ending
        skills.driver.step_back()
    elif ending != "binned":
        done.problem = _PROBLEMS[ending].format(errand.bin) + ", so it was put down"
        skills.place.put_aside()
        world.objects.relocate(track, senses.pose.ahead(STANDOFF))
    senses.set_carrying(False)
    done.is_binned = ending == "binned"
    return ending != "dropped"


def _why_no_grasp(skills: SkillSet, hull: Hull | None, done: Delivery) -> str:
    if hull is None:
        return (
            "it fell, and could not be reached again" if done.tries else "it could not be made out"
        )
    width, opening = 1000 * narrowest(hull), 1000 * skills.robot.spec.gripper.opening
    if width > _TOO_WIDE * opening:
        return f"it is too wide to grip: about {width:.0f} mm, and the jaw opens {opening:.0f}"
    return "the hand has no room to grip it where it lies"
