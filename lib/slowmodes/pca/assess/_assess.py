"""Error bars for PCA, from recorded trials alone."""

from collections.abc import Iterable
from typing import Literal

from numpy.typing import ArrayLike

from slowmodes._checks import Seed, generator, integer, number
from slowmodes.pca.assess._recording import read_recording
from slowmodes.pca.assess._report import Report


def assess(
    trials: ArrayLike | Iterable[ArrayLike],
    n_components: int,
    smoothing: float | Literal["auto"] = 0.0,
    seed: Seed = 0,
    *,
    conditions: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    progress: bool = True,
) -> Report:
    r"""Apply PCA to the mean of repeated trials, and say how far to trust it.

    The truth that the errors refer to is what the same analysis would give with
    infinitely many trials. An error that every trial shares cannot be seen.

    Parameters
    ----------
    trials : array_like of shape (S, T, N), or a list of arrays of shape (T, N)
        Repeats of one experiment, aligned at their start. They may differ in length,
        and NaN or a mask means "not recorded". Nothing is filled in, so each condition
        needs two trials at every time step and channel. Counts, memory maps, tables,
        sparse trials, xarrays with named axes and MNE's ``Epochs`` are welcome.
    n_components : int
        The number of modes, :math:`K`.
    smoothing : float or "auto", default=0.0
        Width :math:`\tau_z`, in time steps, of the Gaussian that precedes PCA. Each
        condition's mean is smoothed by itself, and reflected at its ends. ``"auto"``
        takes the width that brings the means nearest to the unsmoothed truth.
    seed : int, SeedSequence or Generator, default=0
        The source of randomness.
    conditions : array_like of shape (S,), optional
        A label for each trial. PCA is then of all the conditions' means together,
        centred once. Each condition counts equally, however many trials it has.
    groups : array_like of shape (S,), optional
        A label for each trial, such as its subject or session, if trials with the same
        label share noise. The truth is then that of infinitely many groups. A group may
        span conditions, so give different subjects different labels.
    progress : bool, default=True
        Show progress bars if the recording is large.

    Returns
    -------
    Report
        The modes, the trajectory and their errors. Print it, or call its ``plot``.

    Notes
    -----
    The errors are measured on a bootstrap model of the experiment. A weighted sum of
    the trials, with weights that add up to zero, holds no signal and has the covariance
    of the real noise, whatever that is. Such sums are added to a signal that has the
    recorded modes and smaller eigenvalues, chosen so that the noise inflates them to
    the recorded ones. The trial bootstrap differs in taking the inflated mean for
    the signal.

    A mode counts as recovered if it and all before it have eigenvalues above what the
    noise alone gives, at a nominal level of 1 %. Gaps must not depend on the values
    that are missing: late in ragged trials, the mean is that of the long ones.

    Examples
    --------
    >>> from slowmodes import pca
    >>> trials = pca.reference_model(noise_sd=2.0, n_trials=20).sample(seed=0)
    >>> report = pca.assess(trials, 3, smoothing=3.0)
    >>> report.errors.recovered
    array([ True,  True, False])
    >>> report.errors.rho.diagonal()[:2].round(1)
    array([0. , 0.2])
    """
    n_components, rng = integer("n_components", n_components, 1), generator(seed)
    if not isinstance(smoothing, str):
        smoothing = number("smoothing", smoothing)
    elif smoothing != "auto":
        raise ValueError(f'smoothing must be a number or "auto", got {smoothing!r}.')
    recording = read_recording(trials, conditions, groups, n_components)
    return Report(recording, n_components, smoothing, rng, progress)
