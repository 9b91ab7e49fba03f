"""Which looks are worth taking with cameras: the planner beside its rivals, and grasps by views.

The stock LeKiwi meets each scanned object three times on one floor, as lessons, and then on other
floors. Every view of every meeting is kept, so that all deciders are tested on the same pictures.
A cost is the seconds of looking, plus 1000 for an error and 400 for a question. The drive up to an
object is counted only if that is to be left, since any other needs it anyway.
"""

import argparse
import pickle
import tempfile
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, combinations
from pathlib import Path

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.decide.case import Case
from robocsl.decide.learners.tcsc import Tcsc
from robocsl.decide.loop import Decision, Example, decide
from robocsl.errors import MeasurementError
from robocsl.mission.sight.views import FAR, Views, with_approach
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime.sight_session import SightSession
from robocsl.skills.camera import grasps
from robocsl.skills.camera.look import VIEWS, calibrate_on_floor, open_jaw
from robocsl.skills.camera.viewpoints import STANDOFF
from robocsl.world.objects import Track
from tools.common import print_table, with_interval
from tools.household import worlds
from tools.recognition.rivals import Greedy
from tools.recognition.staged import StagedRule

_LESSON_FLOOR, _TEST_FLOORS = "wood", ("tiles", "concrete", "ornament", "carpet")
_APPROACH_SECONDS, _VIEW_COUNTS = 15.0, (2, 3, 4, 5)


def meetings(world, count, seed, holds):
    """Yield each object's kind and readings. `holds` gains the outcomes of grasps, unless None."""
    rng, spec = np.random.default_rng(seed), load_robot("lekiwi-stock")
    with closing(SightSession(spec, "oracle", world=world, seed=seed)) as session:
        skills, home, task = session.skills, session.emulator.world, session.training.task
        home.layout.has_room = lambda *_: True  # the object is set down where the base would park
        skills.driver.raise_arm()
        calibrate_on_floor(session.robot)
        for _ in range(count):
            skills.driver.raise_arm()
            distance = rng.uniform(0.7, 1.4)
            kind = session.emulator.catch_up().set_down(Pose(distance, 0)).kind
            seen = [each for each in skills.senses.look().detections if each.picture is not None]
            far = max(seen, key=lambda each: each.radius).picture if seen else None
            spot = home.base.then(Pose(*rng.normal([distance - STANDOFF, 0], 0.008)))
            home.stage.things[0].position[:2] -= np.subtract(spot[:2], home.base[:2])
            home.mechanics.restage()
            skills.look.forget()
            views = Views(skills, Track(0, Pose(0, 0), 0.0, 0.0, far, 0.0))
            views.parking, hulls, readings = "parked", {}, []
            for view in (FAR, *VIEWS):
                readings.append(views(task.by_name[view]))
                if holds is not None and skills.look.taken in _VIEW_COUNTS:
                    with suppress(MeasurementError):
                        hulls[skills.look.taken] = skills.look.shape(skills.look.taken)
            for views_taken, hull in hulls.items():
                holds[views_taken].append(is_held(session, hull))
            yield kind, readings, task


def is_held(session, hull):
    """Try the best grasp, and put the object back as it lay. None if there is no grasp."""
    robot, skills = session.robot, session.skills
    ranked = grasps.ranked_grasps(robot.spec, hull, [], robot.limiter.check_move) if hull else ()
    if (grasp := next(iter(ranked), None)) is None:
        return None
    outcome = skills.pick.run(grasp)
    session.emulator.catch_up().stage.remove_object(0)
    open_jaw(robot)
    skills.driver.raise_arm()
    session.emulator.world.mechanics.restage()
    return outcome == "held"


def gather(rows, seed, with_grasps):
    holds = defaultdict(list) if with_grasps else None
    with tempfile.TemporaryDirectory() as folder:

        def world(floor):
            return worlds.write_world(Path(folder, "w.yaml"), rows, floor, {}, one_at_a_time=True)

        lessons = list(meetings(world(_LESSON_FLOOR), 3 * len(rows), seed, None))
        tests = [
            meeting
            for number, floor in enumerate(_TEST_FLOORS, 1)
            for meeting in meetings(world(floor), len(rows), seed + number, holds)
        ]
    return lessons, tests, holds


