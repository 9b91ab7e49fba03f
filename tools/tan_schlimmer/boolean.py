"""Figures 2 to 7: (A and B) or (C and D)"""

from itertools import pairwise, product

import numpy as np

from tools.common import print_table
from tools.tan_schlimmer import concept
from tools.tan_schlimmer.concept import CONDITIONS, HALF_DIFFERENCE, Setting, optimum
from tools.tan_schlimmer.figures import draw, draw_optimum, panels
from tools.tan_schlimmer.trials import COST_SENSITIVE, NAMES, mean, with_progress

SEEDS = range(5)
IRRELEVANT = (0, 2, 4, 8)
BASE = Setting(3, 4)
BY_CONDITION = [Setting(condition, 4) for condition in CONDITIONS]
BY_IRRELEVANT = [Setting(3, count) for count in IRRELEVANT]
BY_READING = [Setting(3, 0), BASE, Setting(1, 4)]
ORDERS = {False: "Shuffled", True: "Relevant first"}
MARGIN = 0.2
"""`Near` and `equal` mean within this share; `considerably` and `sharply` mean beyond it."""

METRICS = {
    "errors": lambda run: run.errors,
    "examples": lambda run: len(run.learning),
    "cost": lambda run: run.cost,
    "settled cost": lambda run: mean(run.settled, "cost"),
    "features": lambda run: mean(run.learning, "measurements"),
    "settled features": lambda run: mean(run.settled, "measurements"),
}


def runs(learner, setting):
    if learner == "ibl":  # it sums over every feature, so their order cannot matter
        setting = setting._replace(relevant_first=False)
    return [concept.run(learner, setting, seed) for seed in SEEDS]


def ordered(settings, relevant_first):
    return [setting._replace(relevant_first=relevant_first) for setting in settings]


def ratios(metric, learner, settings):
    """The mean cost in each setting, as a multiple of the optimal cost."""
    return [
        np.mean(samples(metric, learner, s)) / optimum(CONDITIONS[s.condition]) for s in settings
    ]


def samples(metric, learner, setting):
    return [METRICS[metric](run) for run in runs(learner, setting)]


def main() -> None:
    settings = list(dict.fromkeys(BY_CONDITION + BY_IRRELEVANT))
    settings += ordered(settings, relevant_first=True)
    for learner, setting in with_progress("Learning", product(NAMES, settings)):
        runs(learner, setting)
    print("Each cell: errors, mean cost before convergence, and cost once settled.\n")
    header = ["Order", "Condition", "Irrelevant", "Optimal cost", *NAMES.values()]
    print_table(header, map(_row, settings))
    print_table(
        ["Figure", "Claim", *ORDERS.values()],
        [
            [*both[0][:2], *(f"{'Yes' if held else '**No**'}: {seen}" for *_, held, seen in both)]
            for both in zip(*map(claims, ORDERS), strict=True)
        ],
    )
    print("CS-IBL's cost over the optimum, before convergence and once settled.\n")
    header = [f"Condition {s.condition}, {s.irrelevant} irrelevant" for s in BY_READING]
    print_table(["Order", "A lacking feature adds", *header], _readings())
    with panels("boolean", 3, 2) as axes:
        _draw_progress(*axes[:2])
        _draw_sweep(axes[2:4], 4, BY_CONDITION, list(CONDITIONS), "Cost condition")
        _draw_sweep(axes[4:], 6, BY_IRRELEVANT, IRRELEVANT, "Irrelevant features")


def _row(setting) -> list:
    condition, irrelevant, relevant_first = setting
    optimal = f"{optimum(CONDITIONS[condition]):.1f}"
    cells = (_cell(name, setting) for name in NAMES)
    return [ORDERS[relevant_first], condition, irrelevant, optimal, *cells]


def _cell(learner, setting) -> str:
    errors, cost, settled = (
        np.mean(samples(metric, learner, setting)) for metric in ("errors", "cost", "settled cost")
    )
    wrong = [mean(run.settled, "wrong") for run in runs(learner, setting) if not run.converged]
    note = f" ({len(wrong)} cut off, {np.mean(wrong):.0%} wrong)" if wrong else ""
    return f"{errors:.0f}, {cost:.1f}, {settled:.1f}{note}"


def _readings():
    for first, (name, adds) in product(ORDERS, {"cs-ibl": 1, HALF_DIFFERENCE: 0.5}.items()):
        costs = (ratios(m, name, ordered(BY_READING, first)) for m in ("cost", "settled cost"))
        yield [ORDERS[first], adds, *(f"{a:.2f}, {b:.2f}" for a, b in zip(*costs, strict=True))]


