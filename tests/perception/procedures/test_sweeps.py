"""The procedures and grasps, through the whole byte path, against the objects' true sizes."""

import numpy as np
import pytest

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.config.units import INCH
from robocsl.decide.task import START
from robocsl.errors import InputError
from robocsl.perception.procedures.sweeps import v_sweep
from robocsl.perception.procedures.view import View
from robocsl.runtime.assembly import simulated_robot

SPEC = load_robot()
PAPER = load_scene(SPEC, "tan-schlimmer")
SCENE = PAPER.changed(procedures={n: load_scene(SPEC).procedures[n] for n in PAPER.procedures})
STANDING = [kind for kind, spec in SCENE.objects.items() if not spec.lying]
GRASPED = [kind for kind, spec in SCENE.objects.items() if spec.label != "ignore"]


class Rig:
    """The robot in front of one kind of object."""

    def __init__(self, kind, noise=0, **changes):
        scene = SCENE.changed(objects={kind: SCENE.objects[kind]}, **changes)
        self.robot, self.world = simulated_robot(SPEC, scene, noise, seed=0)
        self.by_name = {m.name: m for m in self.robot.measurements}
        self.next()

    def next(self):
        self.travel = self.robot.face(self.world.locate())
        return self

    def read(self, name):
        return self.robot.measure(self.by_name[name])

    def value(self, name, feature):
        return self.read(name).values[f"{name}.{feature}"]


def test_each_procedure_runs_where_the_arm_can_and_takes_what_it_was_costed_at():
    rig, place = Rig("paper-cup"), START
    assert len(rig.by_name) == 40
    assert {name[:10] for name in rig.by_name if "d-scan" in name} == {"d-scan@6in"}
    for name, measurement in rig.by_name.items():
        reading = rig.read(name)
        travel = rig.travel.get((place, measurement.place), 0)
        assert 28 <= measurement.duration.expected <= 60
        assert reading.travel_seconds == pytest.approx(travel, abs=0.7)
        seconds = reading.seconds - reading.travel_seconds
        assert seconds == pytest.approx(measurement.duration.expected, abs=0.11)
        assert tuple(reading.values) == measurement.features
        place = measurement.place


@pytest.mark.parametrize(("kind", "true"), [("tennis-can", 18), ("paper-cup", 11), ("foam-cup", 8)])
def test_height_in_degrees_is_what_the_object_subtends(kind, true):
    assert Rig(kind).value("v-sweep@26in,270deg", "height-deg") == pytest.approx(true, abs=1.6)


def test_the_papers_scene_reads_whole_numbers():
    name = "h-scan@26in,270deg"
    fine = Rig("paper-cup").read(name).values
    whole = Rig("paper-cup", procedures=PAPER.procedures).read(name).values
    assert whole == {feature: round(value) for feature, value in fine.items()} != fine


@pytest.mark.parametrize("kind", STANDING)
def test_the_scans_find_the_true_height(kind):
    rig, true = Rig(kind), SCENE.objects[kind].height / INCH
    for name in ("h-scan@26in,270deg", "h-scan@13in,270deg", "d-scan@6in,270deg"):
        assert rig.value(name, "height-in") == pytest.approx(true, abs=0.4)


@pytest.mark.parametrize(("side", "wide", "deep"), [(0, 150, 230), (90, 230, 150)])
def test_width_depth_and_length_are_those_of_the_box(side, wide, deep):
    rig, sweep = Rig("lying-box"), f"h-sweep@26in,{side}deg"
    assert rig.value(sweep, "width-in") == pytest.approx(wide / 25.4, abs=0.6)
    assert rig.value(sweep, "depth-in") == pytest.approx(deep / 2 / 25.4, abs=0.5)
    length = rig.value(f"d-scan@6in,{side}deg", "length-in")
    assert length == pytest.approx(deep / 25.4, abs=0.6)


@pytest.mark.parametrize("kind", ["lying-cup", "standing-box"])
def test_without_noise_a_viewpoint_reads_the_same_from_anywhere(kind):
    anywhere = {"distance": {"between": [0.5, 2]}, "orientation": {"between": [0, 6.28]}}
    rig, rng = Rig(kind, start=anywhere), np.random.default_rng(0)
    names = list(rig.by_name)[::4]
    first = {name: rig.read(name).values for name in names}
    for _ in range(2):
        rig.next()
        assert {name: rig.read(name).values for name in rng.permutation(names)} == first


