import json
import sys
import threading

import pytest

import robocsl
from robocsl import HardwareError, InputError, MeasurementError
from robocsl.config.robot import load_robot, read_robot
from robocsl.extend import SensorContract
from robocsl.robot.clock import RealClock, VirtualClock
from robocsl.robot.drivers.connection import connected
from robocsl.robot.sensors import ListedSensor
from robocsl.testing import ScriptedLearner
from robocsl.ui.report.runs import read_run
from robocsl.ui.report.sensors import latest_frames, sensor_tables
from tests.perception.procedures.pantry import Pantry, lekiwi_with, own_procedure
from tests.served import served

ACME = """
from itertools import cycle

class Probe:
    def __init__(self, spec):
        if spec.source:
            open(spec.source)
        self.values = cycle(spec.options["values"])

    def read(self):
        value = next(self.values)
        return value if value.isalpha() else float(value)
"""


@pytest.fixture
def with_probe(tmp_path, monkeypatch):
    (tmp_path / "probe-1.dist-info").mkdir()
    (tmp_path / "probe-1.dist-info/METADATA").write_text("Name: probe\nVersion: 1\n")
    (tmp_path / "probe-1.dist-info/entry_points.txt").write_text(
        "[robocsl.sensors]\nacme = acme_probe:Probe\n"
    )
    (tmp_path / "acme_probe.py").write_text(ACME)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "acme_probe", raising=False)
    return lambda values, name="heat", keys="duration: 2 s": lekiwi_with(
        tmp_path, f"sensors: {{{name}: {{driver: acme, options: {{values: {values}}}, {keys}}}}}"
    )


def test_another_packages_sensor_is_read_by_a_procedure_at_its_stated_time(with_probe, tmp_path):
    own = own_procedure(tmp_path, "return {'c': view.read('heat')}")
    pantry = Pantry(with_probe([21.5]), own=own).face("tube")
    reading = pantry.measure("own")
    assert list(reading.values.values()) == [21.5]
    assert reading.seconds - reading.travel_seconds == pytest.approx(2)
    assert pantry.measurement("own").duration.mean == 2


def test_a_script_takes_the_place_of_a_device_that_is_absent(with_probe, tmp_path, mock_robot):
    own = own_procedure(tmp_path, "return {'c': view.read('heat')}")
    (tmp_path / "scene.yaml").write_text(json.dumps({"procedures": {"own": own}}))
    robot = mock_robot(
        with_probe([1], keys="source: absent"),
        scene=tmp_path / "scene.yaml",
        learner=ScriptedLearner(None, measure=["own@16in,270deg"]),
    )
    robot.mock.script_sensor("heat", [30, MeasurementError("it is wet")])
    seen = []
    list(robot.run(2, teacher=lambda entry: seen.append(entry["readings"]) or "ignore"))
    assert seen == [{"own@16in,270deg.c": 30}, {}]
    with pytest.raises(HardwareError, match="'heat' does not open"):
        list(robot.run(1))
    with pytest.raises(InputError, match="did you mean 'heat'"):
        robot.mock.script_sensor("heta", [])


@pytest.mark.parametrize(("values", "passes"), [([1, 2], True), ("[1, broken]", False)])
def test_the_contract_passes_a_sound_sensor_only(with_probe, values, passes):
    class TestProbe(SensorContract):
        robot, sensor = with_probe(values), "heat"

    failed = []
    for name in (name for name in vars(SensorContract) if name.startswith("test_")):
        (suite := TestProbe()).setup_method()
        try:
            getattr(suite, name)()
        except AssertionError:
            failed.append(name)
        suite.teardown_method()
    assert failed == ([] if passes else ["test_its_readings_are_of_one_type"])


def test_another_packages_range_finder_serves_as_the_sonar(with_probe):
    spec = load_robot(with_probe("[0.4, 9, broken]", name="sonar", keys=""))
    with served("lekiwi") as emulator, connected(spec, emulator.port) as (hardware, _):
        assert [hardware.sonar.ping(), hardware.sonar.ping()] == [0.4, None]
        with pytest.raises(HardwareError, match="not metres or None"):
            hardware.sonar.ping()
        assert hardware.sensors["camera"].read().shape == (240, 320, 3)  # the emulator's own