def claims(relevant_first):
    """Each claim of the paper's prose, whether it holds here, and the figures that decide it."""
    base, by_condition, by_irrelevant = (
        ordered(settings, relevant_first) for settings in ([BASE], BY_CONDITION, BY_IRRELEVANT)
    )

    def means(metric, settings):
        return {n: np.mean([samples(metric, n, s) for s in settings]) for n in NAMES}

    def shown(values, digits=0):
        return ", ".join(f"{value:.{digits}f}" for value in values.values())

    def ranked(figure, claim, values, *groups):
        pairs = pairwise(groups)
        held = all(values[a] < values[b] for low, high in pairs for a in low for b in high)
        return figure, claim, held, shown(values)

    def well_below(figure, claim, values):
        held = all(values[name] < (1 - MARGIN) * values["id3"] for name in COST_SENSITIVE)
        return figure, claim, held, shown(values, 1)

    def near(figure, claim, shares, wanted=True):
        held = all(abs(share - 1) <= MARGIN for share in shares) == wanted
        return figure, claim, held, ", ".join(f"{share:.2f}" for share in shares) + " times"

    errors, others = means("errors", base), ["id3", *COST_SENSITIVE]
    yield ranked(2, "ID3 errs least", errors, ["id3"], ["ibl", *COST_SENSITIVE])
    yield ranked(2, "IBL is second", errors, ["id3"], ["ibl"], COST_SENSITIVE)
    yield ranked(2, "IBL converges last (examples)", means("examples", base), others, ["ibl"])
    claim = "The cost-sensitive learners measure considerably fewer features"
    yield well_below(3, claim, means("features", base))
    settled, fewest = means("settled features", base), optimum((1, 1, 1, 1))
    yield near(3, "CS-ID3 settles near the fewest features", [settled["cs-id3"] / fewest])
    yield near(3, "CS-IBL does not", [settled["cs-ibl"] / fewest], wanted=False)
    for name in COST_SENSITIVE:
        claim = f"{NAMES[name]} is close to the optimal cost before convergence"
        yield near(4, claim, ratios("cost", name, by_condition))
        claim = f"{NAMES[name]} settles close to the optimal cost"
        yield near(4, claim, ratios("settled cost", name, by_condition))
    yield well_below(4, "Both cost considerably less than brute force", means("cost", by_condition))
    claim = "Errors rank ID3, IBL, the cost-sensitive learners"
    yield ranked(5, claim, means("errors", by_condition), ["id3"], ["ibl"], COST_SENSITIVE)
    for name in COST_SENSITIVE:
        yield near(6, f"{NAMES[name]}'s cost is near optimal", ratios("cost", name, by_irrelevant))
    share = np.mean(ratios("cost", "cs-id3", by_irrelevant))
    yield 6, "CS-ID3 is slightly below it", 1 - MARGIN <= share < 1, f"{share:.2f} times"
    errors = means("errors", by_irrelevant)
    claim = "Errors rank ID3, CS-ID3, the instance-based learners"
    yield ranked(7, claim, errors, ["id3"], ["cs-id3"], ["ibl", "cs-ibl"])
    steps = [means("errors", [setting]) for setting in by_irrelevant]
    rises = {n: [step[n] for step in steps] for n in ("ibl", "cs-ibl")}
    held = all(np.all(np.diff(r) > MARGIN * np.array(r[:-1])) for r in rises.values())
    seen = "; ".join(f"{NAMES[n]} {r[0]:.0f} to {r[-1]:.0f}" for n, r in rises.items())
    yield 7, "Instance-based errors rise sharply", held, seen
    yield near(7, "CS-IBL errs as often as IBL", [errors["cs-ibl"] / errors["ibl"]])


def _draw_progress(errors, features) -> None:
    """Figures 2 and 3. A run that has converged is padded with its last rounds."""
    size = len(concept.COMBINATIONS)
    length = max(len(run.learning) for name in NAMES for run in runs(name, BASE))
    x = np.arange(size, length + 1, size)
    for name in NAMES:
        trials = [(run.learning + run.settled * length)[:length] for run in runs(name, BASE)]
        wrong = np.cumsum([[False, *(trial.wrong for trial in run[1:])] for run in trials], axis=1)
        counts = np.reshape(
            [[t.measurements for t in run] for run in trials], (len(trials), -1, size)
        )
        draw(errors, name, x, wrong[:, x - 1].T, every=10)
        draw(features, name, x, counts.mean(axis=2).T, every=10)
    draw_optimum(features, x, [optimum((1, 1, 1, 1))] * len(x))
    errors.set(title="Figure 2", xlabel="Examples", ylabel="Total errors")
    features.set(title="Figure 3", xlabel="Examples", ylabel="Features measured an example")


def _draw_sweep(axes, number, settings, x, xlabel) -> None:
    labels = {"cost": "Mean cost before convergence", "errors": "Errors before convergence"}
    for offset, (panel, metric) in enumerate(zip(axes, labels, strict=True)):
        for name in NAMES:
            draw(panel, name, x, [samples(metric, name, setting) for setting in settings])
        first = ordered(settings, relevant_first=True)
        draw(panel, "cs-ibl-relevant-first", x, [samples(metric, "cs-ibl", s) for s in first])
        panel.set(title=f"Figure {number + offset}", xlabel=xlabel, ylabel=labels[metric], xticks=x)
    draw_optimum(axes[0], x, [optimum(CONDITIONS[s.condition]) for s in settings])
