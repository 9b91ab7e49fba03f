"""The routes that show and move the robot."""

import io
import math
from itertools import takewhile
from typing import Any

from flask import Blueprint, Response, abort, request
from PIL import Image

from robocsl.errors import InputError
from robocsl.io.documents import validate
from robocsl.io.pictures import read_picture
from robocsl.robot.interfaces import Twist
from robocsl.runtime.jobs import Jobs
from robocsl.runtime.station import Station
from robocsl.storage import home
from robocsl.ui.report.home_map import LEGEND, home_svg
from robocsl.ui.web import bodies
from robocsl.ui.web.bodies import body

Json = dict[str, Any]


def robot_routes(station: Station, jobs: Jobs) -> Blueprint:
    routes = Blueprint("robot", __name__)

    @routes.get("/status")
    def status() -> Json:
        history, settings = station.history(), station.settings
        this_run = takewhile(lambda event: event.event != "start", reversed(history.events))
        return {
            "state": station.state(),
            "job": station.job,
            "activity": station.activity(),
            "robot": history.robot,
            "kind": settings and settings.kind,
            "connected": station.session is not None,
            "cameras": {name: station.camera_faults.get(name) for name in station.cameras},
            "pausing": station.is_pausing(),
            "fetches": station.errand is not None,
            "stopped_by": station.stopped_by,
            "outcome": station.outcome,
            "problem": station.problem,
            "prompt": station.prompt,
            "warnings": sorted({e.reason or "" for e in this_run if e.event == "warning"})[:5],
            "objects": len(history.handled),
            "questions": sum(record.is_open_question for record in history.records),
            "revision": history.whole_bytes,
        }

    @routes.get("/map")
    def draw() -> Json:
        overview, history = station.overview(), station.history()
        number = request.args.get("mark", type=int)
        mark = None if number is None else history.record(number).place
        return {
            "svg": overview and home_svg(overview, history, mark=mark),
            "legend": LEGEND,
            "zones": overview.zones if overview else (),
            "takes_zones": (station.folder / home.MAP).exists(),
        }

    @routes.post("/zones/<any(add, remove):change>")
    def change_zones(change: str) -> Json:
        corners = body(bodies.Zone).corners
        if not (station.folder / home.MAP).exists():
            raise InputError("there is no map to draw a zone on; let the robot make one first")
        with station.journal():  # which one writer holds at a time
            zones = home.load_zones(station.folder)
            no_go = [zone for zone in zones.no_go if zone != corners] + [corners] * (
                change == "add"
            )
            changed = validate(dict(zones) | {"no_go": no_go}, home.Zones, "the zones")
            home.save_zones(station.folder, changed)
        return {}

    @routes.get("/cameras/<name>")
    def frame(name: str) -> Response:
        camera, jpeg = station.cameras.get(name), station.watch(name)
        if camera is None:
            abort(404, "There is no such camera.")
        if not jpeg:
            return Response(status=204)
        upright = Image.fromarray(read_picture(jpeg)).rotate(
            -90 * camera.spec.quarter_turns, expand=True
        )
        upright.save(encoded := io.BytesIO(), "JPEG", quality=60)
        return Response(encoded.getvalue(), mimetype="image/jpeg")

    @routes.post("/<any(stop, release, proceed, pause, resume, home):command>")
    def obey(command: str) -> Json:
        {
            "stop": station.stop,
            "release": station.release,
            "proceed": station.proceed,
            "pause": lambda: station.submit("pause"),
            "resume": lambda: station.submit("resume"),
            "home": jobs.go_home,
        }[command]()
        return {}

    @routes.post("/tidy")
    def tidy() -> Json:
        asked = body(bodies.Tidy)
        jobs.tidy(asked.minutes, asked.part)
        return {}

    @routes.post("/teach")
    def teach() -> Json:
        jobs.teach(body(bodies.Named).name)
        return {}

    @routes.post("/drive")
    def drive() -> Json:
        asked = body(bodies.Drive)
        size = max(math.hypot(asked.ahead, asked.left), 1)
        way = Twist(asked.ahead / size, asked.left / size, asked.turn)
        return {"ticket": jobs.drive(way, asked.ticket)}

    return routes
