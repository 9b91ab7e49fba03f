"""The one schema of error and time costs, for problem files, scenes and the Python API."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, Field, TypeAdapter, model_validator

from robocsl.config import units
from robocsl.decide.costs import ErrorCost, TimeCost
from robocsl.decide.labels import match_label, require_label
from robocsl.errors import InputError
from robocsl.io.documents import Schema

T = TypeVar("T")


def _at_most(limit: float) -> AfterValidator:
    """The limits lie far above real use, and keep sums of costs finite."""

    def check(amount: float) -> float:
        if amount > limit:
            raise ValueError(f"{amount:g} is more than the limit of {limit:g}; scale it down")
        return amount

    return AfterValidator(check)


_NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Amount = Annotated[_NonNegative, _at_most(1e30)]
DurationSeconds = Annotated[units.Seconds, _at_most(1e12)]
ErrorMatrix = dict[str, dict[str, Amount]]
"""The cost of each decision, by true label and then by decided label."""

_AMOUNT = TypeAdapter[float](Amount)
_MATRIX = TypeAdapter[ErrorMatrix](ErrorMatrix)


class OptionalEntries(Schema):
    """A YAML key with nothing after it is read as having no entries."""

    @model_validator(mode="before")
    @classmethod
    def _allow_nothing(cls, data: Any) -> Any:
        return {} if data is None else data


class PowerSpec(Schema):
    scale: Amount = 1.0
    exponent: Annotated[_NonNegative, _at_most(20)] = 1.0


class DeadlineSpec(Schema):
    after: units.Seconds
    penalty: Amount


class TimeCostSpec(OptionalEntries):
    power: PowerSpec = PowerSpec(scale=0)
    deadline: DeadlineSpec = DeadlineSpec(after=0, penalty=0)
    points: tuple[tuple[units.Seconds, Amount], ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.build()
        return self

    def build(self) -> TimeCost:
        power, deadline = self.power, self.deadline
        return TimeCost(power.scale, power.exponent, deadline.after, deadline.penalty, self.points)


class WeightsSpec(OptionalEntries):
    error: Amount = 1.0
    time: Amount = 1.0
    price: Amount = 1.0


class ErrorCostSpec(Schema):
    """An error matrix. Pairs that it leaves out cost `default`; with no default, it must be
    complete.
    """

    matrix: ErrorMatrix = Field(default_factory=dict)
    default: Amount | None = None

    @classmethod
    def parse(cls, value: Any) -> Self:
        """From one number, a matrix, or a matrix that has a number under `default`."""
        if not isinstance(value, Mapping) or not value:
            return cls(default=_AMOUNT.validate_python(value))
        rows = dict(value)
        default = None if isinstance(rows.get("default"), Mapping) else rows.pop("default", None)
        return cls(matrix=_MATRIX.validate_python(rows), default=default)

    def required_labels(self, exact: bool) -> list[str]:
        """The labels of a complete matrix, which are the only ones that can occur."""
        if self.default is not None:
            return []
        labels = [name.strip() for name in self.matrix]
        for name in (name for row in self.matrix.values() for name in row):
            if match_label(name, labels, exact) is None:
                labels.append(name.strip())
        return labels

    def build(self, labels: Sequence[str], exact: bool = False) -> ErrorCost:
        """The matrix is respelt as `labels` are, and checked against them."""
        matrix = {
            actual: _respelt(row, labels, exact)
            for actual, row in _respelt(self.matrix, labels, exact).items()
        }
        if self.default is not None:
            return ErrorCost(self.default, matrix)
        for actual, decided in permutations(labels, 2):
            if decided not in matrix.get(actual, {}):
                raise InputError(
                    f"the cost of deciding {decided!r} for a {actual!r} is missing; name every "
                    "wrong pair, or add `default: COST` for the others"
                )
        return ErrorCost(matrix=matrix)


def _respelt(entries: Mapping[str, T], labels: Sequence[str], exact: bool) -> dict[str, T]:
    spellings: dict[str, str] = {}
    for name in entries:
        if (other := spellings.setdefault(require_label(name, labels, exact), name)) != name:
            raise InputError(f"{name!r} and {other!r} are the same label; keep one")
    return {label: entries[name] for label, name in spellings.items()}
