"""The planner as a scikit-learn classifier. It needs the `sklearn` extra."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from robocsl.config.problem_schema import PlanSpec
from robocsl.config.tasks import measurements_of, task_of
from robocsl.decide.labels import match_label
from robocsl.decide.planning.aostar.anytime import SearchLimits, seconds_allowed
from robocsl.decide.planning.evaluation import (
    CaseCosts,
    evaluate,
    expected_seconds,
    label_probabilities,
)
from robocsl.decide.planning.planner import make_plan
from robocsl.decide.table import Column, Problem, Table, distinct
from robocsl.decide.values import as_text
from robocsl.io.documents import validate
from robocsl.io.tables.headers import Header
from robocsl.io.tables.layout import TableFormat
from robocsl.io.tables.reader import fit_columns
from robocsl.io.tables.sheets import TypedColumn, TypedSheet, series_column
from robocsl.storage.policies import policy_from_json, policy_to_json
from robocsl.storage.release_1_pickles import classifier_layout
from robocsl.tables.cases import read_features, unknown_labels

__all__ = ["CostSensitiveClassifier", "negative_cost"]

_CELLS = {"dtype": None, "ensure_all_finite": False}


class CostSensitiveClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Plans which columns to read for each row, to minimise the cost of errors, prices and time.

    Every parameter but `time_limit` is the problem file's key of that name. Without `measurements`,
    every column is a free measurement. An array's columns are named x0, x1, ...
    """

    def __init__(
        self,
        measurements: Mapping[str, Any] | None = None,
        *,
        error_cost: float | Mapping[Any, float | Mapping[Any, float]] = 1.0,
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

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:  # noqa: N803
        """Rows of the same group stay together in the planner's own validation splits."""
        seconds = seconds_allowed("time_limit", self.time_limit)
        cells, y = validate_data(self, _plain(X), y, **_CELLS)
        check_classification_targets(y)
        check_consistent_length(y, groups)
        self.classes_ = np.unique(y)
        sheet, labels = self._sheet(X, cells), _labels(y)
        keys = self._keys(sheet.header)
        task = task_of(keys, measurements_of(keys, sheet.header), distinct(labels))
        # A program's `Aa` and `aa` are two categories. Later, `AA` may still stand for `aa` alone.
        exact, rows = TableFormat(label="y", exact_text=True), np.ones(len(labels), bool)
        columns, layout = fit_columns(sheet, exact, list(task.by_feature), rows)
        table = Table(columns, labels, None if groups is None else _labels(column_or_1d(groups)))
        plan = make_plan(Problem(task, table, keys.settings), SearchLimits(seconds))
        self._policy, self.expected_cost_ = plan.policy, plan.expected_cost
        self._layout = layout.model_copy(update={"exact_text": False})
        self._warn_if_nothing_pays(table)
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        """Each row is decided from only those values that the policy asks for."""
        decisions = self._decide(self._table(X, None)).decisions
        place = {name: index for index, name in enumerate(_labels(self.classes_))}
        return np.asarray(self.classes_[[place[name] for name in decisions]])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        """The probability of each of `classes_`, given only the values that the policy asks for."""
        table, task = self._table(X, None), self._policy.task
        costs = self._decide(table)
        chances = label_probabilities(self._policy, table, costs)
        # A tie goes to the decision, so that this agrees with `predict` when errors cost the same.
        chances[np.arange(len(table)), task.label_indices(costs.decisions)] *= 1 + 1e-12
        return chances[:, task.label_indices(_labels(self.classes_))]

    def mean_cost(self, X: Any, y: Any) -> float:  # noqa: N803
        """The mean cost of a row: errors, prices and time together."""
        table = self._table(X, y)
        return float(evaluate(self._policy, table).total.mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the policy as its file would, so that a later release can open it."""
        state = dict(super().__getstate__())
        if "_policy" in state:
            state["_policy"] = policy_to_json(self._policy, state.pop("_layout"))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_policy" in state:
            self._policy, self._layout = policy_from_json(
                state["_policy"], "the pickled classifier"
            )
            if not (self._layout.categories or self._layout.ranges or self._layout.levels):
                self._layout = classifier_layout(self._policy)

    def _warn_if_nothing_pays(self, table: Table) -> None:
        """Prices are easily given in a unit in which the default `error_cost` is tiny."""
        measurements = self._policy.task.measurements
        has_costs = any(m.price or (self.time_cost and m.duration.expected) for m in measurements)
        first = table.take(np.arange(1))  # every row begins with the same step
        if has_costs and len(self.classes_) > 1 and not self._decide(first).taken.any():
            warnings.warn(
                f"no measurement can pay for itself at error_cost={self.error_cost!r}, so every "
                "row gets the same class; give what an error costs, in the unit of the prices",
                stacklevel=3,
            )

    def _decide(self, table: Table) -> CaseCosts:
        return evaluate(
            self._policy, table, seconds=expected_seconds(self._policy.task, len(table))
        )

    def _table(self, rows: Any, y: Any) -> Table:
        check_is_fitted(self)
        sheet = self._sheet(rows, validate_data(self, _plain(rows), reset=False, **_CELLS))
        task = self._policy.task
        cases = read_features(sheet, list(task.by_feature), self._layout)
        if y is not None:
            check_consistent_length(cases.labels, y)
            given = _labels(column_or_1d(y))
            known = {label: match_label(label, task.labels) or label for label in distinct(given)}
            labels = np.array([known[label] for label in given], object)
            new = unknown_labels(labels, task.labels, "y", sheet.where)
            cases = replace(cases, labels=labels, unfamiliar=[*cases.unfamiliar, *new])
        for report in cases.unfamiliar:
            report.warn()
        return cases

    def _keys(self, header: Header) -> PlanSpec:
        given = self.get_params()
        del given["time_limit"]
        given["measurements"] = self.measurements or {
            name: None for name in header.names if name not in header.index
        }
        if isinstance(self.error_cost, Mapping):
            given["error_cost"] = _named(self.error_cost)
        return validate(given, PlanSpec, type(self).__name__)

    def _sheet(self, given: Any, cells: NDArray[Any]) -> TypedSheet:
        """A DataFrame's own columns are used, since `cells` has lost their types."""
        numbered = [f"x{index}" for index in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        if hasattr(given, "iloc"):
            columns = [series_column(series) for _, series in given.items()]
        else:
            columns = list(map(TypedColumn, cells.T))
        return TypedSheet(Header(names, "X"), columns)


def negative_cost(estimator: Any, X: Any, y: Any) -> float:  # noqa: N803
    """A scorer for `scoring=`, where greater is better.

    The classifier may end a pipeline, or be inside a search such as `GridSearchCV`.
    """
    if isinstance(estimator, Pipeline):
        return negative_cost(
            estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X, y
        )
    if hasattr(estimator, "best_estimator_"):
        return negative_cost(estimator.best_estimator_, X, y)
    return -float(estimator.mean_cost(X, y))


def _labels(y: NDArray[Any]) -> Column:
    return np.array([_name(label) for label in y.tolist()], object)


def _named(costs: Any) -> Any:
    """An error matrix with its labels as text."""
    is_matrix = isinstance(costs, Mapping)
    return {_name(label): _named(row) for label, row in costs.items()} if is_matrix else costs


def _name(label: object) -> str:
    """A label as text. 1, 1.0 and True are the same dictionary key, so they get the same text."""
    if isinstance(label, Integral | np.bool_) and abs(int(label)) > 2**53:
        return str(label)  # a float could not tell it from the next
    return f"{float(label):.17g}" if isinstance(label, Real | np.bool_) else as_text(label)


def _plain(rows: Any) -> Any:
    """Stops numpy from making text of a mixed list, or numbers of a DataFrame's mixed columns."""
    if hasattr(rows, "iloc"):
        return rows.astype(object)
    return np.array(rows, object) if isinstance(rows, list | tuple) else rows