class Gated:
    def __init__(self):
        self.began, self.gate = threading.Event(), threading.Event()

    def read(self):
        self.began.set()
        return 1 / self.gate.wait(10)


def test_a_real_sensor_is_read_while_the_caller_goes_on():
    driver = Gated()
    pending = ListedSensor("slow", lambda: driver, 0.0, RealClock()).start()
    assert driver.began.wait(10)
    driver.gate.set()
    assert pending() == 1


def test_a_sensor_that_hangs_or_raises_is_a_failed_measurement():
    driver, clock = Gated(), VirtualClock()
    pending = ListedSensor("slow", lambda: driver, 1.0, clock).start()
    clock.sleep(4.1)
    with pytest.raises(MeasurementError, match="nothing within 4 s"):
        pending()
    driver.gate.set()
    with pytest.raises(MeasurementError, match="raised AttributeError"):
        ListedSensor("odd", object, 0.0, RealClock()).read()


def test_the_sonar_may_be_described_in_either_place_but_not_both(tmp_path):
    forms = "sonar: {pose: {up: -4 cm}}", "sensors: {sonar: {mount: {up: -4 cm}}}"
    old, new = (load_robot(lekiwi_with(tmp_path, keys)) for keys in forms)
    assert (old, old.sonar.pose.up, old.sonar.pose.left) == (new, -0.04, -0.045)
    with pytest.raises(InputError, match="described twice"):
        load_robot(lekiwi_with(tmp_path, "\n".join(forms)))


@pytest.mark.parametrize("inherits", [True, False])
def test_a_robot_with_no_sonar_sorts_by_its_other_sensors(inherits, tmp_path, caplog):
    path = lekiwi_with(tmp_path, "sensors: {sonar: null}")
    if not inherits:
        path.write_text(json.dumps({k: v for k, v in read_robot(path).items() if k != "sonar"}))
    pantry = Pantry(path).face("empty-jar")
    assert "top-edge is left out" in caplog.text
    assert pantry.values("camera")["height-mm"] == pytest.approx(120, abs=10)
    assert pantry.values("heft")["mass-g"] == pytest.approx(50, abs=5)
    assert pantry.robot.grasp("mid-wrap") == "held"
    with (
        robocsl.connect(path, scene="pantry") as robot,
        pytest.raises(InputError, match="has none"),
    ):
        robot.run(locator="search")


def test_the_doctor_reads_every_sensor(robocsl, tmp_path):
    with served("lekiwi") as emulator:
        emulator.emulator.faults.add("camera-stale")
        path = lekiwi_with(tmp_path, "sensors: {sonar: null}")
        result = robocsl("doctor", "--robot", path, "--port", emulator.port, "--json")
    found = {each["check"]: each["status"] for each in json.loads(result.out)["checks"]}
    wanted = {"sonar": "skipped", "jaw sensor": "ok", "load sensor": "ok", "camera": "failed"}
    assert (result.status, found) == (3, found | wanted)


def test_the_journal_keeps_what_the_sensors_gave_for_the_report(tmp_path, mock_robot):
    learner = ScriptedLearner("ignore", measure=["camera@16in,270deg", "heft@4.134in,270deg"])
    robot = mock_robot("lekiwi", scene="pantry", state=tmp_path, learner=learner, noise=0)
    robot.mock.place("full-jar")
    list(robot.run(1))
    history = read_run(tmp_path)
    (_, (empty, loaded)) = history.details[0].trace.sensed
    assert (empty[0], loaded[1][1] - empty[1][1]) == ("load", pytest.approx(0.83, abs=0.03))
    assert list(latest_frames(history)) == ["full-jar, by camera"]
    camera, heft = sensor_tables(history)
    assert (camera.title, heft.rows[0][:3]) == ("camera", ["full-jar", 1, 0])
