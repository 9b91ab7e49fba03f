"""The routes that set a robot up."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from flask import Blueprint, Response

from robocsl.config.cameras import is_board_calibrated
from robocsl.config.settings import Settings
from robocsl.config.site import make_folder
from robocsl.errors import InputError, RobocslError, require_extra
from robocsl.perception.camera.calibration.knocks import KNOCKED
from robocsl.robot.cameras.tags import BIN_TAGS, WALL_TAGS
from robocsl.robot.drivers.discovery import list_ports
from robocsl.runtime import setup
from robocsl.runtime.jobs import Jobs
from robocsl.runtime.station import Station
from robocsl.storage import home
from robocsl.storage.history import History
from robocsl.ui.web import bodies
from robocsl.ui.web.bodies import body
from robocsl.ui.web.robot import Json

ROBOTS = {
    "lekiwi-stock": "LeKiwi, with two cameras",
    "lekiwi": "LeKiwi, with a sonar",
    "so101": "SO-101 arm, with a sonar",
    "hero2000": "HERO 2000",
}
_SPARE_TAGS, _GOOD_PIXELS = 3, 1.0


def setup_routes(station: Station, jobs: Jobs, offered: Sequence[str]) -> Blueprint:
    """The page can open only the ports that are found, and those that are `offered`."""
    routes = Blueprint("setup", __name__)

    def ports() -> dict[str, str]:
        own = (station.settings.port, station.settings.sonar_port) if station.settings else ()
        found = sorted(list_ports().items(), key=lambda each: each[1] == "n/a")
        return dict.fromkeys([*offered, *filter(None, own)], "") | dict(found)

    @routes.get("/setup")
    def progress() -> Json:
        settings, history = station.settings, station.history()
        return {
            "robots": list(ROBOTS.items()),
            "ports": list(ports().items()),
            "robot": settings and settings.robot,
            "port": settings and settings.port,
            "bins": history.bin_tags,
            "no_stairs": home.load_zones(station.folder).has_no_drops,
            "residuals": list(jobs.residuals.items()),
            **(_cameras(settings, history) if settings else {}),
        }

    @routes.post("/setup/connect")
    def connect() -> Json:
        asked = body(bodies.Connect)
        if asked.robot not in ROBOTS or {asked.port, asked.sonar_port} - {None, *ports()}:
            raise InputError("that robot or port was not found; look again")
        jobs.connect(asked.robot, asked.port, asked.sonar_port)
        return {}

    @routes.post("/setup/camera")
    def change_camera() -> Json:
        asked = body(bodies.CameraChange)
        jobs.change_camera(asked.name, asked.source)
        return {}

    @routes.post("/setup/no-stairs")
    def confirm_no_stairs() -> Json:
        make_folder(station.folder)
        zones = home.load_zones(station.folder)
        home.save_zones(station.folder, zones.model_copy(update={"has_no_drops": True}))
        return {}

    @routes.post("/setup/calibrate")
    def calibrate() -> Json:
        jobs.calibrate()
        return {}

    @routes.post("/setup/bin")
    def add_bin() -> Json:
        jobs.read_bin_tag(body(bodies.Named).name)
        return {}

    @routes.get("/sheets.pdf")
    def sheets() -> Response:
        require_extra("a sheet of tags", "camera", "cv2")
        from robocsl.ui.report.tag_sheets import tag_sheets

        known = station.history().bin_tags
        spare = islice((tag for tag in BIN_TAGS if tag not in known.values()), _SPARE_TAGS)
        walls = ((None, tag) for tag in WALL_TAGS[:_SPARE_TAGS])
        pdf = tag_sheets([*known.items(), *(("new bin", tag) for tag in spare), *walls], True)
        attachment = {"Content-Disposition": "attachment; filename=robocsl-sheets.pdf"}
        return Response(pdf, mimetype="application/pdf", headers=attachment)

    return routes


def _cameras(settings: Settings, history: History) -> Json:
    try:
        cameras = settings.spec().cameras
    except RobocslError:  # connecting reports it
        return {}
    quality = None
    if is_board_calibrated(cameras):
        saved = settings.calibration_store.path
        made = saved.stat().st_mtime if saved.exists() else 0
        knocks = (datetime.fromisoformat(e.time) for e in history.events if e.reason == KNOCKED)
        error = max(camera.board_error or 0 for camera in cameras.values())
        grade = "good" if error <= _GOOD_PIXELS else "fair"
        is_knocked = any(time.timestamp() > made for time in knocks)
        quality = {"grade": "knocked" if is_knocked else grade, "pixels": error}
    return {
        "sources": {name: camera.source for name, camera in cameras.items()},
        "devices": setup.find_cameras() if setup.has_own_cameras(settings) else [],
        "calibration": quality,
    }
