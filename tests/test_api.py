"""What programs may rely on. A line of OFFERED or OPTIONS may gain, but never lose or change."""

import inspect
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import typer

import robocsl
from robocsl import estimator, testing
from robocsl.decide.learners.registry import LEARNERS
from robocsl.ui.cli.main import build_app
from tests.paths import RELEASE_1

OFFERED = """
HardwareError(RobocslError)
InputError(RobocslError, ValueError)
MeasurementError(RobocslError)
Model.decide(self, measure, *, waited=0.0, clock=monotonic)
Model.measurements
Model.save(self, path)
Model.teach(self, outcome, label)
Outcome.abandoned
Outcome.decision
Outcome.measurements
Outcome.price
Outcome.seconds
Outcome.values
Policy.decide(self, measure, *, waited=0.0, waiting=tuple, clock=monotonic)
Policy.decide_async(self, measure, *, waited=0.0, waiting=tuple, clock=monotonic)
Policy.measurements
Policy.probabilities(self, known)
Policy.save(self, path)
Policy.step(self, known, *, seconds=0.0, waiting=(), running=None)
RobocslError(Exception)
Robot.answer(self, number, label, *, look_alikes=False, new=False)
Robot.close(self)
Robot.kinds(self)
Robot.questions(self)
Robot.reset(self)
Robot.run(self, objects=None, *, supervise='all', teach=0, locator=None, teacher=None, wait=False, \
minutes=None)
Robot.send(self, kind, goes_in)
Robot.stop(self)
UnfamiliarValueWarning(UserWarning)
connect(robot=None, *, port=None, sonar_port=None, scene=None, state=None, learner='tcsc', \
seed=0, noise=1.0, deadline=None, physics='builtin', physics_model=None, record=True, \
world=None, map=None)
load_model(path)
load_policy(path)
new_model(measurements, *, labels, error_cost, time_cost=None, weights=None, learner='tcsc', \
images=())
plan_policy(problem, *, data=None, time_limit=None)
simulate(objects, *, robot='hero2000', scene=None, learner='tcsc', noise=1.0, seed=0)
"""
FOR_TESTING = """
Mock.fault(self, name, *, after=0)
Mock.motions
Mock.place(self, kind, position)
Mock.script_sensor(self, name, readings)
Mock.script_sonar(self, ranges)
Mock.truth(self)
MockRobot.mock
Motion.name
Motion.target
ScriptedLearner.taught
connect_mock(robot=None, *, port=None, sonar_port=None, scene=None, state=None, learner='tcsc', \
seed=0, noise=1.0, deadline=None, physics='builtin', physics_model=None, record=True, \
world=None, map=None)
"""
OPTIONS = {
    "correct": "number label --withdraw --new --goes-in --look-alikes --state --robot --json",
    "decide": "policy table --waited --strict --encoding --json",
    "draft": "table --label --out --encoding",
    "evaluate": "policy table --seed --strict --encoding --json",
    "explain": "path --object --waited --queue --depth --out --state --robot",
    "export": "folder --rows --out --ros --state --robot",
    "kinds": "kind goes_in --worth --wrong-bin --state --robot --json",
    "learn": "problem --data --learner --out --seed --json",
    "pause": "--state --robot --json",
    "plan": "problem --data --out --time-limit --memory-limit --heuristic --curve --json",
    "questions": "--state --robot --json",
    "replay": "folder --learner --scene --state --robot --json",
    "report": "folder --out --state --robot --scene",
    "resume": "--state --robot --json",
    "run": "--robot --port --sonar-port --locator --teacher --learner --objects --seed --noise "
    "--deadline --arrival-rate --state --scene --world --map --minutes --supervise --teach --wait "
    "--physics --physics-model --film --record --json",
    "status": "--state --robot --json",
    "stream": "problem --data --test --arrival-rate --poisson --arrival-times --arrivals "
    "--opportunity --length-resolution --wait-resolution --out --seed --strict --encoding --json",
    "tags": "bins --walls --board --out --state --robot --json",
    "serve": "--state --listen --key-file --link --robot --port --sonar-port --scene --world --map "
    "--learner --seed --noise --physics --physics-model --json",
    "zones": "--add --clear --no-stairs --state --robot --json",
}


