"""Teaches the stock LeKiwi scanned objects one at a time, and then has it sort them alone."""

import argparse
import resource
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean

import numpy as np

from robocsl.config.robot import load_robot
from robocsl.perception.camera.features import load_encoder
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.sight_session import SightSession
from tools.household import worlds


def run(world, state, objects, supervise, options):
    """Return the records, the truth's score, and how often it said `held` with an empty hand."""
    spec, false_holds = load_robot("lekiwi-stock"), []
    session = SightSession(
        spec, "tcsc", state=state, world=world, seed=options.seed, noise=options.noise
    )
    pick = session.skills.pick.run

    def checked_pick(grasp):
        outcome = pick(grasp)
        false_holds.append(outcome == "held" and session.emulator.catch_up().stage.held() is None)
        return outcome

    session.skills.pick.run, records = checked_pick, []
    with closing(session):
        for record in session.run(objects, RunOptions(supervise=supervise)):
            records.append(record)
            outcomes = " ".join(outcome for _, outcome in record.tries)
            print(
                record.number,
                record.kind,
                record.decision,
                record.bin,
                outcomes,
                record.question or record.skipped or "",
                flush=True,
            )
        print("it touched:", [hit.what for hit in session.emulator.world.hits])
        return records, session.truths()["world"], sum(false_holds)


def share(count, total):
    return f"{count} of {total} ({count / max(total, 1):.0%})"


def report_picking(records, goes_in, false_holds):
    """An object for which no grasp was found counts as a failure."""
    due = [r for r in records if goes_in.get(r.taught or r.decision, "leave") != "leave"]
    firsts = Counter(
        next((n for n, (_, o) in enumerate(r.tries, 1) if o == "held"), 0) for r in due
    )
    print("held at the first try, and all the way to the bin:", share(firsts[1], len(due)))
    print("within three:", share(firsts[1] + firsts[2] + firsts[3], len(due)))
    seconds = fmean(r.sensing_seconds + r.grasp_seconds for r in due if r.tries)
    print(f"seconds to drive up, look and pick: {seconds:.1f}; false holds: {false_holds}")


def report_recognition(records, goes_in):
    taught, strangers = (
        [r for r in records if (r.kind in goes_in) == known] for known in (True, False)
    )
    print("taught objects asked about:", share(sum(r.asked for r in taught), len(taught)))
    print("taught objects mistaken:", share(sum(r.is_wrong for r in taught), len(taught)))
    print("strangers asked about:", share(sum(r.asked for r in strangers), len(strangers)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--design", action="store_true", help="use the design's objects and floor")
    parser.add_argument("--rounds", type=int, default=2, help="alone, after three with a teacher")
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--noise", type=float, default=1.0)
    parser.add_argument("--state", type=Path, help="keep the lessons here, for `tidying`")
    options = parser.parse_args()
    rows = worlds.scans(held_out=not options.design)
    floor, goes_in = "wood" if options.design else "concrete", worlds.destinations(rows)
    with tempfile.TemporaryDirectory() as folder:
        world = worlds.write_world(
            Path(folder, "world.yaml"), rows, floor, goes_in, one_at_a_time=True
        )
        state = options.state or Path(folder, "state")
        lessons, while_taught, false_holds = run(world, state, 3 * len(rows), "all", options)
        alone, score, more = run(world, state, options.rounds * len(rows), "none", options)
    report_picking(lessons + alone, goes_in, false_holds + more)
    report_recognition(alone, goes_in)
    print("while taught:", while_taught, "\nalone:", score)
    crop, began = (
        np.random.default_rng(0).integers(0, 255, (160, 160, 3), np.uint8),
        time.process_time(),
    )
    for _ in range(20):
        load_encoder().embed(crop)
    print(f"processor time for a crop: {(time.process_time() - began) * 50:.0f} ms")
    print(
        f"memory, with the simulator: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
    )


if __name__ == "__main__":
    main()
