"""How often a new member of a taught category is mistaken, from the views that `sorting` kept.

Each object in turn is new: the learner is taught every other object's meetings, by category.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from robocsl.decide.case import Case
from robocsl.decide.learners.registry import make_learner
from robocsl.mission.supervision.training import trained, with_labels
from robocsl.storage.history import History
from tools.household import worlds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("state", type=Path, help="the folder that `sorting --state` filled")
    history, outcomes = History(parser.parse_args().state), Counter()
    category = {row["name"]: row["category"] for row in worlds.scans(held_out=True)}
    met = [replace(r, taught=category[r.kind]) for r in history.records if r.kind and r.consulted]
    for name in category:
        others = [record for record in met if record.kind != name]
        labels = dict.fromkeys(record.taught for record in others)
        if category[name] not in labels:
            continue
        learner = trained(make_learner("tcsc"), others)
        task = with_labels(replace(history.task, labels=()), labels)
        for record in (record for record in met if record.kind == name):
            case = Case(task, record.readings)
            beliefs, decision = learner.beliefs(case), learner.act(case).label
            outcomes["meetings"] += 1
            outcomes["asked"] += decision is None
            outcomes["wrong"] += decision not in (None, category[name])
            outcomes["likeliest is wrong"] += max(beliefs, key=beliefs.get) != category[name]
    print(dict(outcomes))


if __name__ == "__main__":
    main()
