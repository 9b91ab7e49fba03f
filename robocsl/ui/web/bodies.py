"""What the page may send. Anything else is refused."""

from typing import Annotated, TypeVar

from flask import request
from pydantic import Field

from robocsl.config.world import Name
from robocsl.errors import InputError
from robocsl.io.documents import Schema, validate
from robocsl.storage.home import Point

Body = TypeVar("Body", bound=Schema)
Polygon = Annotated[tuple[Point, ...], Field(min_length=3, max_length=100)]
_Share = Annotated[float, Field(ge=-1, le=1)]
_Device = Annotated[str, Field(max_length=500)]


def body(schema: type[Body]) -> Body:
    try:
        return validate(request.get_json(), schema, "the request")
    except RecursionError:
        raise InputError("the request is nested too deeply") from None


class Tidy(Schema):
    minutes: float | None = Field(None, gt=0, le=1440)
    part: Polygon | None = None


class Drive(Schema):
    ahead: _Share = 0.0
    left: _Share = 0.0
    turn: _Share = 0.0
    ticket: float = 0.0


class Zone(Schema):
    corners: Polygon


class Named(Schema):
    name: Name


class Rule(Named):
    goes_in: Name | None = None


class Rename(Named):
    to: Name


class Label(Schema):
    name: Name | None
    """None closes the question, and teaches nothing new."""
    goes_in: Name | None = None


class Connect(Schema):
    robot: Name
    port: _Device | None = None
    sonar_port: _Device | None = None


class CameraChange(Named):
    source: _Device | None = None
