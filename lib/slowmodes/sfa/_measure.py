"""The quickest routes to ``lagged_moments``: fast paths, threads and joblib's jobs."""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from slowmodes._blas import one_thread
from slowmodes.sfa._one_hot import counted_moments, is_one_hot
from slowmodes.sfa._rule import Lags, Moments, lagged_moments


def measure(trajectories: list[Any], lags: Lags, n_jobs: int | None) -> Moments:
    """Return the moments of trajectories that are longer than the horizon."""
    n = min(effective_n_jobs(n_jobs), len(trajectories)) if trajectories[1:] else 1
    if n > 1:
        by_length = sorted(trajectories, key=lambda x: x.shape[0])
        jobs = (delayed(measure)(by_length[i::n], lags, 1) for i in range(n))
        return reduce(add, Parallel(n_jobs, prefer="threads")(jobs))

    # BLAS splits the products of a narrow block at a loss. On long data its threads
    # gain more, up to twice, if each takes a part of the start times.
    width, H = trajectories[0].shape[1], lags.horizon
    long = all(isinstance(x, np.ndarray) and x[H:].size > 2**19 for x in trajectories)
    with one_thread(width <= 1000 if long else 16 <= width <= 100) as n_threads:
        if (n := min(n_threads, 4) if long else 1) == 1:
            return _moments(trajectories, lags)
        cuts = [(x, np.arange(n + 1) * (len(x) - H) // n) for x in trajectories]
        parts = [[x[at[i] : at[i + 1] + H] for x, at in cuts] for i in range(n)]
        with ThreadPoolExecutor(n) as pool:
            return reduce(add, pool.map(_moments, parts, [lags] * n))


@np.errstate(all="ignore")  # gaps and overflow show in the result
def _moments(trajectories: list[Any], lags: Lags) -> Moments:
    if lags.gamma is not None:
        from slowmodes.sfa._filter import filtered_moments

        return filtered_moments(trajectories, lags)
    if all(map(is_one_hot, trajectories)):
        return counted_moments(trajectories, lags.horizon)
    return lagged_moments(trajectories, lags)
