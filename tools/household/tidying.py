"""The stock LeKiwi tidies real floor plans, beside a robot that is told everything.

--state is a folder of lessons from `tools.household.sorting`. Each run starts from a copy.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.config.ros_map import FREE
from robocsl.errors import HardwareError
from robocsl.perception.percepts import Detection, Landmark, Percept
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.sight_session import SightSession
from robocsl.sim.home.things import BIN_WIDTH
from robocsl.skills.camera.look import calibrate_on_floor
from robocsl.storage import home as kept
from robocsl.world.grid import placed
from tools.household import worlds

_OBJECTS, _MINUTES = 10, 45


def watch_pose(session):
    """Return a list that gains, at each observation, the pose's error in stated deviations."""
    senses, house, start = (
        session.skills.senses,
        session.emulator.household,
        session.emulator.household.base,
    )
    observe, errors = senses.observe, []

    def observe_and_check(*arguments, **keywords):
        observe(*arguments, **keywords)
        if session.skills.has_bearings:
            estimate = senses.world.estimate(session.robot.read_odometry())
            session.emulator.catch_up()
            miss = start.then(estimate.pose.seen_from(senses.world.home)).seen_from(house.base)
            errors.append(float(np.abs(miss / np.sqrt(np.diag(estimate.covariance))).max()))

    senses.observe = observe_and_check
    return errors


def tell_everything(session):
    """Give the robot the true map, its pose and every object, at no cost in time.

    It drives with the same planner and speeds, and looks at an object only to grasp it.
    """
    skills, robot, house = session.skills, session.robot, session.emulator.household
    skills.driver.raise_arm()
    calibrate_on_floor(robot)
    senses, start, grid = skills.senses, house.base, house.plan.true_map()
    skills.has_bearings, world = True, senses.world
    to_start = Pose(0, 0).seen_from(start)
    points = placed(
        Pose(*grid.origin), (np.argwhere(grid.cells == grid.cells)[:, ::-1] + 0.5) * grid.resolution
    )
    spots = np.column_stack([placed(to_start, points), np.ones(len(points))])
    is_free = (grid.cells == FREE).ravel()
    spots = [
        np.vstack([np.add(s, [dx, dy, 0]) for dx in (-0.01, 0.01) for dy in (-0.01, 0.01)])
        for s in (spots[is_free], spots[~is_free])
    ]
    things = [Detection(at.seen_from(start), 0.04, 0.1) for _, at in house.on_floor()]
    world.update(
        Percept(0.0, robot.odometry, *spots, searched=np.vstack(spots), detections=tuple(things))
    )
    for track in world.objects.tracks:
        track.support = 3

    def true_odometry():
        session.emulator.catch_up()
        robot.odometry = house.base.seen_from(start)
        return robot.odometry

    def perceive_truth(observation, detail):
        world.grid.seen_at[:] = np.inf
        base = house.base
        tags = [
            Landmark(b.pose.ahead(BIN_WIDTH / 2).seen_from(base), np.eye(3) * 1e-4, b.tag)
            for b in house.layout.bins
        ]
        near = [at.seen_from(base) for _, at in house.on_floor() if at.distance_to(base) < 0.8]
        return Percept(
            observation.time,
            observation.odometry,
            landmarks=tuple(tags),
            detections=tuple(Detection(at, 0.04, 0.1) for at in near),
        )

    def observe(detail=None, with_front=True):
        senses.latest = perceive_truth(robot.observe(), detail)
        world.update(senses.latest)

    robot.read_odometry, senses.observe = true_odometry, observe
    skills.driver.turn_to = lambda heading: skills.driver.steering.shift(
        Pose(0, 0, heading).seen_from(Pose(0, 0, senses.pose.heading))
    )
    skills.driver.glance_down, skills.explore.next_view = lambda pan=0.0: observe(), lambda *_: None
    skills.driver._is_fresh = lambda *_: True
    observe()
    return robot.clock.now()


def causes(session, records):
    """Why each object that should be in a bin is still on the floor."""
    by_kind = {record.kind: record for record in records}
    left = (a.kind for a, _ in session.emulator.catch_up().on_floor() if a.tag is not None)
    return {
        kind: by_kind[kind].question or f"taken for {by_kind[kind].decision}"
        if kind in by_kind
        else "never found"
        for kind in left
    }


def tidy(world, state, seed, noise, is_told=False):
    began, records, fault = time.process_time(), [], None
    learner = "oracle" if is_told else "tcsc"
    session = SightSession(
        load_robot("lekiwi-stock"), learner, state=state, world=world, seed=seed, noise=noise
    )
    with closing(session):
        head_start, errors = (
            (tell_everything(session), [0]) if is_told else (0, watch_pose(session))
        )
        try:
            records.extend(session.run(None, RunOptions(supervise="none", minutes=_MINUTES)))
        except HardwareError as error:
            fault = str(error)
        house, score = session.emulator.household, session.truths()["world"]
        return {
            **score,
            "seconds": round(score["seconds"] - head_start),
            "metres": round(house.mechanics.distance),
            "area": round(house.plan.area),
            "hit": [hit.what for hit in house.hits],
            "into_walkers": house.drove_into_walkers,
            "poses": len(errors),
            "poses_within_3_sd": sum(error < 3 for error in errors),
            "processor_seconds": round(time.process_time() - began),
            "not_binned": causes(session, records),
            "fault": fault,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--state", type=Path, required=True)
    parser.add_argument("--runs", type=int, nargs="+", default=range(12), help="their numbers")
    parser.add_argument("--robots", nargs="+", default=["first", "later", "told"])
    parser.add_argument("--noise", type=float, default=1.0)
    parser.add_argument("--no-wall-tags", action="store_true")
    options, totals = parser.parse_args(), {}
    rows = worlds.scans(held_out=True)
    goes_in = worlds.destinations(rows)
    for run in options.runs:
        plan, seed = worlds.HELD_OUT_PLANS[run % len(worlds.HELD_OUT_PLANS)], 200 + run
        chosen = [rows[i] for i in np.random.default_rng(seed).permutation(len(rows))[:_OBJECTS]]
        keys = {"map": plan, "walkers": int(run % 3 == 0), "wall_tags": not options.no_wall_tags}
        with tempfile.TemporaryDirectory() as folder:
            world = worlds.write_world(
                Path(folder, "world.yaml"), chosen, worlds.HELD_OUT_FLOOR, goes_in, **keys
            )
            state = shutil.copytree(options.state, Path(folder, "state"))
            (state / kept.MAP).unlink()
            for robot in options.robots:
                is_told = robot == "told"
                result = tidy(world, None if is_told else state, seed, options.noise, is_told)
                print(run, plan, robot, json.dumps(result), flush=True)
                numbers = {key: value for key, value in result.items() if isinstance(value, int)}
                totals.setdefault(robot, Counter()).update(numbers)
    for robot, total in totals.items():
        print(robot, "in all:", dict(total))


if __name__ == "__main__":
    main()
