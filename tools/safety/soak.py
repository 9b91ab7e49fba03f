"""Injects each link fault at every command of an episode, then random faults over many objects."""

import argparse
import logging
import sys
from collections import Counter

from tests.monitored import VIOLATIONS
from tests.soak import at_every_command, under_random_faults
from tools.common import print_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hero2000", type=int, default=9000, help="objects under random faults")
    parser.add_argument("--lekiwi", type=int, default=1000, help="the same")
    parser.add_argument(
        "--stride", type=int, default=1, help="strike at every Nth command; 0: none"
    )
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    columns = ("went on", "stopped", "out of reach", "stuck unnoticed", "astray", *VIOLATIONS)
    total = Counter()
    for name in ("lekiwi", "hero2000"):
        tallies = at_every_command(name, stride=arguments.stride) if arguments.stride else {}
        if objects := getattr(arguments, name):
            tallies["random"] = under_random_faults(name, objects)
        rows = [(fault, *(tally[key] for key in columns)) for fault, tally in tallies.items()]
        print_table((name, *columns), rows)
        total += sum(tallies.values(), Counter())
    sys.exit(any(total[key] for key in ("astray", *VIOLATIONS)))


if __name__ == "__main__":
    main()