def test_lost_and_spurious_pings_change_nothing():
    def sweep(faults):
        ranges = iter((dict.fromkeys(range(10, 40), 0.62) | faults).get(i) for i in range(45))
        view = View(26 * INCH, 0.14, SPEC.sonar, lambda _: next(ranges))
        return v_sweep(view, pings=45, tallest=0.25)

    faults = {2: 0.62, 11: None, 20: None, 21: None, 25: 0.12, 30: 0.5, 41: 2.5, 43: 0.75}
    assert sweep(faults) == pytest.approx(sweep({}))


def test_the_bare_floor_is_no_object():
    robot = Rig("foam-cup").robot
    values = robot.sensing["d-scan@6in,0deg"].run(lambda aim: aim.height)
    assert set(values.values()) == {None}


def test_noise_spreads_a_feature_but_leaves_no_outliers():
    rig = Rig("paper-cup", noise=1)
    heights = np.array([rig.next().value("h-scan@26in,270deg", "height-in") for _ in range(40)])
    assert heights.std() > 0.05
    assert np.abs(heights - 130 / 25.4).max() < 1


@pytest.mark.parametrize("kind", GRASPED)
def test_the_labelled_grasp_holds(kind):
    assert Rig(kind).robot.grasp(SCENE.objects[kind].label) == "held"


@pytest.mark.parametrize(
    ("kind", "grasp"),
    [
        ("foam-cup", "high-pinch"),  # the fingers close above it
        ("tennis-can", "top-grip"),  # the palm strikes its top
        ("tennis-can", "low-pinch"),  # a finger strikes its lid
        ("lying-box", "top-wrap"),  # it is wider than the jaw
        ("lying-box", "front-wrap"),
    ],
)
def test_a_grasp_that_does_not_fit_misses(kind, grasp):
    assert Rig(kind).robot.grasp(grasp) == "missed"


def test_a_blocked_viewpoint_has_no_travel_and_fails_without_moving():
    rig = Rig("lying-cup", obstacles=[{"distance": 0.4, "orientation": 0, "radius": 0.05}])
    ends = {end for _, end in rig.travel if not end.startswith("grasp")}
    assert {end.split(",")[1] for end in ends} == {"90deg", "180deg", "270deg"}
    reading = rig.read("v-sweep@26in,0deg")
    assert (reading.failure, reading.seconds) == ("the viewpoint is blocked", 0)


@pytest.mark.parametrize(
    ("source", "parameters", "message"),
    [
        ("def scan(view): return {'x': view.scan([view.rest])[0].range}", {}, "IndexError"),
        ("def scan(view): return {'x': float('nan')}", {}, "not a finite number"),
        ("def scan(view): return {}", {}, "no features"),
        ("def scan(view): pass", {}, "must return"),
        ("def scan(view, size): return {'x': size}", {"sise": "1"}, "did you mean 'size'"),
        ("def scan(view, size): return {'x': size}", {}, "size: this key is missing"),
        ("def scam(view): pass", {}, "did you mean 'scam'"),
        ("raise SystemExit('no camera')", {}, "cannot load .*no camera"),
        ("def scan(view): raise SystemExit", {}, "SystemExit"),
        ("def scan(view):\n  while not view.ping(view.rest): pass", {}, "make it end"),
        ("def scan(view:", {}, "cannot load"),
        ("def scan(v): return {'x': v.ping(v.rest._replace(reach=9))}", {}, "cannot reach"),
    ],
)
def test_a_faulty_procedure_is_named_before_anything_moves(tmp_path, source, parameters, message):
    (tmp_path / "mine.py").write_text(source)
    procedures = {"mine": {"function": f"{tmp_path}/mine.py:scan", **parameters}}
    with pytest.raises(InputError, match=message):
        Rig("foam-cup", procedures=procedures)


def test_a_procedure_that_fits_no_viewpoint_is_reported(caplog):
    rig = Rig("foam-cup", viewpoints={"distances": ["26 in"], "orientations": [0]})
    assert len(rig.by_name) == 3
    assert "d-scan is left out" in caplog.text
