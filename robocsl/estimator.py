"""The planner as a scikit-learn classifier. It needs the `sklearn` extra."""

from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from robocsl.core.costs import ErrorCost, Weights
from robocsl.core.errors import InputError, describe_unknown
from robocsl.core.table import Column, Problem, Settings, Table
from robocsl.core.task import Measurement, Task
from robocsl.files.documents import validate
from robocsl.files.problem_schema import ProblemKeys
from robocsl.learn.planner import make_plan
from robocsl.plan.anytime import Limits
from robocsl.plan.evaluation import Costs, evaluate, numbered

__all__ = ["CostSensitiveClassifier", "negative_cost"]

_CELLS = {"dtype": None, "ensure_all_finite": False}


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Each parameter but `time_limit` is the problem file's key of that name.

    Without `measurements`, every column is one, and free. An array's columns are x0, x1, ...
    """

    def __init__(
        self,
        measurements: Mapping[str, Any] | None = None,
        *,
        error_cost: float | Mapping[Any, Mapping[Any, float]] = 1.0,
        time_cost: Mapping[str, Any] | None = None,
        weights: Mapping[str, float] | None = None,
        model: str = "auto",
        smoothing: float = 1.0,
        bins: int = 3,
        time_step: float | str = "auto",
        rounding: str = "nearest",
        time_limit: float | None = None,
    ) -> None:
        self.measurements = measurements
        self.error_cost = error_cost
        self.time_cost = time_cost
        self.weights = weights
        self.model = model
        self.smoothing = smoothing
        self.bins = bins
        self.time_step = time_step
        self.rounding = rounding
        self.time_limit = time_limit

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # noqa: N803
        """Rows of one of `groups` stay together in the planner's own validation."""
        cells, y = validate_data(self, _plain(X), y, **_CELLS)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        columns, labels = self._columns(cells), self._labels(y)
        keys = self._keys(list(columns))
        matrix = self._matrix(keys.error_cost) if isinstance(keys.error_cost, dict) else {}
        task = Task(
            _measurements(keys, list(columns)),
            tuple(numbered(labels)[0]),
            ErrorCost(matrix=matrix)
            if isinstance(keys.error_cost, dict)
            else ErrorCost(keys.error_cost),
            keys.time_cost.build(),
            Weights(**keys.weights.model_dump()),
        )
        table = Table(columns, labels, None if groups is None else np.asarray(groups, object))
        settings = Settings(keys.model, keys.smoothing, keys.bins, keys.time_step, keys.rounding)
        limits = Limits(np.inf if self.time_limit is None else self.time_limit)
        plan = make_plan(Problem(task, table, settings), limits)
        self.policy_, self.expected_cost_ = plan.policy, plan.expected_cost
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """Only the values that the policy asks for are looked at."""
        decisions = self._costs(X, None).decisions
        place = {name: index for index, name in enumerate(self._labels(self.classes_))}
        return np.asarray(self.classes_[[place[name] for name in decisions]])

    def mean_cost(self, X: Any, y: Any) -> float:  # noqa: N803
        """Errors, prices and time, for each row."""
        return float(self._costs(X, y).total.mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags

    def _costs(self, rows: Any, y: Any) -> Costs:
        check_is_fitted(self)
        cells = validate_data(self, _plain(rows), reset=False, **_CELLS)
        labels = np.full(len(cells), None, object) if y is None else self._labels(np.asarray(y))
        return evaluate(self.policy_, Table(self._columns(cells), labels))

    def _keys(self, columns: list[str]) -> ProblemKeys:
        given = self.get_params() | {"label": "y"}
        del given["time_limit"]
        given["measurements"] = self.measurements or dict.fromkeys(columns)
        if isinstance(self.error_cost, Mapping):
            given["error_cost"] = {
                _name(actual): {_name(guess): cost for guess, cost in row.items()}
                for actual, row in self.error_cost.items()
            }
        return validate(given, ProblemKeys, type(self).__name__)

    def _matrix(self, matrix: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        for actual in self._labels(self.classes_):
            for guess in self._labels(self.classes_):
                if guess != actual and guess not in matrix.get(actual, {}):
                    raise InputError(
                        f"error_cost: give the cost of deciding {guess} for a {actual}"
                    )
        return matrix

    def _columns(self, cells: NDArray[Any]) -> dict[str, Column]:
        numbered_names = [f"x{index}" for index in range(cells.shape[1])]
        names = getattr(self, "feature_names_in_", numbered_names)
        return {name: _column(column) for name, column in zip(names, cells.T, strict=True)}

    @staticmethod
    def _labels(y: NDArray[Any]) -> Column:
        return np.array([_name(label) for label in y.tolist()], object)


def negative_cost(estimator: CostSensitiveClassifier, X: Any, y: Any) -> float:  # noqa: N803
    """For `scoring=`, where greater is better."""
    return -estimator.mean_cost(X, y)


def _name(label: object) -> str:
    """The labels 1, 1.0 and True are one key in a mapping, so they get one name."""
    return f"{float(label):.17g}" if isinstance(label, Real | np.bool_) else str(label)


def _plain(rows: Any) -> Any:
    """A data frame's many kinds of gap as None, and a list's numbers kept from becoming text."""
    if hasattr(rows, "notna"):
        return rows.astype(object).where(rows.notna(), None)
    return np.array(rows, object) if isinstance(rows, list) else rows


def _column(cells: NDArray[Any]) -> Column:
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    values = [None if cell != cell else cell for cell in cells.tolist()]
    if all(value is None or isinstance(value, Real | np.bool_) for value in values):
        return np.array(values, float)
    return np.array([None if value is None else str(value) for value in values], object)


def _measurements(keys: ProblemKeys, columns: list[str]) -> tuple[Measurement, ...]:
    measurements = []
    for name, told in keys.measurements.items():
        features: list[str] = []
        for pattern in told.columns or (name,):
            found = [c for c in columns if c == pattern or fnmatchcase(c, pattern)]
            if not found:
                raise InputError(
                    f"measurements.{name}: {describe_unknown('column', pattern, columns)}"
                )
            features += found
        measurements.append(told.build(name, tuple(features)))
    return tuple(measurements)