def spelt(function):
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        words += ["*"] * (parameter.kind is parameter.KEYWORD_ONLY and "*" not in words)
        default = getattr(parameter.default, "__name__", repr(parameter.default))
        words.append(name if parameter.default is parameter.empty else f"{name}={default}")
    return f"({', '.join(words)})"


def described(name, thing):
    if inspect.isfunction(thing):
        return [name + spelt(thing)]
    if not inspect.isclass(thing):
        return [name]
    if issubclass(thing, Exception):
        return [f"{name}({', '.join(base.__name__ for base in thing.__bases__)})"]
    members = sorted((inspect.get_annotations(thing) | vars(thing)).keys())
    public = (member for member in members if not member.startswith("_"))
    return [line for m in public for line in described(f"{name}.{m}", vars(thing).get(m))]


@pytest.mark.parametrize(("module", "offered"), [(robocsl, OFFERED), (testing, FOR_TESTING)])
def test_the_offered_names_and_signatures(module, offered):
    lines = [line for name in module.__all__ for line in described(name, getattr(module, name))]
    assert lines == offered.strip().splitlines()
    assert not hasattr(robocsl, "Task")


def test_the_offered_estimator():
    classifier = estimator.CostSensitiveClassifier
    assert estimator.__all__ == ["CostSensitiveClassifier", "negative_cost"]
    assert spelt(classifier) == (
        "(measurements=None, *, error_cost=1.0, time_cost=None, weights=None, model='auto', "
        "smoothing=1.0, bins=3, time_step='auto', rounding='nearest', time_limit=None)"
    )
    assert spelt(classifier.fit) == "(self, X, y, *, groups=None)"
    assert spelt(classifier.mean_cost) == "(self, X, y)"
    assert spelt(estimator.negative_cost) == "(estimator, X, y)"
    fitted = classifier(model="counts").fit([[0], [1]], ["a", "b"])
    learned = {name for name in vars(fitted) if name.endswith("_")}
    assert learned == {"classes_", "expected_cost_", "n_features_in_"}


def test_the_offered_options():
    commands = typer.main.get_command(build_app()).commands
    assert {n: " ".join(p.opts[0] for p in commands[n].params) for n in OPTIONS} == OPTIONS


PROBLEM = """
data: cases.csv
label: grade
model: counts
error_cost: 100
categorical: [lot]
gaps: [-999]
time_cost: {power: {scale: 1, exponent: 2}}
measurements:
  open: {}
  %s: {price: 1, duration: 3, requires: open}
"""
ROWS = "0,Red,1,TRUE,1,good\n0,Blue,2,FALSE,9,scrap\n0,Red,1,TRUE,-999,good\n" * 10


@pytest.fixture
def planned(tmp_path, monkeypatch):
    def plan(column):
        Path("cases.csv").write_text(f"open,colour,lot,sound,size,grade\n{ROWS}")
        Path("problem.yaml").write_text(PROBLEM % column)
        robocsl.plan_policy("problem.yaml").save("policy.json")
        return robocsl.load_policy("policy.json")

    monkeypatch.chdir(tmp_path)
    return plan


def test_a_saved_policy_runs_against_a_function(planned):
    policy = planned("size")
    assert policy.measurements == {"open": ("open",), "size": ("size",)}
    outcome = policy.decide({"open": 0, "size": 8}.get, waited=0.5, clock=count().__next__)
    assert (outcome.decision, outcome.measurements) == ("scrap", ("open", "size"))
    assert (outcome.values, outcome.price, outcome.seconds) == ({"open": 0, "size": 8}, 1, 2.5)
    assert "size" not in policy.decide({}.get, waited=60).measurements


def test_a_policy_is_stepped(planned):
    policy = planned("size")
    assert policy.step({}) == ("measure", "open")
    assert policy.step({"open": 0}) == ("measure", "size")
    assert policy.step({"open": 0}, seconds=60) == ("decide", "good")
    assert policy.step({"size": 8, "open": 0}) == ("decide", "scrap")


