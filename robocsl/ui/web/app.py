"""The page's server: who may use it, its limits, and how errors are told."""

import hmac
import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from flask import Flask, Response, abort, jsonify, render_template, request, send_from_directory
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from robocsl.errors import HardwareError, RobocslError
from robocsl.runtime.jobs import Jobs
from robocsl.runtime.station import Station
from robocsl.ui.web.lessons import lesson_routes
from robocsl.ui.web.robot import robot_routes
from robocsl.ui.web.setup import setup_routes

MAX_BODY_BYTES = 64 << 10
SWITCH_SECONDS = 0.001
"""For Python's threads, so that a stop need not queue behind the robot's thinking."""

_STATIC = Path(__file__).with_name("static")
_THREADS, _CONNECTIONS, _SILENT_SECONDS = 16, 200, 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # so that a deleted picture is not kept by a browser either
}
_NO_KEY = "This page needs its key. Open the link that `robocsl serve` printed."


def make_app(station: Station, key: str, offered_ports: Sequence[str] = ()) -> Flask:
    """There are no cookies, so a request from another site carries nothing that would admit it."""
    app = Flask(__name__, static_folder=None, template_folder=_STATIC)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES

    @app.before_request
    def admit() -> None:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = (request.view_args or {}).get("key") or request.args.get("key") or bearer
        if not hmac.compare_digest(given.encode(errors="replace"), key.encode()):
            abort(401, _NO_KEY)
        origin = request.headers.get("Origin", "//" + request.host)
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if request.path != "/" and (is_foreign or origin.partition("//")[2] != request.host):
            abort(403, "Another site may not use this page.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(RobocslError)
    def refuse(error: RobocslError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 503 if isinstance(error, HardwareError) else 400

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> tuple[Response, int]:
        if request.path.startswith("/api/"):
            return jsonify(error=error.description), error.code or 500
        return Response(error.description, mimetype="text/plain"), error.code or 500

    @app.get("/")
    def page() -> str:
        return render_template("index.html", files=f"/files/{key}")

    @app.get("/files/<key>/<name>")
    def file(key: str, name: str) -> Response:
        return send_from_directory(_STATIC, name)

    app.logger.addFilter(lambda record: key not in record.getMessage())
    jobs = Jobs(station)
    for routes in (
        robot_routes(station, jobs),
        lesson_routes(station),
        setup_routes(station, jobs, offered_ports),
    ):
        app.register_blueprint(routes, url_prefix="/api")
    return app


@contextmanager
def serving(app: Flask, listener: socket.socket) -> Iterator[None]:
    """One thread buffers every request and answer, so a slow browser holds up no other."""
    logging.getLogger("waitress").setLevel(logging.CRITICAL)  # its messages can quote a path
    server = create_server(
        app,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        channel_timeout=_SILENT_SECONDS,
        cleanup_interval=5,
        max_request_body_size=MAX_BODY_BYTES,
        max_request_header_size=16 << 10,
        ident="robocsl",
    )

    def run() -> None:
        with suppress(OSError, ValueError):  # its sockets are closed under it at the end
            server.run()

    threading.Thread(target=run, daemon=True).start()
    try:
        yield
    finally:
        server.close()
        server.task_dispatcher.shutdown(timeout=1)
