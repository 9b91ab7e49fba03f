import os
import shutil
from contextlib import ExitStack, closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.pages import KEY, PHONE, chromium, made_up_state, station_served
from tests.served import wait_until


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

    def start(state=None, settings=None, offered=(), scene=None):
        served = station_served(state, settings, tmp_path / "sim", offered, "ibl", scene)
        station, app, url = stack.enter_context(served)

        def call(path, body=None, status=200):
            method, client = "GET" if body is None else "POST", app.test_client()
            headers = {"Authorization": f"Bearer {KEY}"}
            answer = client.open(f"/api/{path}", method=method, json=body, headers=headers)
            assert answer.status_code == status, answer.text
            return answer.json if answer.is_json else answer.data

        def do(path, body):
            """Ask for a job, and return the status at its end."""
            call(path, body)
            wait_until(lambda: station.job is None, 120)
            return call("status")

        address = "127.0.0.1", urlsplit(url).port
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
