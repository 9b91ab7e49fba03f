"""Every shipped back end passes the contract. With --port, so must the robot that is attached."""

import sys

import pytest

from robocsl.core.errors import InputError
from robocsl.files.robot import load_robot
from robocsl.files.scene import load_scene
from robocsl.hal.backends import find_backend
from robocsl.hal.clock import VirtualClock
from robocsl.hal.connection import connected, guarded
from robocsl.hal.contract import Contract
from robocsl.hal.gate import Gate
from robocsl.sim.rig import Rig
from robocsl.sim.world import World


class TestEmulated(Contract):
    @pytest.fixture(params=["hero2000", "terse", "lekiwi", "so101"])
    def spec(self, request):
        if request.param == "terse":
            return load_robot().model_copy(update={"dialect": "terse"})
        return load_robot(request.param)

    @pytest.fixture
    def clock(self):
        return VirtualClock()

    @pytest.fixture
    def hardware(self, spec, clock):
        return Rig(spec, World(spec, load_scene(spec), noise=0, seed=0), clock).connect()


class TestAttached(Contract):
    @pytest.fixture
    def spec(self, pytestconfig):
        if pytestconfig.getoption("port") is None:
            pytest.skip("no robot is attached; give --robot and --port")
        return load_robot(pytestconfig.getoption("robot"))

    @pytest.fixture
    def link(self, spec, pytestconfig):
        ports = map(pytestconfig.getoption, ("port", "sonar_port"))
        with connected(spec, *ports) as (hardware, clock):
            gate = Gate(hardware, spec, lambda _: 0.0)
            with guarded(gate):
                yield hardware, clock
            gate.stop("the test has ended")

    @pytest.fixture
    def hardware(self, link):
        return link[0]

    @pytest.fixture
    def clock(self, link):
        return link[1]


def test_another_package_offers_a_driver_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(
        "[robocsl.backends]\nacme = acme_arm:backend\nbroken = acme_arm:absent\n"
    )
    (tmp_path / "acme_arm.py").write_text(
        "from robocsl.hal.backends import Backend\n"
        "def backend(spec): return Backend(print, int(spec.options['baud']), b'!')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "acme_arm", raising=False)

    def backend(driver):
        file = tmp_path / "robot.yaml"
        file.write_text(f"extends: hero2000\ndriver: {driver}\noptions: {{baud: 300}}")
        return find_backend(load_robot(file))

    assert backend("acme").baud == 300
    with pytest.raises(InputError, match="cannot load the driver 'broken'"):
        backend("broken")
    with pytest.raises(InputError, match="did you mean 'acme'"):
        backend("acne")
