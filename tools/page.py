"""Times the owner's page: its stop, a dropped connection, its delay, and a long history."""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from robocsl.config.settings import Settings
from robocsl.robot.drivers.registry import find_backend
from robocsl.robot.ports.port import SerialPort
from robocsl.ui.web.app import SWITCH_SECONDS
from tests.pages import PHONE, ask, chromium, made_up_state, started, station_served
from tests.served import wait_until
from tools.common import print_table


def time_stops(folder, trials, times):
    """From a request's sending to the wheels' stop packet on the port, in real time."""
    written, write, rng = [], SerialPort.write, random.Random(0)

    def noted(port, data):
        write(port, data)
        if len(data) == len(stop) and data[:8] == stop[:8]:  # the wheels' speeds
            written.append((time.monotonic(), data == stop))

    def is_driving():
        return written and not written[-1][1]

    def stopped_after(moment):
        return (
            wait_until(lambda: [t for t, is_stop in written if is_stop and t > moment])[0] - moment
        )

    with started("emulate", "--robot", "lekiwi-stock", "--world", "flat", "--speed-up", 1) as robot:
        settings = Settings("lekiwi-stock", robot["port"])
        stop = find_backend(settings.spec()).stop
        with (
            patch.object(SerialPort, "write", noted),
            station_served(folder / "stops", settings, folder) as (station, _, url),
        ):
            for trial in range(trials):
                ticket, until = 0, time.monotonic() + rng.uniform(0.7, 1.2)
                while time.monotonic() < until or not is_driving():
                    station.watch("front")
                    ticket = ask(url, "drive", {"turn": (-1) ** trial, "ticket": ticket})["ticket"]
                    dropped = time.monotonic()
                    time.sleep(0.06)
                times["Wheels stop after a dropped connection"].append(stopped_after(dropped))
                wait_until(lambda: station.job is None)
            for _ in range(trials):
                ask(url, "tidy", {})
                wait_until(lambda: is_driving() and station.session.skills.senses.is_busy, 300)
                sent = time.monotonic()
                ask(url, "stop", {})
                times["Wheels stop after Stop, during perception"].append(stopped_after(sent))
                wait_until(lambda: station.job is None)
                ask(url, "release", {})
                wait_until(lambda: station.job is None)


def time_screens(folder, objects, trials, times):
    """In Chromium, from a change or a tap until the screen shows it."""

    @contextmanager
    def timed(what):
        began = time.monotonic()
        yield
        times[what].append(time.monotonic() - began)

    def shows(selector, text=""):
        script = "([css, text]) => document.querySelector(css)?.textContent.includes(text)"
        page.wait_for_function(script, arg=[selector, text])

    state = made_up_state(folder / "long", objects)
    with station_served(state, None, folder) as (station, _, url), chromium() as browser:
        with timed("Reading the journal, once"):
            station.history()
        page = browser.new_page(**PHONE, bypass_csp=True)
        page.goto(url)
        for trial in range(trials):
            shows(".map svg")
            time.sleep(trial % 7 * 0.05)
            with timed("The screen shows a change of state"):
                station.problem = f"change {trial}."
                shows("#notices", f"hange {trial}.")
            for screen in ("questions", "kinds", "history", "home"):
                with timed(f"Opening a screen, with {objects:,} objects"):
                    page.evaluate(f"location.hash = '{screen}'")
                    shows(f"[aria-current][href='#{screen}']")
                    shows(".map svg" if screen == "home" else "li.card")
        page.evaluate("location.hash = 'questions'")
        shows("li .chip")
        with timed("An answer that settles 49 look-alikes"):
            page.evaluate("document.querySelector('li .chip').click()")
            shows("#toast", "49 look-alikes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--objects", type=int, default=5000)
    given, times = parser.parse_args(), defaultdict(list)
    sys.setswitchinterval(SWITCH_SECONDS)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, ROBOCSL_CONFIG=folder):
        time_stops(Path(folder), given.trials, times)
        time_screens(Path(folder), given.objects, given.trials, times)
    rows = [
        [what, len(t), round(1000 * np.median(t)), round(1000 * max(t))]
        for what, t in times.items()
    ]
    print_table(["Time", "Trials", "Median, ms", "Worst, ms"], rows)


if __name__ == "__main__":
    main()
