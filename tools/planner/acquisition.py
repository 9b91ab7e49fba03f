"""Policies that plan at each step, beside their rivals, on tables too large for a graph."""

import resource
import time
from dataclasses import replace

import numpy as np
from scipy.stats import gmean

from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.durations import fixed
from robocsl.decide.planning.aostar.anytime import SearchLimits
from robocsl.decide.planning.evaluation import evaluate, standard_error
from robocsl.decide.planning.online.policy import OnlinePolicy
from robocsl.decide.planning.online.training import train
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import Problem, Table
from robocsl.decide.task import Measurement, Task
from robocsl.tables.cases import read_cases
from robocsl.tables.problem import load_problem
from tools.common import print_table, shared_folder
from tools.planner.rivals import cart, cegb

FIVE_TABLES = ("vehicle", "digits", "gas", "spambase", "credit")


class _Timed:
    """Records the processor time of each step."""

    def __init__(self, policy):
        self._policy, self.task, self.seconds = policy, policy.task, []

    def act(self, case):
        began = time.process_time()
        action = self._policy.act(case)
        self.seconds.append(time.process_time() - began)
        return action


def acquisition_problem(name):
    folder = shared_folder() / "data/acquisition" / name
    problem = load_problem(folder / "problem.yaml")
    return problem, read_cases(folder / "test.csv", problem.task, problem.layout)


def _with_error(costs):
    return f"{costs.mean():.1f} ± {standard_error(costs):.1f}"


def five_tables():
    rows, ratios = [], []
    for name in FIVE_TABLES:
        (problem, test), began = acquisition_problem(name), time.process_time()
        plan = make_plan(problem, SearchLimits())
        seconds, timed = time.process_time() - began, _Timed(plan.policy)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        costs = evaluate(timed, test).total, cart(problem, test), cegb(problem, test)
        ratios.append([each.mean() / costs[2].mean() for each in costs])
        steps = f"{1e3 * np.mean(timed.seconds):.1f}, {1e3 * np.quantile(timed.seconds, 0.99):.0f}"
        speed = f"{seconds:.0f}", steps, f"{peak:.0f}"
        rows.append(
            (name, *map(_with_error, costs), _with_error(plan.held_out.costs.total), *speed)
        )
        print(*rows[-1], flush=True)
    rows.append(("over CEGB", *(f"{ratio:.2f}" for ratio in gmean(ratios)), *[""] * 4))
    header = "table", "auto", "CART", "CEGB", "auto's estimate", "fit s", "step ms: mean, 99%"
    print_table([*header, "peak MB"], rows)


def _split(values, labels, measurements, error, **options):
    """A problem on the first two thirds of the rows, and the rest as a table."""
    columns = dict(zip((m.name for m in measurements), values.T, strict=True))
    table, cut = Table(columns, labels.astype(str).astype(object)), 2 * len(labels) // 3
    task = Task(tuple(measurements), tuple(sorted(set(table.labels))), ErrorCost(error), **options)
    return Problem(task, table.take(np.arange(cut))), table.take(np.arange(cut, len(labels)))


def _unseen_tables():
    """Each table's values and labels. They come with scikit-learn and River."""
    from river.datasets import ImageSegments, Phishing
    from sklearn.datasets import load_breast_cancer, load_wine

    yield "wine", *load_wine(return_X_y=True)
    yield "wdbc", *load_breast_cancer(return_X_y=True)
    for name, rows in (("segments", ImageSegments()), ("phishing", Phishing())):
        features, labels = zip(*rows, strict=True)
        yield name, np.array([list(row.values()) for row in features], float), np.array(labels)


def unseen_tables():
    """Tables that played no part in the design, priced as the five are, on three splits each."""
    rows, ratios = [], []
    for name, values, labels in _unseen_tables():
        costs = []
        for seed in range(3):
            rng = np.random.default_rng(seed)
            prices, order = rng.integers(1, 11, values.shape[1]), rng.permutation(len(labels))
            measurements = [Measurement(f"x{i}", price=float(p)) for i, p in enumerate(prices)]
            problem, test = _split(values[order], labels[order], measurements, 300)
            planned = evaluate(make_plan(problem, SearchLimits()).policy, test).total
            costs.append([planned, cart(problem, test), cegb(problem, test)])
        means = np.hstack(costs).mean(axis=1)
        ratios.append(means / means[2])
        rows.append((name, *values.shape, *(f"{mean:.1f}" for mean in means)))
    rows.append(("over CEGB", "", "", *(f"{ratio:.2f}" for ratio in gmean(ratios))))
    print_table(["table", "rows", "columns", "auto", "CART", "CEGB"], rows)


def many_classes():
    """200 Gaussian classes with independent columns, for which naive Bayes is the right model."""
    from sklearn.naive_bayes import GaussianNB

    rng, rows = np.random.default_rng(1000), []
    for columns, price in ((20, 1.0), (12, 5.0)):
        labels = np.arange(3000) % 200
        values = 1.5 * rng.normal(size=(200, columns))[labels] + rng.normal(size=(3000, columns))
        measurements = [Measurement(f"x{i}", price=price) for i in range(columns)]
        problem, rest = _split(values, labels, measurements, 300)
        test, began = rest.take(np.arange(400)), time.process_time()
        policy = make_plan(problem, SearchLimits()).policy
        seconds, costs = time.process_time() - began, evaluate(policy, test).total
        guesses = GaussianNB().fit(values[:2000], labels[:2000]).predict(values[2000:2400])
        bayes = 300.0 * (guesses != labels[2000:2400]) + price * columns
        rows.append((columns, price, _with_error(costs), _with_error(bayes), f"{seconds:.0f}"))
    print_table(["columns", "price", "auto", "naive Bayes, every column", "fit s"], rows)


def lookahead():
    """Three problems of twelve columns on which greed fails."""
    rng, rows = np.random.default_rng(1000), []
    noise, labels = rng.normal(size=(900, 12)), rng.integers(2, size=900)
    cheap = [Measurement(f"x{i}", price=2) for i in range(12)]
    dear = [replace(m, price=10) for m in cheap]
    slow = [replace(m, price=1, duration=fixed(8)) for m in cheap[:1]]
    quick = [replace(m, price=12, duration=fixed(3)) for m in cheap[1:]]
    locked = [replace(cheap[0], price=80), *(replace(m, requires=("x0",)) for m in cheap[1:])]
    deadline = {"time_cost": TimeCost(deadline=10, penalty=500)}
    problems = {
        "two columns that matter only together": _split(
            1.0 * (noise > 0), (noise[:, 3] > 0) ^ (noise[:, 7] > 0), dear, 300
        ),
        "a deadline": _split(
            noise + labels[:, None] * [1.2, 1.5, 1.5, 1.5, *[0] * 8],
            labels,
            slow + quick,
            300,
            **deadline,
        ),
        "a costly prerequisite": _split(
            noise + labels[:, None] * [0, 1.3, 1.3, 1.3, 1.3, *[0] * 7], labels, locked, 300
        ),
    }
    for name, (problem, test) in problems.items():
        model, _ = train(problem.task, problem.table, SearchLimits())
        costs = (evaluate(OnlinePolicy(problem.task, model, r), test).total for r in (1, np.inf))
        rows.append((name, *map(_with_error, costs)))
    print_table(["problem", "with the search", "greedy"], rows)
