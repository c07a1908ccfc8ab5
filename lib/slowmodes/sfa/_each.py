"""Any scikit-learn transformer, as a step that takes a list of trajectories."""

from typing import Any, Self

import narwhals as nw
import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from slowmodes._input import (
    Table,
    as_narwhals,
    axis_labels,
    common_labels,
    has_named_axes,
    is_several,
    join_rows,
    read_table,
    refuse_other_labels,
)
from slowmodes.sfa._base import SlowFeatures
from slowmodes.sfa._sklearn import TakesSeveral, map_trajectories, pipeline_steps, split


class EachTrajectory(TakesSeveral):
    """Let a scikit-learn transformer take a list of trajectories, and return a list.

    One transformer is fitted to all their rows, and is then applied to each. A pipeline
    of such steps, :class:`Delays` and an estimator takes trajectories of any lengths,
    and ``GridSearchCV`` then holds out whole trajectories.

    Parameters
    ----------
    transformer : transformer or Pipeline
        A step that works row by row, such as a scaler or an expansion. In a Pipeline,
        steps of this library still see the trajectories apart. A column of dates is
        refused, unless a ``ColumnTransformer`` or ``FunctionTransformer`` gets it.

    Attributes
    ----------
    transformer_ : transformer or Pipeline
        The fitted copy.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import PolynomialFeatures, StandardScaler
    >>> from slowmodes import SFA, Delays, EachTrajectory
    >>> runs = [np.random.default_rng(n).random((n, 1)) for n in (200, 300)]
    >>> pipeline = make_pipeline(
    ...     EachTrajectory(StandardScaler()),
    ...     Delays(4),
    ...     EachTrajectory(PolynomialFeatures(3)),
    ...     SFA(1),
    ... )
    >>> [y.shape for y in pipeline.fit_transform(runs)]
    [(197, 1), (297, 1)]
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit one copy of the transformer to the rows of all the trajectories.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or a list of them
            Whatever the transformer takes, with the same columns throughout.
        y : array-like, or a list with one for each trajectory, default=None
            Targets, for a transformer that needs them.
        """
        parts, labels = zip(*map(with_labels, split(X)))
        columns = common_labels({f"X[{i}]": given for i, given in enumerate(labels)})
        if is_several(X) and y is not None:
            y = np.concatenate(list(y))
        transformer = clone(self.transformer)
        inner = pipeline_steps(transformer)
        for step in inner:  # one at a time, so that no delay joins two trajectories
            _fit(step, parts, y)
            parts = parts if step is inner[-1] else tuple(map(step.transform, parts))
        self.transformer_, self._columns = transformer, columns
        return self

    def _transform(self, X: Any) -> Any:
        check_is_fitted(self)
        x, columns = with_labels(X)
        refuse_other_labels("X", columns, "the data seen before", self._columns)
        return self.transformer_.transform(x)

    @available_if(lambda self: hasattr(self.transformer, "inverse_transform"))
    def inverse_transform(self, X: Any) -> Any:
        """Undo the transformer on each trajectory, if it can be undone."""
        check_is_fitted(self)
        return map_trajectories(
            lambda x: self.transformer_.inverse_transform(with_labels(x)[0]), X
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names that the transformer gives its output."""
        check_is_fitted(self)
        return self.transformer_.get_feature_names_out(input_features)

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in ``fit``."""
        return self.transformer_.n_features_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.transformer).input_tags
        return tags


def with_labels(x: Any) -> tuple[Any, Any]:
    """Return a trajectory as scikit-learn reads it rightly, and its columns' labels."""
    if hasattr(x, "dims") or has_named_axes(x) or np.ma.isMaskedArray(x):
        x = read_table(x)  # it would ignore a mask, and the axes of xarray and MNE
    return (x.values, x.columns) if isinstance(x, Table) else (x, axis_labels(x, 2)[1])


def _fit(step: Any, parts: tuple[Any, ...], y: Any) -> None:
    """Fit a step in place, to all the rows at once unless it takes several."""
    if isinstance(step, TakesSeveral):
        step.fit(list(parts) if len(parts) > 1 else parts[0], y)
        return
    held = step.get_params().values()
    if len(parts) > 1 and any(isinstance(inner, SlowFeatures) for inner in held):
        raise ValueError(
            f"Inside a {type(step).__name__}, slow features would join the end of one "
            "trajectory to the start of the next. Make them a step of the pipeline."
        )
    for x in parts:
        check_times(step, x)
    step.fit(join_rows(list(parts)), y)


def check_times(step: Any, x: Any) -> None:
    """Refuse a column of dates, or rows out of order, before ``step`` hides them."""
    frame = as_narwhals(x)
    if isinstance(frame, nw.DataFrame):
        dates = not isinstance(step, ColumnTransformer | FunctionTransformer)
        types = frame.schema.items()
        kept = [c for c, t in types if t.is_numeric() or (dates and t.is_temporal())]
        if kept:
            read_table(frame.select(nw.col(kept)).to_native())  # only for its checks
