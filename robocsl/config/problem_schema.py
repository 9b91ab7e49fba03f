"""The schema of a problem file."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    field_validator,
    model_validator,
)

from robocsl.config.costs import (
    Amount,
    DurationSeconds,
    ErrorCostSpec,
    OptionalEntries,
    TimeCostSpec,
    WeightsSpec,
)
from robocsl.config.units import Seconds
from robocsl.decide import durations
from robocsl.decide.table import PlanSettings
from robocsl.decide.task import Measurement
from robocsl.io.documents import Schema
from robocsl.io.tables.layout import TableFormat

Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""A list of names, or a single name."""


_SECONDS = TypeAdapter[float](DurationSeconds)


class NormalSpec(Schema):
    mean: DurationSeconds
    sd: DurationSeconds


class DurationSpec(Schema):
    table: dict[DurationSeconds, Amount] | None = None
    normal: NormalSpec | None = None
    recorded: tuple[DurationSeconds, ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.table, self.normal, self.recorded].count(None) != 2:
            raise ValueError("give a number of seconds, or one of `table`, `normal` and `recorded`")
        self.build()
        return self

    def build(self) -> durations.Duration:
        if self.normal is not None:
            return durations.Normal(self.normal.mean, self.normal.sd)
        if self.table is not None:
            return durations.Discrete(tuple(self.table), tuple(self.table.values()))
        return durations.recorded(self.recorded or ())


class MeasurementSpec(OptionalEntries):
    columns: Annotated[Names, Field(min_length=1)] | None = None
    price: Amount = 0.0
    duration: DurationSpec = DurationSpec(recorded=(0.0,))
    group: str | None = None
    group_price: Amount | None = None
    requires: Names = ()
    background: bool = False

    @field_validator("duration", mode="before")
    @classmethod
    def _allow_seconds(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"recorded": [_SECONDS.validate_python(value)]}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.group_price is not None and self.group is None:
            raise ValueError("`group_price` needs a `group`; name one")
        return self

    def build(self, name: str, features: tuple[str, ...]) -> Measurement:
        duration = self.duration.build()
        return Measurement(
            name,
            features,
            self.price,
            duration,
            self.group,
            self.group_price,
            self.requires,
            background=self.background,
        )


class TaskSpec(Schema):
    """The measurements, and the costs of errors and time."""

    measurements: Annotated[dict[str, MeasurementSpec], Field(min_length=1)]
    error_cost: Annotated[ErrorCostSpec, PlainValidator(ErrorCostSpec.parse)]
    time_cost: TimeCostSpec = TimeCostSpec()
    weights: WeightsSpec = WeightsSpec()

    @property
    def column_names(self) -> list[str]:
        """Every name or pattern by which a measurement asks for columns."""
        return [name for own, m in self.measurements.items() for name in m.columns or (own,)]


class LabelledTaskSpec(TaskSpec):
    """A task that lists its labels, since it has no table to find them in."""

    labels: Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(min_length=1)]
    images: Names = ()


class PlanSpec(TaskSpec):
    model: Literal["auto", "counts"] = "auto"
    smoothing: Amount = 1.0
    bins: Annotated[int, Field(ge=2)] = 3
    time_step: Annotated[Seconds, Field(gt=0)] | None = None
    rounding: durations.Rounding = "nearest"

    @field_validator("time_step", mode="before")
    @classmethod
    def _allow_auto(cls, value: Any) -> Any:
        return None if value == "auto" else value

    @property
    def settings(self) -> PlanSettings:
        return PlanSettings(self.model, self.smoothing, self.bins, self.time_step, self.rounding)


class ProblemSpec(TableFormat, PlanSpec):
    data: str | None = None
    split_by: str | None = None
    categorical: Names = ()
    images: Names = ()
