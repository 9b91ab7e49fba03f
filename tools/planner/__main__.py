"""Runs the named benchmarks of the planner, or all of them."""

import argparse

from tools.planner import ablation, acquisition, background, speed, unseen

BENCHMARKS = {
    "five": acquisition.five_tables,  # first, since a process reports only its peak memory so far
    "others": acquisition.unseen_tables,
    "classes": acquisition.many_classes,
    "lookahead": acquisition.lookahead,
    "ablation": ablation.switched_off,
    "exhaustive": speed.against_exhaustive_search,
    "streed": speed.against_streed,
    "limit": speed.time_limit,
    "step": speed.one_step,
    "unseen": unseen.binned_tables,
    "raw": unseen.raw_tables,
    "background": background.slow_laboratory_tests,
}

parser = argparse.ArgumentParser(description="Measure the planner against its targets.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(BENCHMARKS)}")
for name in parser.parse_args().names or BENCHMARKS:
    if name not in BENCHMARKS:
        parser.error(f"no benchmark is called {name}")
    print(f"## {name}\n", flush=True)
    BENCHMARKS[name]()
