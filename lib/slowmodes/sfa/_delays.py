"""Delay embedding, as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted

from slowmodes._checks import fits_in_memory, integer
from slowmodes._input import is_several, read_table, read_times, read_trajectories
from slowmodes.sfa._sklearn import TakesSeveral, check_columns, record_columns


class Delays(OneToOneFeatureMixin, TakesSeveral):
    """Put each sample beside the ones before it.

    Row i of the output holds the samples ``t, t - 1, ..., t - n_delays + 1`` for
    ``t = i + n_delays - 1``, so T rows become ``T - n_delays + 1``. Sparse input
    stays sparse, and a pandas table stays one, indexed by the newest sample.

    Parameters
    ----------
    n_delays : int, default=2
        The number of copies, the undelayed one included.

    Notes
    -----
    A list of trajectories gives a list, and no row mixes two of them, so
    ``make_pipeline(Delays(4), SFA())`` takes a list as it is. Steps from scikit-learn
    take one table only: wrap those in :class:`EachTrajectory`.

    Examples
    --------
    >>> import numpy as np
    >>> from slowmodes import Delays
    >>> Delays(3).fit_transform(np.arange(5))
    array([[2., 1., 0.],
           [3., 2., 1.],
           [4., 3., 2.]])
    """

    def __init__(self, n_delays: int = 2) -> None:
        self.n_delays = n_delays

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the data and note its columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or a list of them
            Time runs along the rows. A single series may be one-dimensional.
        y : None
            Ignored.
        """
        integer("n_delays", self.n_delays, 1)
        tables = read_trajectories(_as_column(X))
        for x in tables:
            x.refuse_gaps()
        record_columns(self, tables)
        return self

    def _transform(self, X: Any) -> Any:
        check_is_fitted(self)
        n, X = integer("n_delays", self.n_delays, 1), _as_column(X)
        x = read_table(X)
        check_columns(self, [x])
        read_times(x.index, "X")  # in falling times, a delay would look ahead
        if len(x) < n:
            raise ValueError(
                f"n_delays={n} needs at least {n} samples, but X has {len(x)}. Time "
                "must run along the rows; if it does, use fewer delays."
            )
        x.refuse_gaps()
        n_rows, is_sparse = len(x) - n + 1, sparse.issparse(x.values)
        fits_in_memory(
            n * (24 * x.values.nnz if is_sparse else 8 * n_rows * x.width),
            f"Stacking {n:,} copies of {n_rows:,} rows",
            "Lower n_delays, or work on a slice of the rows at a time.",
        )
        copies = [x.values[n - 1 - delay :][:n_rows] for delay in range(n)]
        dtype = x.values.dtype if x.values.dtype.kind == "f" else float
        if is_sparse:
            return sparse.hstack(copies, format="csr", dtype=dtype)
        stacked = np.hstack(copies, dtype=dtype)
        if hasattr(X, "iloc"):
            return type(X)(stacked, X.index[n - 1 :], self.get_feature_names_out())
        return stacked

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the output's column names: ``x0[t]``, ``x0[t-1]`` and so on."""
        names = super().get_feature_names_out(input_features)
        times = ["t", *(f"t-{delay}" for delay in range(1, self.n_delays))]
        return np.array([f"{name}[{t}]" for t in times for name in names], object)


def _as_column(X: Any) -> Any:
    """Read a single series as one column."""
    if hasattr(X, "to_frame") and len(X.shape) == 1:
        return X.to_frame()
    if isinstance(X, list | tuple) and X and np.isscalar(X[0]):
        X = np.asarray(X)
    is_series = len(getattr(X, "shape", ())) == 1 and not is_several(X)
    return np.asanyarray(X)[:, None] if is_series and not X.dtype.names else X
