"""Lists of trajectories within scikit-learn's conventions for one table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from slowmodes._input import (
    Table,
    is_several,
    read_trajectories,
    refuse_other_labels,
)


class _TakesOne(TransformerMixin, BaseEstimator):
    """``set_output`` wraps this ``transform``, so a list gives a list of tables."""

    _transform: Callable[[Any], Any]

    def transform(self, X: Any) -> Any:
        return self._transform(X)


class TakesSeveral(_TakesOne, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer whose ``_transform`` is applied to each trajectory."""

    _columns: list[Any] | None  # their labels in ``fit``

    def transform(self, X: Any) -> Any:
        """Transform one trajectory, or each of several.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or a list of them
            Data with the columns seen in ``fit``.

        Returns
        -------
        ndarray, or a list of them
            One row per time step. A 3-D array gives a 3-D array.
        """
        return map_trajectories(super().transform, X)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit to ``X``, then transform it."""
        return self.fit(X, y).transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def split(X: Any) -> list[Any]:
    """Return the trajectories in ``X``: as they were given, or else as Tables."""
    if not is_several(X):
        return [X]
    is_list = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return list(X) if is_list else read_trajectories(X)


def map_trajectories(function: Callable[[Any], Any], X: Any) -> Any:
    """Apply a function of one trajectory to ``X``, and keep its nesting."""
    if not is_several(X):
        return function(X)
    results = []
    for i, x in enumerate(split(X)):
        try:
            results.append(function(x))
        except ValueError as error:
            error.args = (f"In trajectory {i}: {error}",)
            raise
    stack = getattr(X, "ndim", None) == 3 and {*map(type, results)} == {np.ndarray}
    return np.stack(results) if stack else results


def record_columns(estimator: Any, tables: list[Table]) -> None:
    """Record the number of the columns, and their labels of whatever type."""
    columns = next((x.columns for x in tables if x.columns), None)
    estimator.n_features_in_, estimator._columns = tables[0].width, columns
    vars(estimator).pop("feature_names_in_", None)
    if columns and all(isinstance(label, str) for label in columns):
        estimator.feature_names_in_ = np.array([*map(str, columns)], object)


def check_columns(estimator: Any, tables: list[Table]) -> None:
    """Compare the columns with the record. Without labels they go by position."""
    x = next((x for x in tables if x.columns), tables[0])
    refuse_other_labels(x.name, x.columns, "the data seen before", estimator._columns)
    if x.width != estimator.n_features_in_ or (estimator._columns and not x.columns):
        validate_data(estimator, x.values, reset=False, skip_check_array=True)


def pipeline_steps(model: Any) -> list[Any]:
    """Return the steps of a pipeline, however it is nested, or a bare estimator."""
    if isinstance(model, Pipeline):
        return [step for _, inner in model.steps for step in pipeline_steps(inner)]
    return [] if model in (None, "passthrough") else [model]
