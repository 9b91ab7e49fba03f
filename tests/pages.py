"""A made-up state folder, and ways to serve the owner's page and to open it."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import urllib.request
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np

from robocsl.config.ros_map import FREE, OCCUPIED, RosMap, write_map
from robocsl.decide.case import Reading
from robocsl.decide.costs import CostBreakdown, ErrorCost, TimeCost
from robocsl.decide.task import Measurement, Task
from robocsl.mission.kinds import set_destination
from robocsl.runtime.client import open_session
from robocsl.runtime.station import Station
from robocsl.sim.physics_choice import BUILT_IN
from robocsl.storage import home
from robocsl.storage.journal import Journal
from robocsl.storage.pictures import PictureStore
from robocsl.storage.records import Record, Trace
from robocsl.ui.web.app import make_app, serving
from tests.served import wait_until

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
KEY = "the-key-of-a-test-server"
VIEWS = "far", "near", "front", "left", "above", "right"
RULES = {"sock": "laundry", "duck": "toys", "shoe": "leave"}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def made_up_state(folder, objects, pictured=40):
    """A finished state folder. Every fourth object is a question, and those all look alike."""
    rng, kinds = np.random.default_rng(0), list(RULES)
    task = Task(
        tuple(Measurement(v, is_picture=True) for v in VIEWS),
        (),
        ErrorCost(1),
        TimeCost(),
        ask_cost=1,
    )
    looks, places = rng.normal(size=(4, 448)), {}
    with closing(Journal(folder, "lekiwi-stock", simulated=True, labels_are_kinds=True)) as journal:
        for kind, bin in RULES.items():
            set_destination(journal, kind, bin)
        for index in range(objects):
            vectors = (looks[index % 4] + rng.normal(0, 0.1, (6, 448))).astype(np.float16).tolist()
            kind = [*kinds, None][index % 4]
            record = Record(
                readings=tuple(
                    Reading(v, {v: tuple(x)}) for v, x in zip(VIEWS, vectors, strict=True)
                ),
                decided_after=6,
                decision=kind,
                label=kind,
                taught=kind if index < 60 else None,
                cost=CostBreakdown(0, 0, 0),
                bin=None if kind in (None, "shoe") else RULES[kind],
                place=tuple(rng.uniform(0.5, 2.5, 2).tolist()),
            )
            if kind is None and index >= objects - 200:
                likeliest = ("sock", 0.3), ("duck", 0.2)
                record = replace(record, question="the learner is unsure", likeliest=likeliest)
            number = journal.add_object(record, Trace(), task, "tcsc").number
            if index >= objects - pictured:
                picture = np.full((160, 160, 3), rng.integers(40, 220, 3), np.uint8)
                PictureStore(folder).save(number, dict.fromkeys(VIEWS, picture))
                places[number] = record.place
        tags = {tag: (0.4 + n, 0.35, 1.57) for n, tag in enumerate(journal.bin_tags.values())}
    cells = np.pad(np.full((60, 80), FREE, np.int8), 1, constant_values=OCCUPIED)
    write_map(folder / home.MAP, RosMap(cells, 0.05))
    survey = home.Survey(tags=tags, path=((3, 1), (2, 2), (1, 2)), pose=(1, 2, 3), objects=places)
    home.save_survey(folder, survey)
    return folder


@contextmanager
def started(*words):
    """Run a command that serves, and yield its first line."""
    command = [sys.executable, "-m", "robocsl", *map(str, words), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        try:
            yield json.loads(child.stdout.readline())
        finally:
            child.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        with closing(browser):
            yield browser


def ask(url, path, body=None):
    parts = urlsplit(url)
    address = f"http://{parts.netloc}/api/{path}{'&' if '?' in path else '?'}{parts.query}"
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(address, data, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


@contextmanager
def station_served(state, settings, scratch, offered=(), learner="tcsc", scene=None):
    """Serve a station in this process, on a loopback port. Yields it, its app and its link."""

    def opener(chosen, folder):
        return open_session(chosen, scene, folder, learner, 0, 1.0, None, BUILT_IN, False)

    with ExitStack() as stack:
        station = stack.enter_context(closing(Station(opener, settings, state, scratch)))
        app, ended = make_app(station, KEY, offered), threading.Event()
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.enter_context(serving(app, listener))
        robot = threading.Thread(target=station.serve, args=(ended.is_set,))
        robot.start()
        stack.callback(robot.join)
        stack.callback(lambda: (ended.set(), station.job and station.stop()))
        if settings is not None:
            station.release()
            wait_until(lambda: station.job is None, 120)
            assert station.session, station.problem
        yield station, app, f"http://127.0.0.1:{listener.getsockname()[1]}/?key={KEY}"
