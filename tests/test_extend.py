"""What `robocsl.extend` offers is kept for good, and is enough for another package's back end."""

import dataclasses
import sys

import pytest

from robocsl import InputError, extend
from robocsl.config.robot import load_robot
from robocsl.robot.drivers.registry import find_backend
from tests.served import served

# An arm with no base, behind the emulated console.
ACME = """
from math import degrees, radians

from robocsl.extend import Backend, Hardware, Joints


class Driver:
    def __init__(self, port):
        self.port = port

    def ask(self, statement):
        self.port.discard_input()
        self.port.write(statement.encode() + b"\\r")
        reply = b""
        while not reply.endswith(b"> "):
            reply += self.port.read()
        return [float(word) for word in reply.partition(b"\\n")[2][:-2].split()]

    def move(self, joints):
        self.ask("ARM " + ",".join(f"{degrees(angle):f}" for angle in joints))

    def joints(self):
        return Joints(*map(radians, self.ask("PRINT ARM")))

    def ping(self):
        return 0.0254 * self.ask("PRINT SONAR")[0] or None

    def halt(self):
        pass


def backend(spec):
    def connect(port, sonar_port, clock):
        driver = Driver(port)
        return Hardware(base=None, arm=driver, gripper=driver, sonar=driver)

    return Backend(connect, baud=int(spec.options["baud"]), stop=b"\\x03")
"""


def members(kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return [name for name in dict.fromkeys([*fields, *vars(kind)]) if name[0] != "_"]


def test_the_offered_names_and_their_members_are_these():
    assert extend.__all__ == [name for name in dir(extend) if name[0].isalpha()]
    assert {
        name: " ".join(members(offered)) if isinstance(offered := vars(extend)[name], type) else ""
        for name in extend.__all__
        if not name.endswith("Contract")
    } == {
        "Aim": "reach height pitch yaw roll",
        "Angle": "",
        "Backend": "connect baud stop sonar_baud",
        "Hardware": "base arm gripper sonar sensors",
        "Joints": "torso arm elbow pitch roll",
        "Length": "",
        "SonarError": "",
        "View": "distance object_radius sonar ping measured "
        "robot bearing read joints approach close_jaw lift rest centre scan",
    }
    assert list(extend.Contract.__annotations__) == ["robot", "port", "sonar_port"]
    assert list(extend.SensorContract.__annotations__) == ["robot", "sensor"]


@pytest.fixture
def robot_file(tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(
        "[robocsl.backends]\nacme = acme_arm:backend\nbroken = acme_arm:absent\n"
    )
    (tmp_path / "acme_arm.py").write_text(ACME)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "acme_arm", raising=False)

    def write(keys):
        (tmp_path / "robot.yaml").write_text(f"{{extends: hero2000, name: acme, {keys}}}")
        return tmp_path / "robot.yaml"

    return write


def test_another_packages_driver_meets_the_contract_on_a_port(robot_file):
    with served("hero2000") as emulator:

        class TestAcme(extend.Contract):
            robot = robot_file("driver: acme, base: null, options: {baud: 9600}")
            port = emulator.port

        suite = TestAcme()
        suite.setup_method()
        try:
            suite.test_a_move_returns_once_it_has_ended()
            suite.test_the_sonar_gives_metres()
            emulator.emulator.faults.add("stall")
            with pytest.raises(AssertionError, match="torso"):
                suite.test_a_move_returns_once_it_has_ended()
        finally:
            suite.teardown_method()


@pytest.mark.parametrize(
    ("driver", "message"),
    [
        ("broken", "cannot load the driver 'broken'"),
        ("acne", "did you mean 'acme'"),
        ("acme", r"KeyError\('baud'\).*`options`"),
    ],
)
def test_a_driver_that_cannot_be_had_is_named(robot_file, driver, message):
    with pytest.raises(InputError, match=message):
        find_backend(load_robot(robot_file(f"driver: {driver}")))
