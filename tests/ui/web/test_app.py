"""Who may use the page, and what it refuses."""

import http.client
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from robocsl.ui.web.app import MAX_BODY_BYTES
from tests.pages import ask, started

ARGUMENTS = {"number": 1, "view": "near", "name": "front", "key": "a-guess"}


def test_every_route_needs_the_key(serve, finished):
    page = serve(finished)
    client, urls = page.app.test_client(), page.app.url_map.bind("localhost")
    for rule in page.app.url_map.iter_rules():
        choices = {
            name: min(each.items)
            for name, each in rule._converters.items()
            if hasattr(each, "items")
        }
        values = {name: (ARGUMENTS | choices)[name] for name in rule.arguments}
        method = "POST" if "POST" in rule.methods else "GET"
        path = urls.build(rule.endpoint, values, method)
        for query in ("", "?key=", "?key=wrong", "?key=%C3%A9"):
            assert client.open(path + query, method=method).status_code == 401, path
    assert client.get("/api/nothing").status_code == 401
    answer = client.get(f"/api/objects/1/near?key={page.key}")
    assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "no-store")
    assert "Set-Cookie" not in client.get(f"/?key={page.key}").headers


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_another_site_is_refused_even_with_the_key(serve, finished, headers):
    page = serve(finished)
    answer = page.app.test_client().get(f"/api/status?key={page.key}", headers=headers)
    assert answer.status_code == 403
    assert not any(name.startswith("Access-Control") for name, _ in answer.headers)


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("tidy", {"minutes": -1}, "minutes"),
        ("tidy", {"minutes": float("nan")}, "minutes"),
        ("tidy", {}, "no robot has been chosen"),
        ("drive", {"ahead": 2}, "ahead"),
        ("drive", [], "expected"),
        ("stop", {}, "this page has no robot"),
        ("kinds", {"name": "a\nb"}, "name"),
        ("kinds", {"name": "x" * 101}, "name"),
        ("kinds/rename", {"name": "sock", "to": "ask"}, "cannot name a kind"),
        ("kinds/delete", {"name": "hat"}, "unknown label"),
        ("objects/99/label", {"name": "sock"}, "no object 99"),
        ("zones/add", {"corners": [[0, 0], [1, 1]]}, "corners"),
        ("setup/connect", {"robot": "lekiwi", "port": "/no/such/port"}, "not found"),
        ("setup/connect", {"robot": "../robot.yaml"}, "not found"),
    ],
)
def test_a_bad_request_is_explained(serve, finished, path, body, said):
    assert said in serve(finished).call(path, body, status=400)["error"]


def test_silent_browsers_and_large_requests_hold_nothing_up(serve, finished):
    page = serve(finished)
    with ExitStack() as stack:
        for _ in range(40):  # more than there are threads
            stack.enter_context(socket.create_connection(page.address)).sendall(b"GET /api/sta")
        began = time.monotonic()
        assert ask(page.url, "status")["objects"] == 12
        assert time.monotonic() - began < 5
    link = http.client.HTTPConnection(*page.address)
    link.request(
        "POST", f"/api/kinds?key={page.key}", headers={"Content-Length": MAX_BODY_BYTES + 1}
    )
    assert link.getresponse().status == 413
    link.close()


def test_a_kept_key_is_private_and_stays_out_of_a_log(robocsl, finished, tmp_path):
    key_file, log = tmp_path / "config/page.key", tmp_path / "log"
    words = "serve", "--state", finished, "--listen", "127.0.0.1:0"
    command = [sys.executable, "-m", "robocsl", *words]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as child:
        while child.poll() is None and "--link" not in log.read_text():
            time.sleep(0.05)
        port = log.read_text().split()[3].rstrip(".")
        link = "serve", "--link", "--key-file", key_file, "--listen"
        url = robocsl(*link, f"127.0.0.1:{port}", "--json").json["url"]
        assert ask(url, "status")["state"] == "idle"
        child.terminate()
    assert child.returncode == 130
    assert key_file.stat().st_mode & 0o077 == 0
    assert key_file.read_text().strip() not in log.read_text()
    shown = robocsl(*link, "0.0.0.0:8420")  # which listens on nothing
    assert "█" in shown.out
    assert "plain HTTP" in shown.err


def test_a_named_robot_is_simulated_on_loopback():
    with started("serve", "--robot", "hero2000", "--listen", ":0") as line:
        assert line["url"].startswith("http://127.0.0.1:")
        assert (
            ask(line["url"], "status").items() >= {"kind": "simulated", "state": "waiting"}.items()
        )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--listen", "8420"], "give an address and a port"),
        (["--listen", "127.0.0.1:70000"], "give an address and a port"),
        (["--link"], "--key-file"),
        (["--listen", ":0", "--key-file", __file__], "holds no key"),
        (["--listen", ":0", "--robot", "hero2000", "--world", "flat"], "no cameras"),
    ],
)
def test_a_bad_option_is_refused(robocsl, words, said):
    result = robocsl("serve", *words)
    assert result.status == 2
    assert said in result.err