@pytest.mark.parametrize(
    ("column", "given", "read", "decision"),
    [
        ("colour", " blue", "Blue", "scrap"),
        ("lot", 2, "2", "scrap"),
        ("lot", np.float32(2), "2", "scrap"),
        ("lot", np.nan, None, "good"),
        ("sound", False, "FALSE", "scrap"),
        ("size", "8,5", 8.5, "scrap"),
        ("size", -999, None, "good"),
    ],
)
@pytest.mark.filterwarnings("ignore:lot. an empty value")
def test_a_value_is_read_as_in_the_table(planned, column, given, read, decision):
    outcome = planned(column).decide({"open": 0, column: given}.get)
    assert (outcome.values[column], outcome.decision) == (read, decision)


def test_a_policy_is_told_what_is_waiting():
    policy = robocsl.load_policy(RELEASE_1 / "queue.json")
    assert policy.step({}, seconds=1)[0] == "measure"
    assert policy.step({}, seconds=1, waiting=[0.5] * 30)[0] == "decide"
    assert policy.decide({}.get, waited=1, waiting=lambda: [0.5] * 30).measurements == ()


def model_of(**changes):
    measurements = {"weight": {"price": 1}, "tap": {"columns": ["pitch", "ring"], "price": 2}}
    terms = {"labels": ["good", "scrap"], "error_cost": 100, "learner": "id3"}
    return robocsl.new_model(measurements, **terms | changes)


PARTS = {"good": {"weight": 1, "tap": (5, "clear")}, "scrap": {"weight": 9, "tap": None}}


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_model_learns_on_after_each_saving(tmp_path, learner):
    model_of(learner=learner).save(tmp_path / "model.json")
    for label in list(PARTS) * 4:
        model = robocsl.load_model(tmp_path / "model.json")
        model.teach(model.decide(PARTS[label].get), label)
        model.save(tmp_path / "model.json")
    model = robocsl.load_model(tmp_path / "model.json")
    assert [model.decide(part.get).decision for part in PARTS.values()] == list(PARTS)


def test_teaching_gives_the_whole_cost():
    model = model_of(time_cost={"power": {"scale": 10}}, weights={"price": 2})
    outcome = model.decide(PARTS["scrap"].get, clock=count().__next__)
    assert (outcome.decision, outcome.measurements) == ("good", ())
    assert model.teach(outcome, "scrap") == 100 + 2 * (1 + 2) + 10 * 2


def test_an_example_that_its_file_could_not_hold_is_refused():
    model = model_of()
    with pytest.raises(robocsl.InputError, match="did you mean 'scrap'"):
        model.teach(model.decide({}.get), "scrapp")
    with pytest.raises(robocsl.InputError, match="not this model's"):
        model.teach(model_of().decide({}.get), "good")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: model_of(labels=[2, 4]), "labels.0: .*string"),
        (lambda _: model_of(labels="ab"), "labels"),
        (lambda _: model_of(labels=["a", "a"]), "'a' is given 2 times"),
        (lambda _: model_of(error_cost={"good": {"bad": 1}, "bad": {"good": 1}}), "label 'scrap'"),
        (lambda _: model_of(learner="id4"), "unknown learner"),
        (lambda _: robocsl.plan_policy("problem.yaml", time_limit=np.nan), "time_limit"),
        (lambda _: robocsl.simulate(1, seed=-1), "seed"),
        (lambda policy: policy.decide({}.get, waited=-1), "waited"),
        (lambda policy: policy.step({}, waiting=[np.nan]), "wait in the queue"),
        (lambda policy: policy.step({"sise": 1}), "did you mean 'size'"),
        (lambda policy: policy.step({"size": "big"}), "size must be a number"),
    ],
)
def test_bad_arguments_are_named(planned, call, message):
    policy = planned("size")
    with pytest.raises(robocsl.InputError, match=message):
        call(policy)


def test_simulating_gives_what_the_command_does(request):
    run = request.getfixturevalue("robocsl")
    printed = run("run", "--objects", 2, "--learner", "cs-ibl", "--seed", 3, "--json").json
    assert list(robocsl.simulate(2, learner="cs-ibl", seed=3)) == printed["objects"]
