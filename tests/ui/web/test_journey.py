"""From unboxing to a tidy floor, on a phone. `ROBOCSL_FIGURES=docs/figures` saves its screens."""

import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.pages import started

pytestmark = [pytest.mark.journey, pytest.mark.browser, pytest.mark.model, pytest.mark.world]

PATIENCE = 900_000  # Milliseconds, for the robot.


class Owner:
    def __init__(self, page):
        self.page, self.screens = page, []

    def open(self, screen):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).tap()

    def tap(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.tap(timeout=60_000)

    def wait_for(self, state):
        """Fail at once if the robot reports a fault instead."""
        wanted = self.page.locator("#state", has_text=re.compile(f"^{state}"))
        fault = self.page.locator(".notice.bad")
        expect(wanted.or_(fault).first).to_be_visible(timeout=PATIENCE)
        assert fault.all_inner_texts() == []

    def keep_screen(self, showing=None):
        if os.environ.get("ROBOCSL_FIGURES"):
            if showing:
                showing.evaluate("element => (element.scrollIntoView(), scrollBy(0, -10))")
            self.page.wait_for_timeout(1200)
            expect(self.page.locator("#toast")).to_be_hidden(timeout=10_000)
            self.screens.append(
                np.array(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"))
            )

    def save_screens(self, name):
        if screens := [
            np.pad(s, ((8, 8), (8, 8), (0, 0)), constant_values=205) for s in self.screens
        ]:
            Image.fromarray(np.hstack(screens)).save(
                Path(os.environ["ROBOCSL_FIGURES"], name), quality=85
            )
        self.screens = []


def test_a_flawed_robot_is_set_up_and_taught_and_fetches_what_it_asked_about(phone, tmp_path):
    emulate = "emulate", "--robot", "lekiwi-stock", "--flawed", "--world", "nursery", "--seed", 3
    serve = "serve", "--state", tmp_path / "state", "--listen", "127.0.0.1:0"
    with started(*emulate) as robot, started(*serve, "--port", robot["port"]) as server:
        owner = Owner(phone)
        phone.goto(server["url"])
        set_up(owner)
        teach(owner)
        before = tidy(owner, lambda: json.loads(Path(robot["truth"]).read_text())["world"])
        truth = json.loads(Path(robot["truth"]).read_text())["world"]
    assert truth["binned"] > before["binned"] >= 4
    assert truth["misbinned"] == 0


def set_up(owner):
    page = owner.page
    expect(page.get_by_label("Port", exact=True)).to_have_value(re.compile("robocsl-.*/port$"))
    owner.tap("Connect")
    owner.wait_for("Ready")
    expect(page.get_by_alt_text("What the wrist camera sees")).to_have_js_property(
        "naturalWidth", 480, timeout=60_000
    )
    owner.keep_screen(page.get_by_role("heading", name="Check the cameras"))
    with page.expect_download(timeout=60_000) as sheets:
        page.get_by_role("link", name="Get the sheets").tap()
    assert Path(sheets.value.path()).read_bytes().startswith(b"%PDF")
    owner.tap("It can reach no stairs")
    owner.tap("Calibrate")
    owner.wait_for("Waiting for you")
    owner.keep_screen(page.get_by_role("heading", name="Set-up"))
    owner.tap("Done, go on")
    owner.wait_for("Looking at the board")
    owner.wait_for("Ready")
    expect(page.get_by_text("The calibration is good")).to_be_visible()
    page.get_by_label("The bin's name").fill("toys")
    owner.tap("Read its tag")
    expect(page.get_by_text("toys has tag")).to_be_visible(timeout=60_000)
    page.get_by_text("What it found").tap()
    owner.keep_screen(page.get_by_role("heading", name="Calibrate"))
    owner.save_screens("page-set-up.jpg")


def teach(owner):
    page = owner.page
    owner.open("Teach")
    for number, kind in enumerate(["duck", "car", "duck", "car", "duck"]):
        if number < 2:
            page.get_by_label("A new kind").fill(kind)
            page.get_by_label("Where it goes").select_option("toys")
        owner.tap("Teach it" if number < 2 else f"Teach {kind}")
        expect(page.locator("#state")).not_to_have_text("Ready", timeout=60_000)
        owner.wait_for("Ready")
    expect(page.get_by_text("3 lessons · goes in toys")).to_be_visible()
    expect(page.get_by_text("2 lessons · goes in toys")).to_be_visible()
    owner.keep_screen(page.get_by_role("heading", name="Teach", exact=True))


def tidy(owner, truth):
    """Returns the simulator's score from just before the answer."""
    page = owner.page
    owner.open("Home")
    owner.tap("Start tidying")
    owner.wait_for("Waiting for answers")
    expect(page.get_by_role("img", name="The map: 1 bin")).to_be_visible()
    owner.keep_screen(page.get_by_role("heading", name="Tidy"))
    assert "knocked" not in page.locator("#notices").inner_text()
    before = truth()
    owner.open("Questions")
    question = bluest(page, page.get_by_role("listitem").filter(has_text="What is this?"))
    expect(question.get_by_role("img", name="Where it lies on the map")).to_be_visible()
    number = question.get_by_alt_text("Object").get_attribute("alt")
    owner.keep_screen(question)
    question.get_by_text("Something else").tap()
    question.get_by_label("A new kind").fill("brick")
    question.get_by_label("Where it goes").select_option("toys")
    question.get_by_role("button", name="Save").tap()
    owner.wait_for("Taking the brick")
    owner.wait_for("(Ready|Waiting)")
    owner.open("History")
    entry = page.get_by_role("listitem").filter(has=page.get_by_alt_text(number, exact=True))
    expect(entry).to_contain_text("brickPut in toys")
    owner.keep_screen()
    owner.save_screens("page-every-day.jpg")
    return before


def bluest(page, questions):
    """As an owner would, pick the brick out by its picture."""
    expect(questions.first).to_be_visible()

    def blueness(question):
        source = page.url.partition("/?")[0] + question.get_by_alt_text("Object").get_attribute(
            "src"
        )
        picture = Image.open(io.BytesIO(page.request.get(source).body())).resize((5, 5))
        red, _, blue = picture.getpixel((2, 2))
        return blue - red

    return max(questions.all(), key=blueness)
