"""The base of the schemas that fix each stored format, and the parts that formats share."""

import base64
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from robocsl.decide.case import Reading, Value

T = TypeVar("T")


class Stored(BaseModel, Generic[T]):
    """The keys under which a dataclass `T` is stored. Only the schema decides what is in a file.

    A field of the schema is copied from and to the dataclass's field of the same name, and a
    missing one is an error. To rename both and keep the file's key, give that key as the `alias`.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, serialize_by_alias=True)
    stores: ClassVar[type]

    def __init_subclass__(cls, stores: type = object) -> None:
        cls.stores = stores

    @classmethod
    def of(cls, value: T) -> Self:
        return cls.model_validate(value)

    def build(self, **unstored: object) -> T:
        fields = {name: _built(value) for name, value in vars(self).items()}
        built: T = self.stores(**fields, **unstored)
        return built

    @model_validator(mode="before")
    @classmethod
    def _read_dataclass(cls, data: Any) -> Any:
        if not isinstance(data, cls.stores):
            return data
        return {f.alias or name: getattr(data, name) for name, f in cls.model_fields.items()}


def _built(value: object) -> object:
    if isinstance(value, tuple) and value and isinstance(value[0], Stored):
        return tuple(item.build() for item in value)
    return value.build() if isinstance(value, Stored) else value


def _packed(value: Value) -> Any:
    """A vector as {"f2": base 64 of little-endian half floats}, or as "f8" if those would round."""
    if not isinstance(value, tuple):
        return value
    with np.errstate(over="ignore"):
        kind = "f2" if np.array_equal(np.array(value, "f2"), value) else "f8"
    return {kind: base64.b64encode(np.array(value, f"<{kind}").tobytes()).decode()}


def _unpacked(value: Any) -> Any:
    match value:
        case {"f2": str(text)} | {"f8": str(text)} if text and len(value) == 1:
            raw = base64.b64decode(text, validate=True)
            return tuple(np.frombuffer(raw, f"<{next(iter(value))}").tolist())
    return value


StoredValue = Annotated[Value, BeforeValidator(_unpacked), PlainSerializer(_packed)]


class StoredReading(Stored[Reading], stores=Reading):
    measurement: str
    values: dict[str, StoredValue]
    seconds: float = 0.0
    travel_seconds: float = 0.0
    failure: str | None = None
    planned_travel: float = 0.0
    bounds: tuple[float, float] | None = None

    @model_serializer(mode="wrap")
    def _without_absent_bounds(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in write(self).items() if key != "bounds" or value}
