"""The book's one rule for how far a simulated value may lie from the true one."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from slowmodes._input import read_array

#: The chance that a check of a true claim fails: its family-wise error rate.
FALSE_ALARM = 1e-4


def standard_error(draws: ArrayLike) -> NDArray[np.float64]:
    """Return the standard error of the mean of independent draws.

    Parameters
    ----------
    draws : array_like of shape (n, ...)
        Results of repeated experiments, or of pieces of one long run that are much
        longer than its memory (the method of batch means).

    Examples
    --------
    >>> from slowmodes import notebook as nb
    >>> float(nb.standard_error([1, 3]))
    1.0
    """
    values = np.atleast_1d(read_array("draws", draws))
    if len(values) < 2:
        raise ValueError(
            f"A standard error needs at least 2 draws, got {len(values)}. "
            "Use more repeats, or a longer run."
        )
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def tolerance(error: ArrayLike, draws: float = math.inf) -> NDArray[np.float64]:
    """Turn standard errors into the tolerance of a :func:`check`.

    The factor is a quantile of Student's t, with Bonferroni's correction for the
    number of entries. If the estimates are normal, a true claim then fails at most
    once in 10,000 runs.

    Parameters
    ----------
    error : array_like
        The standard error of each value that the check compares.
    draws : int, optional
        The number of draws behind each error. Leave it out if the errors are exact.

    Examples
    --------
    >>> from slowmodes import notebook as nb
    >>> float(nb.tolerance(1.0).round(1)), float(nb.tolerance(1.0, draws=20).round(1))
    (3.9, 4.9)
    """
    if not draws >= 2:
        raise ValueError(f"draws must be at least 2, got {draws!r}.")
    errors = np.asarray(error, dtype=float)
    return -special.stdtrit(draws - 1, FALSE_ALARM / 2 / errors.size) * errors
