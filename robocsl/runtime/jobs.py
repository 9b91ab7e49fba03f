"""What the owner can ask of a station's robot. Each method checks the request, and returns."""

import time
from dataclasses import replace
from functools import partial

from robocsl.config.settings import SIMULATOR, Settings
from robocsl.errors import InputError
from robocsl.mission.kinds import add_bin, kind_named
from robocsl.mission.overview import Point
from robocsl.mission.owner import Teaching
from robocsl.robot.cameras.tags import BIN_TAGS
from robocsl.robot.interfaces import Twist
from robocsl.robot.kinematics.frames import Pose
from robocsl.runtime import setup
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.station import Station, Work
from robocsl.storage.home import load_zones
from robocsl.storage.records import Record

LEASE_SECONDS = 0.35
"""The wheels stop this long after the last answer that the driver is known to have had."""

_DRIVE_PERIOD, _DRIVE_STEP, _DRIVE_SHARE = 0.04, 0.1, 0.6
_ANSWER_MINUTES, _LESSON_SECONDS = 30, 300


class Jobs:
    def __init__(self, station: Station) -> None:
        self._station = station
        self._way, self._lease = Twist(), 0.0
        self.residuals: dict[str, str] = {}
        """Of the latest calibration."""

    def tidy(self, minutes: float | None, part: tuple[Point, ...] | None) -> None:
        """Afterwards it stays ready, for a while, to fetch what the owner answers for."""
        options = RunOptions(supervise="none", minutes=minutes, part=part)

        def work() -> str:
            self._station.start_afresh()
            return self._tidy(options, set())

        self._begin_moving("tidy", work)

    def teach(self, kind: str) -> None:
        station, session = self._station, self._station.connected()
        kind = session.label_reader()(kind)

        def work() -> str:
            name, ended = station.last_job
            if name != "teach" or time.monotonic() - ended > _LESSON_SECONDS:
                station.start_afresh()
            if station.cameras:
                setup.show(session, self._settings, "thing", kind_named(kind, session.journal))
                options = RunOptions(owner=Teaching(kind))
            else:  # the simulator sets out its own objects, and knows what they are
                options = RunOptions(teacher=(lambda _: kind) if self._settings.port else None)
            records = list(session.run(1, options))
            if not records or records[0].skipped:
                raise InputError(records[0].skipped if records else "no object was found")
            return f"It has learned one more {records[0].taught}"

        self._begin_moving("teach", work)

    def go_home(self) -> None:
        station, session = self._station, self._station.connected()
        if station.job is not None:
            return station.submit("home")

        def work() -> str:
            list(session.run(0, RunOptions(supervise="none")))
            return ""

        return self._begin_moving("home", work)

    def drive(self, way: Twist, ticket: float) -> float:
        """`way` is in shares of the top speeds. `ticket` is what the previous call returned.

        The lease runs from the ticket's time, so a request that was held up moves nothing.
        """
        station, now = self._station, time.monotonic()
        robot = station.connected().robot
        if robot.spec.base is None or (way.left and not (robot.limiter.can_slide)):
            raise InputError("this robot cannot drive that way")
        self._way, self._lease = way, min(ticket, now) + LEASE_SECONDS if any(way) else 0.0
        if station.job != "drive" and any(way):
            station.begin("drive", partial(station.connected().perform, self._drive))
        return now

    def connect(self, robot: str, port: str | None, sonar_port: str | None) -> None:
        """With no port, it is the simulator."""
        station = self._station
        chosen = Settings(robot, port or SIMULATOR, sonar_port)

        def work() -> None:
            station.close()
            station.settings = setup.adopt(chosen) if port else chosen
            station.open()

        station.begin("connect", work, despite_stop=True)

    def change_camera(self, name: str, source: str | None) -> None:
        def work() -> None:
            self._station.settings = setup.change_camera(self._settings, name, source)
            self._station.open()

        self._station.begin("connect", work, despite_stop=True)

    def calibrate(self) -> None:
        station, settings = self._station, self._settings
        if settings.port is None or not settings.spec(()).cameras:
            raise InputError("calibrate this robot at a terminal, with `robocsl calibrate`")

        def work() -> str:
            station.close()
            self.residuals = setup.prepare_arm(settings, station)
            self.residuals |= setup.calibrate_on_board(station.open(), settings, station)
            station.open()
            return "It is calibrated"

        self._begin_moving("calibrate", work)

    def read_bin_tag(self, name: str) -> None:
        """Make a bin of this name, with the tag that fills most of either camera's picture."""
        station, session = self._station, self._station.connected()
        if not station.cameras:
            raise InputError("this robot has no cameras; its scene gives its bins")

        def work() -> str:
            from robocsl.perception.camera.tags import find_tags

            setup.show(session, self._settings, "tag", name)
            seen = session.perform(partial(session.robot.observe, *station.cameras))
            setup.show(session, self._settings, "nothing")
            views = [v for f in seen.frames.values() for v in find_tags(f) if v.tag in BIN_TAGS]
            if not views:
                raise InputError("no bin's tag is in sight; face the robot to it, a step away")
            tag = max(views, key=lambda view: view.pixels.std(axis=0).sum()).tag
            with station.journal() as journal:
                add_bin(journal, name, tag)
            return f"Tag {tag} is now the bin {name.strip()}"

        station.begin("bin", work)

    @property
    def _settings(self) -> Settings:
        if self._station.settings is None:
            raise InputError("no robot has been chosen; go to Set-up")
        return self._station.settings

    def _begin_moving(self, name: str, work: Work) -> None:
        station, settings = self._station, self._settings
        is_blind_to_drops = settings.kind == "real" and settings.spec(()).cameras
        if is_blind_to_drops and not load_zones(station.folder).has_no_drops:
            raise InputError(
                "a camera cannot be trusted to see stairs; confirm in Set-up that there are none"
            )
        station.begin(name, work)

    def _tidy(self, options: RunOptions, asked: set[int]) -> str:
        station, session, began = self._station, self._station.connected(), time.monotonic()
        started = session.channel.now()
        records = list(session.run(None, options))
        history = session.journal
        asked = {
            n for n in asked | {r.number for r in records} if history.record(n).is_open_question
        }
        left = options.minutes and options.minutes - (session.channel.now() - started) / 60
        until = (time.monotonic() if left is None else began) + 60 * (
            options.minutes or _ANSWER_MINUTES
        )

        def errand() -> None:
            if time.monotonic() > until:
                station.errand = None
            elif not all(station.history().record(n).is_open_question for n in asked):
                station.begin("tidy", partial(self._tidy, replace(options, minutes=left), asked))

        if asked and not (session.channel.is_recalled or station.stopped_by) and (left or 1) > 0:
            station.errand = errand
        return _summary(records)

    def _drive(self) -> None:
        station, robot = self._station, self._station.connected().robot
        assert robot.spec.base is not None
        speeds = robot.spec.base.speed, robot.spec.base.speed, robot.spec.base.turn_speed

        def scaled(share: float) -> list[float]:
            return [share * top * way for top, way in zip(speeds, self._way, strict=True)]

        station.connected().channel.say("Being driven by hand")
        if robot.spec.servos is None:  # a console robot takes only whole moves
            while time.monotonic() < self._lease:
                robot.step(Pose(*scaled(_DRIVE_SHARE * _DRIVE_STEP)))
            return
        if not robot.cameras:
            robot.limiter.take_odometry()  # its whole moves have been counted already
        while time.monotonic() < self._lease:
            robot.command(Twist(*scaled(_DRIVE_SHARE)))
            time.sleep(_DRIVE_PERIOD)
            if self._settings.port is None:
                robot.clock.sleep(_DRIVE_PERIOD)
            robot.read_odometry()
            if self._lease - time.monotonic() > LEASE_SECONDS / 2:
                station.take_frames()
        robot.command(Twist())
        robot.read_odometry()


def _summary(records: list[Record]) -> str:
    met = [record for record in records if not record.skipped]
    binned = len({record.number for record in met if record.bin})
    left = len({record.number for record in met}) - binned
    said = f"It put {binned or 'nothing'} away" + f", and left {left}" * bool(left)
    return said if met else "It found nothing to tidy"
