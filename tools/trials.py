"""What a robot that learns by trial is taught, and how well it then decides.

python -m tools.trials [--objects 60] [--seeds 2] [--noise 1]
"""

import argparse
from statistics import fmean

from robocsl.assembly import simulated_robot
from robocsl.control.controller import Controller
from robocsl.control.trial import Trial
from robocsl.files.records import Record
from robocsl.files.robot import load_robot
from robocsl.files.scene import IGNORE, load_scene
from robocsl.learn.registry import make_learner
from tools.common import print_table

LEARNERS = ("tcsc", "cs-id3")
ROBOT = load_robot()
SCENE = load_scene(ROBOT)


def run(learner: str, objects: int, noise: float, seed: int) -> list[Record]:
    robot, world = simulated_robot(ROBOT, SCENE, noise, seed)
    controller = Controller(robot, make_learner(learner), world, Trial(truth=world))
    return [controller.handle_next() for _ in range(objects)]


def figures(runs: list[list[Record]]) -> dict[str, str]:
    every = [record for records in runs for record in records]
    late = [record for records in runs for record in records[len(records) // 2 :]]

    def share(records, counts) -> str:
        return f"{sum(map(counts, records))} of {len(records)}"

    def named(record: Record) -> str | None:
        return SCENE.objects[record.kind].label if record.kind else None

    return {
        "Taught the scene's label": share(every, lambda r: bool(r.taught) and r.taught == named(r)),
        "Taught another grasp that held": share(
            every, lambda r: r.taught not in (None, IGNORE, named(r))
        ),
        "Taught `ignore` wrongly": share(every, lambda r: r.taught == IGNORE != r.label),
        "Taken for disturbed, or for gone": share(every, lambda r: r.disturbed or bool(r.skipped)),
        "Second half: wrong or asked": share(late, lambda r: r.is_wrong or r.asked),
        "Of those, lifted what the scene ignores": share(
            [r for r in late if r.is_wrong or r.asked], lambda r: bool(r.held) and r.label == IGNORE
        ),
        "Second half: tries an object": f"{fmean(len(r.tries) for r in late):.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=60)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--noise", type=float, default=1.0)
    options = parser.parse_args()
    columns = [
        figures([run(name, options.objects, options.noise, seed) for seed in range(options.seeds)])
        for name in LEARNERS
    ]
    print_table(["", *LEARNERS], [[key, *(c[key] for c in columns)] for key in columns[0]])


if __name__ == "__main__":
    main()
