"""Fits the weights in `robocsl/skills/camera/grip_lines.py`, by trying grasps in MuJoCo.

Each object is looked at as the robot would, and put back as it lay for each try. The tries are the
best grasps under the present weights, disturbed at random so that they differ.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from robocsl.config.robot import load_robot
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.sight_session import SightSession
from robocsl.skills.camera import grasps, grip_lines
from robocsl.skills.camera.look import calibrate_on_floor, open_jaw
from robocsl.skills.camera.viewpoints import STANDOFF
from tools.household.worlds import FLOORS, scans, write_world

_DISTURBANCE, _SURE = 0.6, 3.5  # Of each weight; and log odds above which one try is enough.


def tries(world, meetings, each, seed):
    """Yield the features of each grasp, and whether it held."""
    rng = np.random.default_rng(seed)
    with closing(
        SightSession(load_robot("lekiwi-stock"), "oracle", world=world, seed=seed)
    ) as session:
        robot, skills, emulator = session.robot, session.skills, session.emulator
        home = emulator.world
        home.layout.has_room = lambda *_: True  # the object is set down where the base would park
        skills.driver.raise_arm()
        calibrate_on_floor(robot)
        for _ in range(meetings):
            emulator.catch_up().set_down(Pose(*rng.normal([STANDOFF, 0], 0.012)))
            skills.look.forget()
            hull, last = skills.look.shape(), []
            lines = list(grip_lines.grip_lines(robot.spec, hull)) if hull else []
            for number in range(each if lines else 0):
                weights = {
                    n: w + rng.normal(0, _DISTURBANCE) * (number > 0)
                    for n, w in grip_lines.WEIGHTS.items()
                }
                with (
                    patch.dict(grip_lines.WEIGHTS, weights),
                    patch.object(grasps, "grip_lines", return_value=lines),
                ):
                    grasp = next(
                        grasps.ranked_grasps(robot.spec, hull, last, robot.limiter.check_move), None
                    )
                if grasp is None:
                    break
                last, is_held = [grasp], skills.pick.run(grasp) == "held"
                yield grip_lines.features(grasp.line, grasp.tilt), is_held
                emulator.catch_up().stage.remove_object(0)
                open_jaw(robot)
                skills.driver.raise_arm()
                home.mechanics.restage()
                if is_held and number and grip_lines.log_odds(grasp.line, grasp.tilt) > _SURE:
                    break


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meetings", type=int, default=40, help="on each of two floors")
    parser.add_argument("--tries", type=int, default=9, help="at each meeting")
    options, found = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for seed, floor in enumerate(FLOORS[:2]):
            rows = scans(held_out=False)
            world = write_world(Path(folder, "world.yaml"), rows, floor, {}, one_at_a_time=True)
            found += tries(world, options.meetings, options.tries, seed)
    names, is_held = list(grip_lines.WEIGHTS), [held for _, held in found]
    model = LogisticRegression(max_iter=1000).fit(
        [[f[n] for n in names] for f, _ in found], is_held
    )
    print(f"{sum(is_held)} of {len(found)} tries held. The weights:")
    for name, weight in zip(names, model.coef_[0], strict=True):
        print(f'    "{name}": {weight + model.intercept_[0] * (name == "constant"):.2f},')


if __name__ == "__main__":
    main()
