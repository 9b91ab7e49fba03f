import os
import shutil
import socket
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from robocsl.runtime.client import open_session
from robocsl.runtime.station import Station
from robocsl.sim.physics_choice import BUILT_IN
from robocsl.ui.web.app import make_app, serving
from tools.page import PHONE, chromium, made_up_state, wait_until

KEY = "the-key-of-these-tests"


@pytest.fixture(autouse=True)
def _own_config(monkeypatch, tmp_path):
    monkeypatch.setenv("ROBOCSL_CONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("HF_LEROBOT_CALIBRATION", str(tmp_path / "lerobot"))


@pytest.fixture
def finished(tmp_path):
    return made_up_state(tmp_path / "state", 12)


@pytest.fixture
def serve(tmp_path):
    """Serves a station in this process, on a loopback port."""

    def start(state=None, settings=None, scene=None, world=None, offered=()):
        def opener(chosen, folder):
            return open_session(chosen, scene, folder, "ibl", 0, 1.0, None, BUILT_IN, False, world)

        station = stack.enter_context(closing(Station(opener, settings, state, tmp_path / "sim")))
        app, ended = make_app(station, KEY, offered), threading.Event()
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.enter_context(serving(app, listener))
        robot = threading.Thread(target=station.serve, args=(ended.is_set,))
        robot.start()
        stack.callback(robot.join)
        stack.callback(lambda: (ended.set(), station.job and station.stop()))

        def call(path, body=None, status=200):
            method, client = "GET" if body is None else "POST", app.test_client()
            headers = {"Authorization": f"Bearer {KEY}"}
            answer = client.open(f"/api/{path}", method=method, json=body, headers=headers)
            assert answer.status_code == status, answer.text
            return answer.json if answer.is_json else answer.data

        def do(path, body):
            """Ask for a job, and return the status at its end."""
            call(path, body)
            wait_until(lambda: station.job is None)
            return call("status")

        if settings is not None:
            assert do("release", {})["connected"], station.problem
        address = listener.getsockname()
        url = f"http://127.0.0.1:{address[1]}/?key={KEY}"
        return SimpleNamespace(
            station=station, app=app, call=call, do=do, url=url, address=address, key=KEY
        )

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def browser():
    if shutil.which("chromium") is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on the PATH")
    with chromium() as opened:
        yield opened


@pytest.fixture
def phone(browser):
    """A tab at a phone's size. A script's error, or a request to any other site, fails the test."""
    with closing(browser.new_context(**PHONE)) as context:
        page, faults = context.new_page(), []
        own = "http://127.0.0.1:", "blob:", "data:"
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
    assert faults == []
