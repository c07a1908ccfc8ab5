"""What :func:`assess` returns: estimates, their errors, and forecasts."""

import math
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from slowmodes._blas import one_thread
from slowmodes._checks import integer, number, warn
from slowmodes._input import Array, is_several, positions, read_table, read_trials
from slowmodes._reporting import Assessment, Subspace, Summary, listed
from slowmodes.pca._errors import Errors
from slowmodes.pca.assess._bootstrap import BootstrapModel, Repeats
from slowmodes.pca.assess._difference import Difference, permutation_test
from slowmodes.pca.assess._intervals import Intervals
from slowmodes.pca.assess._outliers import dominant, trial_noise
from slowmodes.pca.assess._recording import Recording, stack
from slowmodes.pca.assess._summary import summarise
from slowmodes.pca.assess._verdict import examine
from slowmodes.pca.assess._waves import best_width, smooth_recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TRIALS = 10**9


class Report(Assessment):
    r"""The principal components of means of trials, with their estimated errors.

    Made by :func:`assess`. It prints as a table, in which modes count from 1.

    Attributes
    ----------
    modes : ndarray of shape (N, K)
        The principal components :math:`v`, of squared norm :math:`N`. The largest
        loading of each is positive.
    modes_margin : ndarray of shape (N, K)
        Half the width of a 95 % interval around each loading, for scatter and bias.
    trajectory : ndarray of shape (T, K), or (C, T, K) with conditions
        The smoothed means, centred and projected on :math:`v / N`. Centring removes
        baselines, so ``epsilon`` holds no error of the overall mean.
    trajectory_margin : ndarray of the same shape
        Half the width of a 95 % interval around each entry of ``trajectory``.
    errors : Errors
        The errors to expect of an experiment like this one. Those of a mode that is
        not ``recovered`` are a guess, because the mode may not exist. The number
        recovered is a lower bound on the signal's dimensions.
    rho_interval : ndarray of shape (K, 2)
        A 95 % interval for the actual :math:`\rho_{kk}` of this very recording. It
        reaches 1 for a mode that is mixed or not recovered.
    eigenvalues : ndarray of shape (K,)
        The recorded variance along each mode.
    signal_eigenvalues : ndarray of shape (K,)
        The same without the noise's share: the estimate for infinitely many trials.
    signal_share : ndarray of shape (K,)
        ``signal_eigenvalues`` over the signal's variance in all directions.
    subspaces : list of Subspace
        The sets of recovered modes that are too close to tell apart.
    outlier_trials : ndarray of int
        Indices of the trials that dominate the noise. They were not dropped.
    outlier_channels : ndarray of int
        The same for channels.
    conditions : ndarray of shape (C,), or None
        The conditions' labels, sorted.
    times : ndarray of shape (T,)
        The input's time labels, or 0, 1, 2...
    channels : list of length N
        The input's channel labels, or 0, 1, 2...
    n_trials : int
        The number of trials recorded, in all conditions.
    smoothing : float
        The width that was given or chosen.

    Examples
    --------
    >>> from slowmodes import pca
    >>> trials = pca.reference_model(noise_sd=2.0, n_trials=20).sample(seed=0)
    >>> report = pca.assess(trials, 2, smoothing=3.0)
    >>> report.modes.shape, report.trajectory.shape
    ((200, 2), (200, 2))
    >>> needed = report.trials_needed(0.05)
    >>> bool(report.forecast(needed).rho.diagonal().max() <= 0.05)
    True
    """

    _noun = "Mode"

    @one_thread()
    def __init__(
        self,
        recording: Recording,
        n_modes: int,
        smoothing: float | str,
        rng: np.random.Generator,
        progress: bool,
    ) -> None:
        self._auto = isinstance(smoothing, str)
        self.smoothing = (
            best_width(recording, n_modes) if self._auto else float(smoothing)
        )
        self._model = model = BootstrapModel(
            recording, n_modes, self.smoothing, rng, progress
        )
        self._seed = rng.integers(2**63)  # for what is drawn later
        self.conditions, self.times, self.channels = recording.labels
        self.n_trials, root = len(recording.values), np.sqrt(len(self.channels))

        self.modes = model.right[:, :n_modes] * root
        self.eigenvalues = model.observed[:n_modes] * model.unit
        strengths = model.strengths[model.order[:n_modes]]
        self.signal_eigenvalues = strengths * model.unit
        signal = model.observed.sum() - model.noise_variance
        self.signal_share = strengths / max(signal, strengths.sum())

        self._ceilings, clusters = examine(model, rng)
        repeats = model.repeat(max(n_modes, len(self._ceilings)))
        self.errors = self._errors(repeats, 1.0)
        self.subspaces = [_subspace(repeats, c) for c in clusters if len(c) > 1]

        self._intervals = intervals = Intervals(model, repeats)
        mixed = np.isin(range(n_modes), self._mixed)
        self.rho_interval = intervals.rho_limits(mixed | ~self.errors.recovered)
        self.modes_margin = intervals.loadings() * root
        shown = 0 if self.conditions is None else slice(None)
        self.trajectory = model.trajectory[shown]
        self.trajectory_margin = intervals.trajectory()[shown]

        self._trial_noise = trial_noise(model)
        self.outlier_trials = dominant(self._trial_noise)
        self.outlier_channels = dominant(model.noise.energy.sum(axis=0))

    def difference(self, a: Hashable, b: Hashable) -> Difference:
        """Compare the trajectories of two conditions.

        The test allows for the modes having come from the same trials, and for looking
        at all times and modes. It does not allow for trying several pairs. One
        condition may be noisier than the other; if it then has only a handful of
        trials, the p-value can be too small by half.

        Parameters
        ----------
        a : label
            One of ``conditions``.
        b : label
            The one to subtract from it.

        Returns
        -------
        Difference
            The difference, a band for it, and a p-value.
        """
        if self.conditions is None:
            raise ValueError("There is nothing to compare. Pass conditions to assess.")
        place = {label: c for c, label in enumerate(self.conditions)}
        if not all(isinstance(x, Hashable) and x in place for x in (a, b)) or a == b:
            known = listed(list(map(repr, self.conditions.tolist())), 12)
            raise ValueError(
                f"a and b must be two different conditions, got {a!r} and {b!r}. "
                f"The conditions are {known}."
            )
        i, j, rng = place[a], place[b], np.random.default_rng(self._seed)
        p_value, significant = permutation_test(self._model, i, j, rng)
        margin = np.maximum(self._intervals.difference(i, j), significant)
        estimate = self.trajectory[i] - self.trajectory[j]
        # Along a mode that is not recovered, the estimate may be all error.
        margin = np.hypot(margin, estimate * ~self.errors.recovered)
        return Difference(estimate, margin, p_value)

    def transform(self, trials: ArrayLike | Iterable[ArrayLike]) -> Array:
        """Centre, smooth and project single trials, as was done to the means.

        Parameters
        ----------
        trials : array_like of shape (S, T, N) or (T, N), or a list of trials
            Old or new trials, of any length. Labelled channels may be in any order.

        Returns
        -------
        ndarray of shape (S, T, K) or (T, K)
            NaN after a trial's end, and at steps at which any channel is missing.
        """
        several = is_several(trials) or isinstance(trials, Iterator)
        tables = read_trials(trials) if several else [read_table(trials, "trials")]
        n_channels = len(self.channels)
        if tables[0].width != n_channels:
            raise ValueError(
                f"trials must have the {n_channels} channels that were assessed, along "
                f"the last axis, but has {tables[0].width}."
            )
        centre, paths = self._model.recording.mean.mean(axis=(0, 1)), []
        by_position = self.channels == list(range(n_channels))
        for x, given in zip(stack(tables), (table.columns for table in tables)):
            if given and (not by_position or set(given) == set(self.channels)):
                x = x[:, positions("trials", given, self.channels)]
            path = (x - centre) @ self.modes / n_channels
            paths.append(smooth_recorded(path, self.smoothing))
        return np.array(paths) if several else paths[0]

    def forecast(self, n_trials: int) -> Errors:
        """Estimate the errors of the same experiment with another number of trials.

        Parameters
        ----------
        n_trials : int
            The number of trials in all, not the number added. Conditions, gaps
            and the size of the groups keep their proportions.

        Returns
        -------
        Errors
            ``recovered`` is never true of a mode that is not recovered now: the
            trials at hand cannot promise that it exists.
        """
        n_trials = integer("n_trials", n_trials, 1)
        if n_trials == self.n_trials:
            return self.errors
        ratio = self.n_trials / n_trials
        return self._errors(
            self._refined.repeat(self.modes.shape[1], ratio**0.5), ratio
        )

    def trials_needed(self, rho: float, n_modes: int | None = None) -> int | float:
        r"""Return the total of trials at which :meth:`forecast` reaches ``rho``.

        Parameters
        ----------
        rho : float
            The largest :math:`\rho_{kk}` to accept, between 0 and 1.
        n_modes : int, optional
            Ask this of the first ``n_modes`` modes only. By default, of all.

        Returns
        -------
        int or float
            The number of trials, or ``math.inf`` if none can be vouched for.

        Warns
        -----
        UserWarning
            If a mode is not recovered; the result is then ``math.inf``. Also if a mode
            is too close to another, as the number then rests on a guess of their gap.
        """
        rho = number("rho", rho, 0, 1, "()")
        if not (k := self._n_to_forecast("n_modes", n_modes, self.errors.recovered)):
            return math.inf
        # Errors fall roughly as 1 / n, which is a better next try than the midpoint.
        too_few, enough, n = 0, math.inf, self.n_trials
        while enough - too_few > 1:
            worst = self.forecast(n).rho.diagonal()[:k].max()
            too_few, enough = (too_few, n) if worst <= rho else (n, enough)
            if too_few == _MOST_TRIALS:
                message = f"Even {_MOST_TRIALS:,} trials would not give rho={rho:g}."
                warn(message)
                return math.inf
            if enough == math.inf:
                n = math.ceil(min(1.25 * n * worst / rho, _MOST_TRIALS))
            else:
                margin = max((enough - too_few) // 8, 1)
                n = round(np.clip(n * worst / rho, too_few + margin, enough - margin))
        return enough

    def plot(self) -> "Figure":
        """Draw the trajectory and loadings with their intervals, and the forecast.

        Returns
        -------
        matplotlib.figure.Figure
            One row for each mode. A notebook shows it; ``savefig`` stores it.
        """
        from slowmodes.pca.assess._plot import plot_report

        return plot_report(self)

    def _summary(self) -> Summary:
        return summarise(self)

    @cached_property
    def _refined(self) -> BootstrapModel:
        return self._model.refined(np.random.default_rng(self._seed))

    @cached_property
    def _without_outliers(self) -> "Report | None":
        model, rng = self._model, np.random.default_rng(self._seed)
        try:
            rest = model.recording.without(self.outlier_trials, self.outlier_channels)
            return Report(rest, model.n_modes, model.width, rng, model.noise.progress)
        except ValueError:  # too few trials or directions are left
            return None

    def _errors(self, repeats: Repeats, noise_ratio: float) -> Errors:
        """Compare repeats, whose noise has ``noise_ratio`` times the real variance."""
        (n_channels, k), unit = self.modes.shape, self._model.unit
        mode_error = (repeats.modes - repeats.true_modes)[..., :k]
        path_error = (repeats.paths - repeats.true_paths)[..., :k]
        eigenvalues = np.sum(repeats.paths[..., :k] ** 2, 1, dtype=float).mean(axis=0)
        ceilings = np.append(self._ceilings, np.full(k, np.inf))[:k] * noise_ratio
        above = eigenvalues > ceilings if noise_ratio > 1 else ceilings < np.inf
        return Errors(
            rho=np.mean(mode_error.mT @ mode_error, axis=0) / 2,
            epsilon=np.mean(path_error.mT @ path_error, axis=0) * (unit / n_channels),
            eigenvalues=eigenvalues * unit,
            channel_rho=np.mean(mode_error**2, axis=0) * (n_channels / 2),
            recovered=np.logical_and.accumulate(above),
        )


def _subspace(repeats: Repeats, cluster: list[int]) -> Subspace:
    overlaps = repeats.true_modes[:, cluster].T @ repeats.modes[..., cluster]
    cosines = np.linalg.svd(overlaps, compute_uv=False)
    return Subspace(tuple(cluster), max(1 - float(cosines.mean()), 0.0))
