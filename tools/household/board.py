"""Calibrates flawed stock robots against the board, and compares them with the truth."""

import argparse
import logging
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from robocsl.config.robot import load_robot
from robocsl.config.units import DEGREE
from robocsl.mission.sight.bearings import take_bearings
from robocsl.perception.camera.calibration.knocks import KNOCKED
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.sight_session import SightSession
from tests.boards import NAME, calibrated, errors, flawed, perfect, reach_error
from tools.common import print_table
from tools.household import worlds


def session_of(believed, world, seed):
    """A session in which the flawed robot of that seed is driven by this description."""
    home = flawed(world, seed)
    home.connect = partial(home.connect, believed)
    with patch("robocsl.sim.home.emulator.HomeEmulator", lambda *_: home):
        return closing(SightSession(believed, "oracle", world=world, seed=seed))


def picks(believed, world, seed, objects):
    with session_of(believed, world, seed) as session:
        records = list(session.run(objects, RunOptions(supervise="none")))
        return Counter(
            objects=len(records),
            first=sum(bool(r.tries) and r.tries[0][1] == "held" for r in records),
            binned=session.truths()["world"]["binned"],
            alarms=sum(event.reason == KNOCKED for event in session.journal.events),
        )


def is_noticed(believed, world, seed, camera, turn):
    """Whether the robot warns at its next start, after a camera is turned by this vector."""
    with session_of(believed, world, seed) as session:
        body = session.emulator.world.stage.model.body(f"{camera}-camera")
        knocked = Rotation.from_quat(body.quat, scalar_first=True) * Rotation.from_rotvec(turn)
        body.quat = knocked.as_quat(scalar_first=True)
        session.perform(partial(take_bearings, session.skills))
        return any(event.reason == KNOCKED for event in session.journal.events)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", type=int, default=6)
    parser.add_argument("--objects", type=int, default=10, help="for each robot and description")
    parser.add_argument("--knocks", type=float, nargs="*", default=[4], metavar="DEGREES")
    parser.add_argument("--seed", type=int, default=101)
    given, rows = parser.parse_args(), worlds.scans(held_out=True)
    logging.lastResort = None
    found, picked, noticed = defaultdict(list), defaultdict(Counter), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        path, goes_in = Path(folder, "world.yaml"), {row["name"]: "toys" for row in rows}
        world = worlds.write_world(path, rows, "concrete", goes_in, one_at_a_time=True)
        for seed in range(given.seed, given.seed + given.robots):
            with closing(flawed(world, seed)) as home:
                believed, truth = calibrated(home)[0], perfect(home)
                figures = {
                    "robot's time, s": home.clock.now(),
                    "contacts": len(home.world.hits),
                }
            before = {"fingertips' miss before, mm": reach_error(load_robot(NAME), truth)}
            for key, value in (figures | before | errors(believed, truth)).items():
                found[key].append(value)
            for name, spec in (
                {"board": believed, "perfect": truth}.items() if given.objects else ()
            ):
                picked[name] += picks(spec, world, seed, given.objects)
            for degrees in given.knocks:
                for camera in believed.cameras:
                    turn = np.eye(3)[seed % 3] * degrees * DEGREE  # each axis in its turn
                    noticed[degrees, camera].append(is_noticed(believed, world, seed, camera, turn))
            print(seed, dict(picked), dict(noticed), flush=True)
    cells = [[key, f"{np.median(each):.2f}", f"{max(each):.2f}"] for key, each in found.items()]
    print_table(["After calibrating", "Median", "Worst"], cells)
    keys = "objects", "first", "binned", "alarms"
    cells = [[name, *(counts[key] for key in keys)] for name, counts in picked.items()]
    print_table(
        ["Calibration", "Objects", "Held at the first try", "Binned", "False alarms"], cells
    )
    cells = [[*knock, f"{sum(each)} of {len(each)}"] for knock, each in noticed.items()]
    print_table(["Knock, deg", "Camera", "Noticed"], cells)


if __name__ == "__main__":
    main()
