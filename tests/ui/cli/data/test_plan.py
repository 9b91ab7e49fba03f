import io
import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from robocsl.decide.planning import planner
from robocsl.ui.cli.data.plan import interruptible_limits
from tests.paths import CONFIGS

EXAMPLES = CONFIGS / "problems"
PROBLEM = """
data: cases.csv
label: grade
model: counts
error_cost: 100
time_cost: {power: {scale: 1, exponent: 2}}
measurements:
  colour: {price: 1}
  weight: {price: 2, duration: 3}
"""
ROWS = ["red,1,=good", "red,9,=good", "red,5,=good", "blue,1,scrap", "blue,9,=good"] * 20


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("problem.yaml").write_text(PROBLEM)
    Path("cases.csv").write_text("\n".join(["colour,weight,grade", *ROWS]))
    return tmp_path


@pytest.fixture
def policy(folder, robocsl):
    assert robocsl("plan", "problem.yaml", "--out", "policy.json", "--json").json["optimal"] is True
    Path("problem.yaml").rename("moved.yaml")
    return "policy.json"


@pytest.mark.parametrize(("name", "cost"), [("bupa", 396.31), ("pima", 360.84), ("breast", 69.40)])
def test_the_papers_problems_are_proved(robocsl, shared, name, cost):
    plan = robocsl("plan", shared / f"problems/{name}_paper.yaml", "--json").json
    assert (round(plan["expected_cost"], 2), plan["optimal"]) == (cost, True)
    assert list(plan)[:4] == ["expected_cost", "lower_bound", "optimal", "solve_seconds"]


@pytest.mark.parametrize("heuristic", ["tight", "paper"])
def test_the_reference_solver_agrees(robocsl, shared, heuristic):
    path = shared / "problems/bupa_fine.yaml"
    exact = runpy.run_path(shared / "reference/exact.py")["solve_file"](path)
    plan = robocsl("plan", path, "--heuristic", heuristic, "--json").json
    assert plan["expected_cost"] == pytest.approx(exact["expected_cost"], abs=1e-6)


def test_evaluate_needs_only_the_policy(robocsl, policy):
    figures = robocsl("evaluate", policy, "cases.csv", "--json").json
    assert (figures["rows"], figures["error_rate"]) == (100, 0)
    assert figures["mean_price"] == pytest.approx(1 + 0.4 * 2)
    assert figures["mean_cost"] == pytest.approx(1.8 + 0.4 * 9)
    assert figures["standard_error"] == pytest.approx(11 * (0.4 * 0.6 / 99) ** 0.5)


def test_plan_gives_the_cost_of_each_extreme_and_the_curve_between_them(robocsl, folder):
    figures = robocsl("plan", "problem.yaml", "--curve", "curve.svg", "--json").json
    assert figures["cost_of_measuring_nothing"] == pytest.approx(20)
    assert figures["cost_of_measuring_everything"] == pytest.approx(3 + 9)
    assert figures["held_out_cost"] == pytest.approx(1.8 + 0.4 * 9)
    first, *_, last = ((point["spending"], point["error_rate"]) for point in figures["curve"])
    assert (first, last) == ((0, 0.2), (pytest.approx(5.4), 0))
    assert "Error against spending" in Path("curve.svg").read_text()


def test_decide_asks_only_for_what_it_wants_and_again_after_a_slip(robocsl, policy, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(" Blue\nheavy\n1\n"))
    result = robocsl("decide", policy, "--json")
    assert result.json["decision"] == "scrap"
    assert result.json["measurements"] == ["colour", "weight"]
    assert "colour (red, blue): " in result.err
    assert "weight must be a number" in result.err
    monkeypatch.setattr(sys, "stdin", io.StringIO("blue\n"))
    assert robocsl("decide", policy, "--waited", 60, "--json").json["measurements"] == []
    assert "ended before weight" in robocsl("decide", policy).err


def test_decide_labels_rows_and_keeps_formulas_as_text(robocsl, policy):
    Path("new.csv").write_text("weight;colour\n1;blue\n;red\n")
    assert robocsl("decide", policy, "new.csv").out.splitlines() == [
        "row,decision,measurements,price,seconds",
        "1,scrap,colour; weight,3.0,3.0",
        "2,'=good,colour,1.0,0.0",
    ]


