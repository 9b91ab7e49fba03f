"""The screens, in Chromium at a phone's size."""

import pytest
from playwright.sync_api import expect

from robocsl.config.settings import Settings
from robocsl.storage.home import load_zones
from tests.served import wait_until

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

MARKUP = '<img src=x onerror="throw 1">&amp;' + "w" * 60
SCREENS = "Home", "Questions", "Teach", "History", "Drive", "Set-up"


def go_to(phone, screen):
    phone.get_by_role("navigation").get_by_role("link", name=screen).tap()
    expect(phone.get_by_role("heading", level=1)).to_contain_text(screen)


def test_names_stay_text_and_every_screen_fits_with_its_stop(serve, finished, phone):
    page = serve(finished)
    page.call("kinds/rename", {"name": "sock", "to": MARKUP})
    with page.station.journal() as journal:
        journal.note("bin", name=MARKUP, tag=journal.bin_tags["toys"])
    phone.goto(page.url)
    expect(phone.locator(".map text", has_text=MARKUP[:20])).to_be_visible()
    for screen in SCREENS:
        go_to(phone, screen)
        if screen in ("Questions", "Teach", "History"):
            expect(phone.get_by_text(MARKUP).filter(visible=True).first).to_be_visible()
            phone.locator("summary").last.tap()
        phone.evaluate("scrollTo(0, 1e5)")
        expect(phone.get_by_role("button", name="Stop")).to_be_in_viewport(ratio=1)
        assert phone.evaluate("document.documentElement.scrollWidth") == 360
        for role in ("button", "link", "textbox", "combobox", "img"):
            unnamed = phone.get_by_role(role, name="", exact=True)
            assert unnamed.count() == 0, unnamed.first.evaluate("element => element.outerHTML")


def test_a_tap_answers_and_a_deletion_asks_first(serve, finished, phone):
    page = serve(finished)
    phone.goto(page.url + "#questions")
    phone.get_by_role("button", name="duck").first.tap()
    expect(phone.get_by_text("Learned as duck, with 2 look-alikes")).to_be_visible()
    expect(phone.get_by_text("No questions")).to_be_visible()
    go_to(phone, "Teach")
    phone.get_by_text("Its pictures").first.tap()
    phone.get_by_text("That was wrong").first.tap()
    phone.get_by_role("button", name="Delete its pictures").tap()
    assert (finished / "pictures/12-near.jpg").exists()
    phone.get_by_role("button", name="Delete for good").tap()
    expect(phone.get_by_text("5 lessons")).to_be_visible()
    assert not (finished / "pictures/12-near.jpg").exists()


def test_a_zone_is_drawn_by_dragging_or_by_keys(serve, finished, phone):
    phone.goto(serve(finished).url)
    phone.get_by_role("button", name="Mark an area").tap()
    laundry, toys = (each.bounding_box() for each in phone.locator(".map rect").all())
    phone.mouse.move(laundry["x"], laundry["y"])
    phone.mouse.down()
    phone.mouse.move(toys["x"] + toys["width"], toys["y"] + toys["height"])
    phone.mouse.up()
    phone.get_by_role("button", name="Keep out of it").tap()
    phone.get_by_role("button", name="Mark an area").press("Enter")
    for key in ("ArrowUp", "Shift+ArrowRight"):
        phone.keyboard.press(key)
    phone.get_by_role("button", name="Keep out of it").press("Enter")
    expect(phone.get_by_role("button", name="Remove no-go zone 2")).to_be_visible()
    dragged, typed = load_zones(finished).no_go
    assert [*dragged[0], *dragged[2]] == pytest.approx([0.25, 0.35, 1.55, 0.05], abs=0.03)
    assert typed[2][0] - typed[0][0] == pytest.approx(0.9, abs=0.02)
    phone.get_by_role("button", name="Remove no-go zone 1").tap()
    wait_until(lambda: load_zones(finished).no_go == (typed,))


def test_it_drives_while_held_and_says_when_the_connection_drops(serve, phone):
    page = serve(settings=Settings("lekiwi", "sim"))
    phone.goto(page.url + "#drive")
    state, world = phone.locator("#state"), page.station.session.emulator.world
    phone.get_by_role("button", name="Forward").hover()
    phone.mouse.down()
    while world.base.x < 0.02:
        phone.wait_for_timeout(50)
    phone.mouse.up()
    expect(state).to_have_text("Ready")
    phone.keyboard.down("ArrowLeft")
    expect(state).to_have_text("Being driven by hand")
    phone.context.set_offline(True)
    expect(phone.get_by_role("alert")).to_contain_text("What you see is old")
    wait_until(lambda: page.station.job is None, 5)
    phone.context.set_offline(False)
    expect(phone.get_by_role("alert")).to_be_hidden()
    assert page.station.job is None  # the key is still down, but must be pressed again
    phone.keyboard.press("Escape")
    phone.get_by_role("button", name="Release the stop").tap()
    expect(state).to_have_text("Ready")