class FixedViews:
    """Takes these views, and then decides or asks as the learner would with no more to take."""

    def __init__(self, learner, views):
        self._learner, self._views = learner, views

    def act(self, case):
        if left := [view for view in self._views if view not in case.taken | case.failed]:
            return case.task.by_name[left[0]]
        policy = self._learner.policy(case)
        risks = policy.model.belief(case).probabilities @ case.task.open_loss
        return Decision((*case.task.labels, None)[int(risks.argmin())])


def costs(decider, task, tests, goes_in):
    """For each meeting: the cost above the oracle's, whether wrong or asked, and the views."""
    for kind, readings, _ in tests:
        by_view, seconds, place = {each.measurement: each for each in readings}, 0.0, "near"
        case, label = decide(decider, lambda m, by_view=by_view: by_view[m.name], Case(task))
        for view in (task.by_name[reading.measurement] for reading in case.readings):
            seconds += view.duration.expected + task.travel_seconds(place, view)
            place = view.place or place
        if goes_in.get(kind) == "leave" and case.taken - {FAR}:
            seconds += _APPROACH_SECONDS
        is_wrong, is_needless = label not in (kind, None), label is None and kind in goes_in
        loss = task.error_cost.default * is_wrong + task.ask_cost * is_needless
        # A stranger is a question for the oracle too, so a wrong decision replaces that cost.
        loss -= task.ask_cost * (is_wrong and kind not in goes_in)
        yield seconds + loss, is_wrong, is_needless, len(case.readings)


def fold_costs(lessons, tests, goes_in):
    """The results of each decider, and of each fixed set of views."""
    task = replace(with_approach(lessons[0][2], _APPROACH_SECONDS), labels=tuple(goes_in))
    deciders = {"tcsc": Tcsc(), "depth 1": Greedy(), "staged rule": StagedRule([FAR, *VIEWS])}
    for decider in deciders.values():
        for kind, readings, _ in lessons:
            if kind in goes_in:
                decider.learn(Example(tuple(readings), None, kind))
    subsets = chain.from_iterable(combinations((FAR, *VIEWS), size) for size in range(1, 7))
    deciders |= {views: FixedViews(deciders["tcsc"], views) for views in subsets}
    return {name: np.array([*costs(d, task, tests, goes_in)]) for name, d in deciders.items()}


def compare(lessons, tests, rows):
    """Each fifth of the objects plays the strangers in turn, and a meeting's costs are averaged."""
    turns = [worlds.destinations(rows[shift:] + rows[:shift]) for shift in range(5)]
    folds = [fold_costs(lessons, tests, goes_in) for goes_in in turns]
    means = {name: np.mean([fold[name] for fold in folds], axis=0) for name in folds[0]}
    results = {name: each for name, each in means.items() if isinstance(name, str)}
    best = min(means.keys() - results.keys(), key=lambda views: means[views][:, 0].mean())
    results["every view"] = means[FAR, *VIEWS]
    results[f"best fixed views, in hindsight: {', '.join(best)}"] = means[best]
    table = [
        [
            name,
            with_interval(r[:, 0], 1),
            with_interval(r[:, 0] - results["tcsc"][:, 0], 1),
            *(f"{share:.1%}" for share in r[:, 1:3].mean(axis=0)),
            f"{r[:, 3].mean():.1f}",
        ]
        for name, r in results.items()
    ]
    columns = ["over oracle", "over tcsc", "wrong", "needless asks", "views"]
    print_table([f"{len(tests)} meetings", *columns], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--design", action="store_true", help="use the design's objects")
    parser.add_argument("--seed", type=int, default=400)
    parser.add_argument("--grasps", action="store_true", help="also grasp after each view")
    parser.add_argument("--keep", type=Path, help="keep the meetings in this file, and reuse them")
    options = parser.parse_args()
    rows = worlds.scans(held_out=not options.design)
    if options.keep and options.keep.exists():
        lessons, tests, holds = pickle.loads(options.keep.read_bytes())
    else:
        lessons, tests, holds = gather(rows, options.seed, options.grasps)
    if options.keep:
        options.keep.write_bytes(pickle.dumps((lessons, tests, holds)))
    compare(lessons, tests, rows)
    for views, outcomes in (holds or {}).items():
        tried = [each for each in outcomes if each is not None]
        print(f"{views} views: {sum(tried)} of {len(tried)} tries held, at {len(outcomes)} objects")


if __name__ == "__main__":
    main()
