"""The routes for what the robot has met and learned: its objects, questions and kinds."""

from collections.abc import Iterable
from itertools import islice

from flask import Blueprint, Response, abort, request

from robocsl.config.world import LEAVE
from robocsl.errors import InputError
from robocsl.mission import kinds
from robocsl.mission.supervision import questions
from robocsl.runtime.station import Station
from robocsl.storage.history import History
from robocsl.storage.pictures import main_picture, pictures_of
from robocsl.storage.records import UNFINISHED, Record
from robocsl.ui.report.wording import reading_text
from robocsl.ui.web import bodies
from robocsl.ui.web.bodies import body
from robocsl.ui.web.robot import Json

PAGE_SIZE = 20


def lesson_routes(station: Station) -> Blueprint:
    routes = Blueprint("lessons", __name__)

    @routes.get("/objects")
    def objects() -> Json:
        """The latest first: all of them, a kind's lessons, or the open questions."""
        history, asked = station.history(), request.args
        before = asked.get("before", history.last_number + 1, type=int)
        records: Iterable[Record] = (r for r in history.records[::-1] if r.number < before)
        if "kind" in asked:
            records = (record for record in records if record.taught == asked["kind"])
        if "questions" in asked:
            records = (record for record in records if record.is_open_question)
        page, known = list(islice(records, PAGE_SIZE + 1)), _labels(station)
        described = [_describe(record, history, known) for record in page[:PAGE_SIZE]]
        return {"objects": described, "has_more": len(page) > PAGE_SIZE}

    @routes.get("/objects/<int:number>/<view>")
    def picture(number: int, view: str) -> Response:
        paths = pictures_of(station.folder, station.history().record(number))
        try:
            return Response(paths[view].read_bytes(), mimetype="image/jpeg")
        except (KeyError, OSError):
            abort(404, "There is no such picture.")

    @routes.post("/objects/<int:number>/label")
    def label(number: int) -> Json:
        asked = body(bodies.Label)
        with station.journal() as journal:
            record = journal.record(number)
            if asked.name is None:
                journal.correct(number, record.taught)
                return {"settled": []}
            if journal.labels_are_kinds:
                name = kinds.kind_named(asked.name, journal)
            elif (name := asked.name) not in _labels(station):
                raise InputError(f"this robot has no grasp named {name!r}")
            if asked.goes_in is not None:
                kinds.set_destination(journal, name, asked.goes_in)
            alike = questions.answer(
                journal, number, name, with_look_alikes=record.is_open_question
            )
        return {"settled": alike if record.is_open_question else []}

    @routes.post("/objects/<int:number>/delete")
    def delete_object(number: int) -> Json:
        with station.journal() as journal:
            kinds.delete_objects(journal, [number])
        return {}

    @routes.get("/kinds")
    def list_kinds() -> Json:
        history = station.history()
        latest = {record.taught: record for record in history.records}
        described = {each["kind"]: each for each in kinds.describe_kinds(history)}
        listed = []
        for name in sorted(_labels(station), key=str.casefold):
            record = latest.get(name)
            known = {"kind": name, "lessons": 0, "goes_in": None} | described.get(name, {})
            listed.append(known | {"picture": record and _picture(record, history)})
        return {"kinds": listed, "bins": list(history.bin_tags), "open": history.labels_are_kinds}

    @routes.post("/kinds")
    def set_rule() -> Json:
        asked = body(bodies.Rule)
        with station.journal() as journal:
            kinds.set_destination(journal, asked.name, asked.goes_in or LEAVE)
        return {}

    @routes.post("/kinds/<any(rename, delete):change>")
    def change_kind(change: str) -> Json:
        if station.job == "teach":
            raise InputError("the robot is in a lesson; wait until it is done")
        with station.journal() as journal:
            if change == "rename":
                asked = body(bodies.Rename)
                kinds.rename_kind(journal, asked.name, asked.to)
            else:
                kinds.delete_kind(journal, body(bodies.Named).name)
        return {}

    return routes


def _labels(station: Station) -> list[str]:
    """Where labels are grasps, the scene gives them, before any has been taught."""
    history, session = station.history(), station.session
    task = None if history.labels_are_kinds else session.training.task if session else history.task
    return list(dict.fromkeys([*(task.labels if task else ()), *kinds.known_kinds(history)]))


def _describe(record: Record, history: History, known: list[str]) -> Json:
    views = pictures_of(history.path.parent, record)
    return {
        "number": record.number,
        "time": record.time,
        "kind": record.taught or record.decision,
        "is_lesson": record.taught is not None,
        "fate": _fate(record),
        "question": record.question if record.is_open_question else None,
        "likeliest": [kind for kind in dict(record.likeliest) if kind in known],
        "has_place": record.place is not None,
        "picture": _picture(record, history),
        "views": [f"objects/{record.number}/{view}" for view in views],
        "readings": [] if history.labels_are_kinds else list(map(reading_text, record.readings)),
        "can_label": any(reading.values or reading.bounds for reading in record.readings),
    }


def _picture(record: Record, history: History) -> str | None:
    path = main_picture(history.path.parent, record)
    return f"objects/{path.stem.replace('-', '/')}" if path else None


def _fate(record: Record) -> str:
    """Only the journal's own word says that an object is in a bin."""
    if record.bin is not None:
        was_wrong = record.corrected and record.decision not in (None, record.taught)
        return f"Put in {record.bin}" + (f", taken for {record.decision}" if was_wrong else "")
    if record.unconfirmed is not None:
        return f"Let go where {record.unconfirmed} should be, but that bin was not sensed"
    if record.grasp in (UNFINISHED, "interrupted"):
        return "Not finished: it may be in the hand, or on the floor"
    if reason := record.skipped or record.question:
        return f"Left: {reason.replace('the learner is', 'it was')}"
    return "Left where it was" if record.grasp == "left" else f"Not put away: {record.grasp}"
