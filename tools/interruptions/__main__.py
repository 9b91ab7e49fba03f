"""Interrupts jobs at random commands, restarts them, and holds their word against the truth.

python -m tools.interruptions [--robots lekiwi hero2000 lekiwi-stock] [--interruptions 100]
"""

import argparse
import logging
import tempfile
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from tools.common import print_table
from tools.interruptions.jobs import HomeJob, RoomJob
from tools.interruptions.trial import KINDS, Trial

ROBOTS = {
    "lekiwi": (partial(RoomJob, "lekiwi"), 4_000),
    "hero2000": (partial(RoomJob, "hero2000"), 900),
    "lekiwi-stock": (HomeJob, 8_000),
}
"""Each robot's job, and about a third of the commands that it takes."""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--robots", nargs="+", choices=ROBOTS, default=list(ROBOTS))
    parser.add_argument("--interruptions", type=int, default=100, help="of each robot")
    parser.add_argument("--first-seed", type=int, default=2800, help="below 100 are for design")
    parser.add_argument("--keep", type=Path, help="keep the state folders here, and reuse lessons")
    options, totals = parser.parse_args(), {}
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        for robot in options.robots:
            (new_job, spacing), total = ROBOTS[robot], totals.setdefault(robot, Counter())
            for seed in count(options.first_seed):
                if total["interruptions"] >= options.interruptions:
                    break
                with closing(new_job(options.keep or Path(folder), seed)) as job:
                    trial = Trial(job, rng := np.random.default_rng([27, seed]), spacing)
                    total.update(trial.run(rng.permutation(KINDS).tolist()))
                print(robot, seed, dict(+trial.tally), *trial.stops, sep="  ", flush=True)
    keys = sorted({key for total in totals.values() for key in total})
    print_table(["", *totals], [[key, *(t[key] for t in totals.values())] for key in keys])


if __name__ == "__main__":
    main()
