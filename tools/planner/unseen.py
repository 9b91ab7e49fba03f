"""What policies cost on rows that they have not seen. All methods share the splits."""

from dataclasses import replace

import numpy as np
from rich.console import Console
from rich.progress import track
from scipy.stats import gmean

from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.planner import make_plan
from tools.common import print_table, with_interval
from tools.planner.baselines import NaiveBayes, Streed, mean_cost
from tools.problems import public_problem, split

FIRST_SEED = 1000
"""The method was developed on the splits from 0 up."""


def _compare(problems, splits):
    rows, means = [], []
    for name, problem in problems.items():
        costs, seconds = [], []
        for seed in track(range(splits), name, console=Console(stderr=True), transient=True):
            train, test = split(problem, FIRST_SEED + seed)
            counted = replace(train, settings=replace(train.settings, model="counts"))
            plan = make_plan(train, SearchLimits())
            deciders = (
                plan.policy,
                make_plan(counted, SearchLimits(effort=3e7)).policy,
                Streed(train, max_depth=5, hyper_tune=True).fit(),
                NaiveBayes(train),
            )
            costs.append([mean_cost(decider, train.task, test) for decider in deciders])
            seconds.append(plan.solve_seconds)
        means.append(np.mean(costs, axis=0))
        rows.append(
            (name, *(with_interval(c, 1) for c in np.transpose(costs)), f"{max(seconds):.1f}")
        )
    rows.append(("geometric mean", *(f"{mean:.1f}" for mean in gmean(means)), ""))
    print_table(["table", "auto", "counts", "STreeD", "naive Bayes", "auto's longest s"], rows)


def binned_tables():
    names = ("pima", "heart", "breast")
    _compare({name: public_problem(f"{name}_prices", f"{name}_3bin") for name in names}, splits=20)


def raw_tables():
    names = ("hepatitis", "thyroid", "bupa")
    _compare({name: public_problem(f"{name}_prices") for name in names}, splits=10)
