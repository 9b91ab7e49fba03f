import gc
import json
import os
import signal
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from robocsl.errors import InputError
from robocsl.perception.camera.features import load_encoder
from robocsl.sim.rendering.opengl import require_opengl
from robocsl.ui.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference code, which is not part of the project."""
    folder = Path(os.environ.get("ROBOCSL_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "problems").is_dir():
        pytest.skip(f"no public data at {folder}; set ROBOCSL_SHARED")
    return folder


@pytest.fixture(autouse=True, scope="session")
def _no_real_site(tmp_path_factory):
    """Whoever runs the tests may have a robot, whose site and calibration must not reach them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROBOCSL_CONFIG", str(tmp_path_factory.mktemp("config")))
        yield


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def robocsl(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Result(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def gripper(monkeypatch):
    """Replaces the simulator's contact: a function gives each attempted grasp's outcome."""

    def replace(outcome_of):
        def grasp(_, label):
            return outcome_of(label)

        monkeypatch.setattr("robocsl.skills.scene.manipulator.Manipulator.grasp", grasp)
        monkeypatch.setattr("robocsl.skills.scene.manipulator.Manipulator.try_grasp", grasp)

    return replace


NEEDS = {"model": load_encoder, "world": require_opengl}


@cache
def why_missing(need):
    try:
        need()
    except InputError as error:
        return str(error)
    return None


def pytest_sessionstart():
    """A shell's background job ignores Ctrl-C, which some tests send."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    """Skip a test whose marker names something that is missing. CI must have everything."""
    for marker, need in NEEDS.items():
        if item.get_closest_marker(marker) and (reason := why_missing(need)):
            if os.environ.get("CI") == "true":
                pytest.fail(f"CI may not skip this test: {reason}", pytrace=False)
            pytest.skip(reason)


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all that the test modules imported


def pytest_addoption(parser):
    group = parser.getgroup("robocsl", "run the contract suite on an attached robot, which moves")
    group.addoption("--robot", default="hero2000", help="a preset or a robot file")
    group.addoption("--port", help="the robot's port")
    group.addoption("--sonar-port", help="the sonar's port, if it has its own")
