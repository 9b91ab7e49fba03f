"""python -m tools.tan_schlimmer [EXPERIMENT ...]"""

import argparse
from importlib import import_module

from robocsl.errors import describe_unknown

EXPERIMENTS = ("table2", "boolean", "noise", "changing_costs", "speed")


def main() -> None:
    parser = argparse.ArgumentParser(description="The experiments of Tan and Schlimmer (1990).")
    parser.add_argument("names", nargs="*", help=f"by default, all of: {', '.join(EXPERIMENTS)}")
    names = parser.parse_args().names or EXPERIMENTS
    for name in names:
        if name not in EXPERIMENTS:
            parser.error(describe_unknown("experiment", name, EXPERIMENTS))
    for name in names:
        experiment = import_module(f"{__package__}.{name}")
        print(f"## {experiment.__doc__.splitlines()[0]}\n", flush=True)
        experiment.main()


if __name__ == "__main__":
    main()
