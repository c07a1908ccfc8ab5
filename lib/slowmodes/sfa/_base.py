"""What the three estimators share: everything but their lags."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.exceptions import NotFittedError

from slowmodes._checks import check_n_jobs, fits_in_memory, integer, number, warn
from slowmodes._input import Array, Table, positions, read_table, read_trajectories
from slowmodes.sfa._blocks import project
from slowmodes.sfa._rule import Lags
from slowmodes.sfa._sklearn import (
    TakesSeveral,
    check_columns,
    map_trajectories,
    record_columns,
)
from slowmodes.sfa._solver import RankError
from slowmodes.sfa._stream import Stream


class FreeResponseWarning(UserWarning):
    """The columns can form any signal at all, so the features ignore the data."""


class Result:
    """A fitted attribute, which ``partial_fit`` leaves unsolved until it is read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        model._solve_now()
        return vars(model)[self.name]


@dataclass(eq=False, repr=False)
class SlowFeatures(ClassNamePrefixFeaturesOutMixin, TakesSeveral):
    """Pool lagged moments, solve for the slowest features, and project on them."""

    n_components: int | None = None
    _: KW_ONLY
    center: bool = True
    shrinkage: float = 0.0
    n_jobs: int | None = None

    eigenvalues_ = Result()
    components_ = Result()
    mixing_ = Result()
    mean_ = Result()
    covariance_ = Result()
    objective_ = Result()
    n_components_ = Result()
    _changes = Result()
    _centered = Result()

    def _lags(self) -> Lags:
        raise NotImplementedError

    @staticmethod
    def _objective(variance: Any, change: Array, lags: Lags) -> Array:
        """Return Σ κ_τ Ω_τ (Equations 78 and 80), or its eigenvalues."""
        return lags.weights()[1].sum() * (variance - change / 2)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the slow features of one trajectory or of several.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or a list of them
            An array, memory map, DataFrame or sparse matrix, with time along the
            rows. A list or a 3-D array holds separate trajectories: no pair of
            samples spans two.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator. If ``X`` is refused, it stays as it was.
        """
        lags, tables = self._lags(), read_trajectories(X)
        settings = self._settings(tables[0].width)
        stream = _start(lags, tables, self.n_jobs)
        self._solve(stream, *settings)
        self._stream, self._streaming = stream, False
        record_columns(self, tables)
        return self

    def partial_fit(self, X: Any, y: Any = None, *, continues: bool = False) -> Self:
        """Add data to that seen so far.

        ``partial_fit(a)`` then ``partial_fit(b)`` equals ``fit([a, b])``. The
        eigenproblem is solved when a result is first used, so a call costs only its
        moments, and early pieces may have too low a rank. Until the next ``fit``, the
        results follow changes of ``n_components``, ``center`` and ``shrinkage``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or a list of them
            More data.
        y : None
            Ignored.
        continues : bool, default=False
            Whether ``X``, or the first of a list, goes on where the last call stopped.
            Chunks of any size then give the result of the whole trajectory.

        Returns
        -------
        self
            The updated estimator. If ``X`` is refused, it stays as it was.
        """
        if _flag("continues", continues) and getattr(X, "shape", ())[:1] == (0,):
            return self
        lags, tables = self._lags(), read_trajectories(X)
        self._settings(tables[0].width)
        started = self.__sklearn_is_fitted__()
        stream = self._stream if started else Stream(lags)
        if started:
            check_columns(self, tables)
        if lags != stream.lags:
            raise ValueError(
                f"The trajectories so far were added with {stream.lags}, not {lags}. "
                "Set that back, or call fit to start afresh."
            )
        self._stream = stream.extended(tables, continues, self.n_jobs)
        if not (started and self._columns):
            record_columns(self, tables)
        self._streaming = True
        self._forget_results()
        return self

    def set_params(self, **params: Any) -> Self:
        """Set parameters. After ``partial_fit``, the results follow them."""
        super().set_params(**params)
        if vars(self).get("_streaming"):
            self._forget_results()
        return self

    def inverse_transform(self, X: Any) -> Any:
        """Return the least-squares reconstruction of the data from its features.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components), or a list of them
            Features, as ``transform`` returns them.

        Returns
        -------
        ndarray of shape (n_samples, n_features), or a list of them
            The data, exactly so if no component was left out.
        """
        return map_trajectories(self._reconstruct, X)

    def score(self, X: Any, y: Any = None) -> float:
        r"""Return minus the mean :math:`\Delta` of the features on ``X``.

        The features are first made uncorrelated and of unit variance on ``X``, so that
        two copies of one slow signal count once: the score is a generalised Rayleigh
        quotient (McGibbon and Pande 2015). A direction that is flat on ``X`` counts as
        white noise. The step is one sample for every estimator, which favours short
        lags; to choose a lag, see :func:`slowmodes.sfa.correlation_time`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or a list of them
            Trajectories, usually held out from ``fit``.
        y : None
            Ignored.

        Returns
        -------
        float
            From -4 to 0. Higher is slower, and white noise scores -2.
        """
        weights, tables = self.components_, read_trajectories(X)
        check_columns(self, tables)
        features = [Table(project(x, self.mean_, weights), x.name) for x in tables]
        stream = _start(Lags(1), features)
        stream.warn_if_short([stream.tail])
        try:
            deltas = stream.solve(None, self._centered).changes
        except RankError:
            return -2.0
        return -float(deltas.sum() + 2 * (len(weights) - len(deltas))) / len(weights)

    @property
    def normalized_objective_(self) -> Array:
        """Σ⁻¹ times the objective, with the pseudo-inverse if Σ is singular."""
        changes, W, patterns, rank = self._stream.solve(None, self._centered)
        if rank < len(W):  # the pseudo-inverse has no part in the null space of Σ
            span = np.linalg.qr(patterns).Q
            W = span @ (span.T @ W)
        return W * self._objective(1.0, changes, self._stream.lags) @ patterns.T

    def _transform(self, X: Any) -> Array:
        components, x = self.components_, read_table(X, ordered=False)
        check_columns(self, [x])
        features = project(x, self.mean_, components)
        # Faint: under 1 % of the size that uncorrelated columns would give it.
        if (faint := components**2 @ self.covariance_.diagonal() > 1e4).any():
            _warn_if_blown_up(features, faint)
        return features

    def _reconstruct(self, X: Any) -> Array:
        mixing, x = self.mixing_, read_table(X, ordered=False)
        if x.width != self.n_components_:
            raise ValueError(
                f"X has {x.width} columns, but needs one for each of the "
                f"{self.n_components_} components. Pass the output of transform."
            )
        for labels in list(self.get_feature_names_out()), range(x.width):
            if x.columns and set(x.columns) == set(labels):
                mixing = mixing[:, positions("X", labels, x.columns)]
        data = project(x, np.zeros(x.width), mixing)
        data += self.mean_
        return data

    def _settings(self, width: int) -> tuple[int | None, bool, float]:
        """Check the parameters that the solver will need, before any work."""
        check_n_jobs(self.n_jobs)
        fits_in_memory(
            12 * 8 * width**2,  # a dozen square matrices of float64
            f"Solving for {width:,} columns",
            "Time must run along the rows. If it does, reduce the columns first, for "
            "example with sklearn.decomposition.TruncatedSVD.",
        )
        k = self.n_components
        return (
            None if k is None else integer("n_components", k, 1),
            _flag("center", self.center),
            number("shrinkage", self.shrinkage, 0, 1, "[]"),
        )

    def _solve(
        self, stream: Stream, k: int | None, center: bool, shrinkage: float
    ) -> None:
        """Set the results, or raise an error and leave them as they were."""
        lags, moments = stream.lags, stream.moments
        solution = stream.solve(k, center, shrinkage)
        stream.warn_if_short([stream.tail])
        if solution.n_directions >= max(round(moments.count), 2):
            warn(
                f"X varies in {solution.n_directions} directions but has only "
                f"{moments.count:.0f} pairs of samples, so the features and "
                "eigenvalues reflect its shape alone. Time must run along the rows. "
                "If it does, use more rows or fewer columns.",
                FreeResponseWarning,
            )
        self._centered, self._changes = center, solution.changes
        self.mean_ = moments.mean.copy() if center else np.zeros_like(moments.mean)
        offset = moments.mean - self.mean_
        self.covariance_ = moments.covariance + np.outer(offset, offset)
        self.objective_ = self._objective(self.covariance_, moments.change.copy(), lags)
        self.eigenvalues_ = self._objective(1.0, solution.changes.copy(), lags)
        self.components_, self.mixing_ = solution.weights.T, solution.patterns
        self.n_components_ = len(solution.changes)

    def _solve_now(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit first."
            )
        try:
            self._solve(self._stream, *self._settings(self.n_features_in_))
        except RankError as error:
            raise NotFittedError(f"{error} partial_fit can add more data.") from None

    def _forget_results(self) -> None:
        for name, value in vars(SlowFeatures).items():
            if isinstance(value, Result):
                self.__dict__.pop(name, None)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return "_stream" in vars(self)


def _start(lags: Lags, tables: list[Table], n_jobs: int | None = None) -> Stream:
    """Measure trajectories, of which at least one must hold a pair."""
    if (longest := max(map(len, tables))) <= lags.horizon:
        raise ValueError(
            f"{lags.requirement()}, but the longest in X has {longest} sample(s). "
            "Time must run along the rows; if it does, use a shorter lag or more data."
        )
    return Stream(lags).extended(tables, False, n_jobs)


def _warn_if_blown_up(features: Array, faint: np.ndarray) -> None:
    sizes = faint * np.sqrt(np.einsum("tk,tk->k", features, features) / len(features))
    if sizes.max() > 10:
        warn(
            f"Feature {sizes.argmax()} has size {sizes.max():.3g} on X, against 1 in "
            "the fit. It is a faint difference of nearly dependent columns, which does "
            "not carry over. Fit with shrinkage, such as 1e-3."
        )


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)
