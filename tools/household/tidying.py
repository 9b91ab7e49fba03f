"""The stock LeKiwi tidies real floor plans, beside a robot that is told everything.

--state is a folder of lessons from `tools.household.sorting`. Each run starts from a copy.
"""

import argparse
import json
import resource
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.errors import HardwareError
from robocsl.mission.sight.appraisal import Appraiser
from robocsl.mission.sight.views import FAR
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.sight_session import SightSession
from robocsl.skills.camera.look import VIEWS
from robocsl.storage import home as kept
from tools.household import worlds
from tools.household.told import tell_everything
from tools.recognition.staged import StagedRule

_OBJECTS, _MINUTES = 10, 45


def watch_pose(session):
    """Return a list that gains, at each observation, the pose's error in stated deviations."""
    senses, house, start = (
        session.skills.senses,
        session.emulator.world,
        session.emulator.world.base,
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


def tidy(world, state, seed, noise, is_told=False, minutes=None, is_nearest_first=False):
    """With no `minutes` it works as it does with no limit, but is cut off in the end."""
    began, records, fault = time.process_time(), [], None
    staged = partial(StagedRule, [FAR, *VIEWS])
    learner = "oracle" if is_told else staged if is_nearest_first else "tcsc"
    session = SightSession(
        load_robot("lekiwi-stock"), learner, state=state, world=world, seed=seed, noise=noise
    )
    appraiser = Appraiser if minutes and not is_nearest_first else lambda *_: None
    with closing(session), patch("robocsl.mission.sight.work.Appraiser", appraiser):
        head_start, errors = (
            (tell_everything(session), [0]) if is_told else (0, watch_pose(session))
        )
        try:
            records.extend(
                session.run(None, RunOptions(supervise="none", minutes=minutes or _MINUTES))
            )
        except HardwareError as error:
            fault = str(error)
        house, score = session.emulator.world, session.truths()["world"]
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
            "peak_megabytes": float(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10),
            "not_binned": causes(session, records),
            "mistaken": [(r.kind, r.decision, r.bin) for r in records if r.is_wrong],
            "fault": fault,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--state", type=Path, required=True)
    parser.add_argument("--runs", type=int, nargs="+", default=range(12), help="their numbers")
    parser.add_argument("--robots", nargs="+", default=["first", "later", "told"])
    parser.add_argument("--minutes", type=float, help="for the robots `planned` and `nearest`")
    parser.add_argument("--noise", type=float, default=1.0)
    parser.add_argument("--no-wall-tags", action="store_true")
    parser.add_argument("--design", nargs="+", metavar="PLAN", help="use the design set on these")
    parser.add_argument("--plans", nargs="+", default=worlds.HELD_OUT_PLANS)
    options, totals = parser.parse_args(), {}
    rows, plans = worlds.scans(not options.design), options.design or options.plans
    goes_in = worlds.destinations(rows)
    for run in options.runs:
        plan, seed = plans[run % len(plans)], 300 + run
        chosen = [rows[i] for i in np.random.default_rng(seed).permutation(len(rows))[:_OBJECTS]]
        keys = {"map": plan, "walkers": int(run % 3 == 0), "wall_tags": not options.no_wall_tags}
        with tempfile.TemporaryDirectory() as folder:
            state = Path(folder, "state")
            for robot in options.robots:
                if robot != "later":
                    shutil.rmtree(state, ignore_errors=True)
                    maps = shutil.ignore_patterns(kept.MAP, kept.SURVEY)
                    shutil.copytree(options.state, state, ignore=maps)
                is_told = robot == "told"  # and so nobody gets in its way
                world = worlds.write_world(
                    Path(folder, "world.yaml"),
                    chosen,
                    worlds.FLOORS[run // len(plans) % len(worlds.FLOORS)],
                    goes_in,
                    **keys | ({"walkers": 0} if is_told else {}),
                )
                limit = options.minutes, robot == "nearest"
                result = tidy(
                    world, None if is_told else state, seed, options.noise, is_told, *limit
                )
                print(run, plan, robot, json.dumps(result), flush=True)
                numbers = {key: value for key, value in result.items() if isinstance(value, int)}
                totals.setdefault(robot, Counter()).update(numbers)
    for robot, total in totals.items():
        print(robot, "in all:", dict(total))


if __name__ == "__main__":
    main()
