"""Measures the time from a signal to the stop command on the wire, while the base is driving."""

import argparse
import os
import random
import signal
import time
from statistics import median

from tests.served import served
from tools.common import print_table


def measure(name, number, rng):
    """Return the latency of one stop, in milliseconds."""
    with served(name) as robot, robot.run() as child:
        robot.catch_driving()
        time.sleep(rng.uniform(0, 0.1))
        sent = time.monotonic()
        os.kill(child.pid, number)
        return 1000 * robot.seconds_to_stop(sent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    trials, rng, rows = parser.parse_args().trials, random.Random(0), []
    for name in ("hero2000", "lekiwi"):
        for number in (signal.SIGINT, signal.SIGKILL):
            times = [measure(name, number, rng) for _ in range(trials)]
            rows.append((name, number.name, f"{median(times):.1f}", f"{max(times):.1f}"))
    print_table(("Robot", "Signal", "Median (ms)", "Worst (ms)"), rows)


if __name__ == "__main__":
    main()