def cyclic(document):
    document["graph"]["arcs"][0][1][0] = document["graph"]["start"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(version=99), "upgrade robocsl"),
        (lambda d: d.update(format="robocsl-model"), "but a robocsl-model file"),
        (lambda d: d.pop("graph"), "damaged"),
        (lambda d: d["graph"]["arcs"].pop(), "damaged"),
        (lambda d: d["graph"]["time"].update(cells=10**12), "damaged"),
        (cyclic, "damaged"),
        (lambda d: d["counts"]["labels"].update(data="AAAA"), "damaged"),
        (lambda d: d["counts"]["outcomes"].update(shape=[10**9, 2]), "damaged"),
    ],
)
def test_a_damaged_policy_is_refused(robocsl, policy, damage, message):
    document = json.loads(Path(policy).read_text())
    damage(document)
    Path(policy).write_text(json.dumps(document))
    result = robocsl("evaluate", policy, "cases.csv")
    assert (result.status, message in result.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plan nowhere.yaml", "nowhere.yaml"),
        ("plan problem.yaml --time-limit nan", "--time-limit"),
        ("plan problem.yaml --time-limit -1", "--time-limit"),
        ("plan problem.yaml --out no/policy.json", "folder is missing"),
        ("plan problem.yaml --curve curve.pdf", "--curve"),
        ("evaluate cases.csv cases.csv", "not a robocsl policy"),
        ("stream problem.yaml", "--arrival-rate"),
        ("stream problem.yaml --arrival-rate -1", "--arrival-rate"),
        ("stream problem.yaml --arrival-rate nan", "--arrival-rate"),
        ("stream problem.yaml --arrival-rate 0.1 --opportunity d", "--opportunity"),
        ("stream problem.yaml --arrival-rate 0.1 --wait-resolution 0", "wait resolution"),
        ("stream problem.yaml --arrival-rate 0.1 --wait-resolution 1e-6", "too fine"),
    ],
)
def test_bad_input_is_named(robocsl, folder, arguments, message):
    result = robocsl(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize("out", ["problem.yaml", "cases.csv"])
@pytest.mark.parametrize("command", ["plan", "learn", "stream --arrival-rate 0.1"])
def test_no_input_is_overwritten(robocsl, folder, command, out):
    before = Path(out).read_text()
    result = robocsl(*command.split(), "problem.yaml", "--out", folder / out)
    assert (result.status, "would overwrite an input" in result.err) == (2, True)
    assert Path(out).read_text() == before


def test_ctrl_c_ends_the_search_and_a_second_the_program(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job may ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with interruptible_limits() as limits:
        assert limits.left > 0
        os.kill(os.getpid(), signal.SIGINT)
        assert limits.left == 0
        with pytest.raises(KeyboardInterrupt):
            os.kill(os.getpid(), signal.SIGINT)


def test_a_stream_repeats_with_its_seed_and_its_policy_is_saved(robocsl, folder):
    arguments = ["stream", "problem.yaml", "--arrival-rate", "0.4", "--arrivals", "300", "--json"]
    figures = robocsl(*arguments, "--out", "policy.json").json
    assert figures == robocsl(*arguments).json != robocsl(*arguments, "--seed", 1).json
    assert figures["mean_cost"] < robocsl(*arguments, "--opportunity", "none").json["mean_cost"]
    assert robocsl("evaluate", "policy.json", "cases.csv", "--json").json["error_rate"] == 0


@pytest.mark.parametrize("opportunity", ["none", "c", "auto"])
@pytest.mark.parametrize("rate", [0, 1, 1e9])
def test_any_load_gives_a_finite_result(robocsl, folder, rate, opportunity):
    options = "--arrival-rate", rate, "--opportunity", opportunity, "--arrivals", 200, "--json"
    figures = robocsl("stream", "problem.yaml", *options).json
    assert figures["arrivals"] == 200
    assert figures["mean_wait"] == 0 if rate == 0 else figures["mean_cost"] > 5.4


@pytest.mark.parametrize(
    "recording",
    ["10\n10,5\n300\n", "id,Time\na,300\nb,10\nc,10.5\n", "time\n2026-01-31 23:59:59.5\n"
     "2026-02-01T00:00:00\n2026-02-01 00:04:49.5"],
)  # fmt: skip
def test_recorded_arrivals_are_replayed(robocsl, folder, recording):
    Path("times.csv").write_text(recording)
    Path("blue.csv").write_text("colour,weight,grade\nblue,1,scrap")
    options = "--arrival-times", "times.csv", "--test", "blue.csv", "--opportunity", "none"
    figures = robocsl("stream", "problem.yaml", *options, "--json").json
    assert (figures["arrivals"], figures["longest_wait"]) == (3, 2.5)


def test_the_example_problem_is_planned_saved_and_evaluated(robocsl, folder):
    problem, table = EXAMPLES / "parts.yaml", EXAMPLES / "parts.csv"
    plan = robocsl("plan", problem, "--out", "policy.json", "--time-limit", 4, "--json").json
    figures = robocsl("evaluate", "policy.json", table, "--json").json
    assert figures["mean_cost"] == pytest.approx(plan["expected_cost"], rel=0.5)
    assert figures["mean_cost"] < 60


def test_the_heuristic_option_reaches_the_planner(robocsl, folder):
    with patch.object(planner, "make_plan", wraps=planner.make_plan) as make_plan:
        assert robocsl("plan", "problem.yaml", "--heuristic", "paper").status == 0
    assert "paper" in make_plan.call_args.args


def test_help_imports_nothing_heavy():
    code = "import sys, robocsl.ui.cli.main as m; m.build_app(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "typer" in modules.split()
    assert not {"numpy", "scipy", "pydantic", "yaml", "rich.console"} & set(modules.split())
