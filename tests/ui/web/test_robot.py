"""The page's jobs, on simulated and emulated robots."""

import time

import pytest

from robocsl.config.settings import Settings
from robocsl.config.site import Site, load_site, save_site
from robocsl.runtime import setup
from robocsl.runtime.jobs import LEASE_SECONDS
from tests.served import served, wait_until


@pytest.fixture(autouse=True)
def _unpaced(monkeypatch):
    monkeypatch.setattr("robocsl.runtime.station._SIMULATOR_SPEED_UP", 1e6)


@pytest.fixture
def kiwi(serve, tmp_path):
    """A LeKiwi with a sonar, which the page has connected to on the emulator's ports."""
    with served("lekiwi") as robot:
        page = serve(tmp_path / "state", offered=[robot.port, robot.sonar_port])
        choice = {"robot": "lekiwi", "port": robot.port, "sonar_port": robot.sonar_port}
        assert page.do("setup/connect", choice)["connected"]
        yield page, robot
        page.station.close()


def test_a_sonar_robot_is_taught_and_tidies_within_its_time(serve):
    page = serve()
    assert page.do("setup/connect", {"robot": "lekiwi"})["state"] == "waiting"
    assert "mid-wrap" in [each["kind"] for each in page.call("kinds")["kinds"]]
    assert page.do("teach", {"name": "mid-wrap"})["outcome"].startswith("It has learned one more")
    assert 1 < page.do("tidy", {"minutes": 1})["objects"] < 8
    assert page.call("objects")["objects"][0]["readings"]
    assert "no grasp" in page.call("objects/1/label", {"name": "hat"}, status=400)["error"]


def test_a_run_is_paused_resumed_stopped_and_sent_home(serve, robocsl, tmp_path):
    page = serve(tmp_path / "state", Settings("hero2000", "sim"))
    station = page.station
    page.call("tidy", {})
    assert "busy" in page.call("tidy", {}, status=400)["error"]
    wait_until(lambda: station.history().records)
    page.call("pause", {})
    wait_until(lambda: station.state() == "paused")
    assert robocsl("status", "--state", station.folder, "--json").json["state"] == "paused"
    assert station.session.channel.events()[-1].state == "paused"
    met = len(station.history().records)
    page.call("resume", {})
    wait_until(lambda: len(station.history().records) > met)
    assert page.do("stop", {})["stopped_by"] == "stopped by the page"
    assert "release" in page.call("tidy", {}, status=400)["error"]
    assert page.do("release", {})["state"] == "waiting"
    met = len(station.history().records)
    page.call("tidy", {})
    wait_until(lambda: len(station.history().records) > met)
    page.do("home", {})
    assert station.history().events[-1].reason == "it was sent home"


@pytest.mark.parametrize(("robot", "scene"), [("lekiwi", "room"), ("hero2000", "hall")])
def test_a_room_is_drawn_and_driving_by_hand_is_kept_track_of(serve, robot, scene):
    page = serve(settings=Settings(robot, "sim"), scene=scene)
    assert page.call("map")["svg"] is None
    page.do("tidy", {"minutes": 0.2})
    assert "<title>The robot</title>" in page.call("map")["svg"]
    believed, truth = page.station.session.robot, page.station.session.emulator.world
    before = believed.odometry, truth.base
    while truth.base.distance_to(before[1]) < 0.03:
        page.do("drive", {"ahead": -1, "ticket": time.monotonic()})
    moved = believed.odometry.seen_from(before[0]), truth.base.seen_from(before[1])
    assert moved[0].x == pytest.approx(moved[1].x, rel=0.2)


def test_the_wheels_turn_only_while_fresh_requests_come(kiwi):
    page, robot = kiwi
    assert (load_site().port, load_site().emulated) == (robot.port, True)
    start, old = robot.emulator.world.base, page.call("drive", {})["ticket"]
    time.sleep(LEASE_SECONDS)
    page.do("drive", {"ahead": 1, "ticket": old})  # as if the network had held it up
    assert robot.emulator.world.base == start

    def hold():
        page.call("drive", {"ahead": 1, "ticket": page.call("drive", {"ahead": 1})["ticket"]})
        return robot.is_driving()

    wait_until(hold)
    wait_until(lambda: not robot.is_driving(), 5)  # with no word from the browser
    wait_until(hold)
    page.call("stop", {})
    wait_until(lambda: not robot.is_driving(), 5)
    page.call("drive", {"ahead": 1, "ticket": time.monotonic()}, status=400)


def test_a_pulled_cable_is_reported_and_the_robot_comes_back(kiwi):
    page, robot = kiwi
    robot.emulator.faults.add("unplug")
    wait_until(lambda: not robot.folder.joinpath("port").exists())
    assert "plugged in" in page.do("tidy", {})["stopped_by"]
    robot.emulator.faults.clear()
    wait_until(lambda: robot.folder.joinpath("port").exists())
    assert page.do("release", {})["state"] == "waiting"


def test_cameras_are_found_swapped_and_turned_and_other_changes_stay(tmp_path, monkeypatch):
    (sockets := tmp_path / "v4l/by-path").mkdir(parents=True)
    for name, device in {
        "usb-1-video-index0": 0,
        "usb-1-video-index1": 1,
        "usb-2-video-index0": 2,
    }.items():
        (tmp_path / f"video{device}").touch()
        (sockets / name).symlink_to(tmp_path / f"video{device}")
    monkeypatch.setattr(setup, "_VIDEO", tmp_path)
    first, second = setup.find_cameras()
    changes = {
        "base": {"speed": "0.1 m/s"},
        "cameras": {"front": {"source": first}, "wrist": {"source": second}},
    }
    save_site(Site(robot="lekiwi-stock", port=str(tmp_path / "unplugged"), changes=changes))
    settings = Settings(None, None)
    settings.calibration_store.save("board", {"cameras": {"front": {"board_error": 0.2}}})
    settings = setup.change_camera(setup.change_camera(settings, "front", second), "wrist", None)
    spec = Settings(None, None).spec()
    front, wrist = spec.cameras.values()
    assert (front.source, wrist.source, wrist.quarter_turns) == (second, first, 2)
    assert (spec.base.speed, front.board_error) == (0.1, None)


def test_a_real_robot_waits_for_the_word_on_stairs(serve, tmp_path):
    page = serve(tmp_path / "state")
    page.station.settings = Settings("lekiwi-stock", str(tmp_path / "unplugged"))
    assert "stairs" in page.call("setup/calibrate", {}, status=400)["error"]
    page.call("setup/no-stairs", {})
    assert "no such port" in page.do("setup/calibrate", {})["problem"]


def test_an_emulator_does_not_oust_a_real_robots_site(serve, tmp_path):
    save_site(real := Site(robot="hero2000", port=str(tmp_path / "unplugged")))
    with served("hero2000") as robot:
        page = serve(tmp_path / "state", offered=[robot.port])
        assert page.do("setup/connect", {"robot": "hero2000", "port": robot.port})["connected"]
        page.station.close()
    assert load_site() == real
