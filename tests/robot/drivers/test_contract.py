"""Every shipped back end passes the contract. With --port, so must the robot that is attached."""

from contextlib import nullcontext

import pytest

from robocsl.config.scene import load_scene
from robocsl.config.site import config_folder
from robocsl.extend import Contract
from robocsl.runtime.assembly import emulated_robot
from tests.network import hosted_lekiwi

OWNERS_CONFIG = config_folder()  # as it is before any fixture hides it


class Emulated(Contract):
    port = "sim"

    def _connected(self):
        emulator = emulated_robot(self._spec, load_scene(self._spec), noise=0)
        return nullcontext((emulator.connect(), emulator.clock))


class TestHero(Emulated):
    robot = "hero2000"


class TestTerseHero(TestHero):
    def _connected(self):
        self._spec = self._spec.model_copy(update={"dialect": "terse"})
        return super()._connected()


class TestLekiwi(Emulated):
    robot = "lekiwi"


class TestSo101(Emulated):
    robot = "so101"


class TestLekiwiThroughItsHost(Emulated):
    robot = "lekiwi-stock"

    def _connected(self):
        network, _, spec = hosted_lekiwi()
        return nullcontext((network.connect(spec), network))


@pytest.fixture(scope="class")
def _attached(request):
    if request.config.getoption("port") is None:
        pytest.skip("no robot is attached; give --robot and --port")
    for option in ("robot", "port", "sonar_port"):
        setattr(request.cls, option, request.config.getoption(option))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROBOCSL_CONFIG", str(OWNERS_CONFIG))
        yield


@pytest.mark.usefixtures("_attached")
class TestAttached(Contract):
    pass
