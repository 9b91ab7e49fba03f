"""Gets one object from the floor into its bin, trying again differently where that may help."""

from dataclasses import dataclass, field

import numpy as np

from robocsl.errors import MeasurementError
from robocsl.perception.camera.hull import Hull
from robocsl.robot.kinematics.frames import Pose
from robocsl.skills.camera import grasps
from robocsl.skills.camera.grasps import Grasp
from robocsl.skills.camera.grip_lines import narrowest
from robocsl.skills.camera.skill_set import SkillSet
from robocsl.skills.camera.viewpoints import STANDOFF
from robocsl.world.objects import Track

MAX_TRIES = 4

_ROLLED, _OFF_CENTRE = 0.6, 0.045  # How far a dropped object is sought; and may be from its place.
_TOO_WIDE = 0.85  # Of the jaw's opening.
_PROBLEMS = {
    "no way": "there is no clear way to the bin {}",
    "no tag": "the tag of the bin {} is not in sight",
    "stuck in the hand": "it stuck in the hand over the bin {}",
}


@dataclass
class Delivery:
    """How it went. Unless `is_binned`, `problem` says why not, in words for the owner."""

    tries: list[tuple[str, str]] = field(default_factory=list)
    """Each grasp's name, and its outcome."""
    is_binned: bool = False
    problem: str | None = None
    grasp_seconds: float = 0.0
    """Up to the first hold, or the last try."""


def deliver(skills: SkillSet, track: Track, bin: str, tag: int) -> Delivery:
    """The base is parked at the object."""
    done, failed, began = Delivery(), list[Grasp](), skills.robot.clock.now()
    while len(done.tries) < MAX_TRIES:
        try:
            hull = _centred_hull(skills, track, is_retry=bool(done.tries))
        except MeasurementError as error:
            done.problem = str(error)
            return done
        grasp = None if hull is None else _best_grasp(skills, hull, failed)
        if hull is None or grasp is None:
            done.problem = _why_no_grasp(skills, hull, done)
            return done
        outcome: str = skills.pick.run(grasp)
        if "held" not in dict(done.tries).values():
            done.grasp_seconds = skills.robot.clock.now() - began
        done.tries.append((grasp.name, outcome))
        failed.append(grasp)
        if outcome == "held" and _carry(skills, track, hull, bin, tag, done):
            return done
    done.problem = f"{MAX_TRIES} grasps failed: {', '.join(outcome for _, outcome in done.tries)}"
    return done


def _best_grasp(skills: SkillSet, hull: Hull, failed: list[Grasp]) -> Grasp | None:
    robot = skills.robot
    ranked = grasps.ranked_grasps(robot.spec, hull, failed, robot.limiter.check_move)
    return robot.computer.run(lambda: next(ranked, None), grasps.SECONDS)


def _centred_hull(skills: SkillSet, track: Track, is_retry: bool) -> Hull | None:
    """The object's hull, after parking again if it has moved or was placed badly."""
    if is_retry:
        skills.look.forget()
    hull = skills.look.shape() if skills.approach.is_parked else None
    if hull is None or np.hypot(*(hull.centre - [STANDOFF, 0])) > _OFF_CENTRE:
        skills.look.forget()
        if skills.approach.is_parked:
            if hull is not None:
                skills.senses.world.objects.relocate(
                    track, skills.senses.pose.then(Pose(*hull.centre))
                )
            skills.approach.back_away()
        if not (is_retry and hull is None) or _find_fallen(skills, track):
            return skills.look.shape() if skills.approach.run(track) == "parked" else None
    return hull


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


def _carry(skills: SkillSet, track: Track, hull: Hull, bin: str, tag: int, done: Delivery) -> bool:
    """Return False if the object was dropped, and is worth picking up again."""
    senses, world = skills.senses, skills.senses.world
    world.objects.remove(track)
    lay_at = senses.pose.then(Pose(*hull.centre))
    world.mark(lay_at, min(hull.length / 2 + 0.05, 0.09), "free")
    senses.set_carrying(True)
    skills.approach.back_away()
    ending = skills.place.run(tag, hull.length)
    if ending == "dropped":
        done.tries[-1] = done.tries[-1][0], ending
        skills.driver.step_back()
    elif ending != "binned":
        done.problem = _PROBLEMS[ending].format(bin) + ", so it was put down"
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
