"""Which modes stand out from the noise, and which are too close to tell apart."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from slowmodes._input import Array
from slowmodes.pca._components import Matrix, eigenvalues, top_eigenvalues
from slowmodes.pca.assess._bootstrap import NEGLIGIBLE, BootstrapModel
from slowmodes.pca.assess._noise import PRIOR_FREEDOM, moderated

#: The nominal level of both tests. It is below 5 % because they are approximate.
LEVEL = 0.01
#: The noise is drawn 8, 16, 32... times. A mode that is undecided after this many draws
#: lies within a few per cent of the threshold.
MOST_DRAWS = 512


def examine(
    model: BootstrapModel, rng: np.random.Generator
) -> tuple[list[float], list[list[int]]]:
    """Test the modes in turn until one fails, as parallel analysis does (Horn 1965).

    Return the noise level that each recovered mode exceeds, and those modes in clusters
    that cannot be told apart. The last may go past the modes asked for.
    """
    ceilings: list[float] = []
    clusters: list[list[int]] = []
    ceiling, safe = np.inf, np.inf
    for k, eigenvalue in enumerate(model.observed):
        tied = k > 0 and tie_p_value(model, k - 1) > LEVEL
        if k >= model.n_modes and not tied:
            break
        if eigenvalue <= safe:  # taking more modes out can only lower the noise
            ceiling, safe = _noise_ceiling(model, k, rng)
        if eigenvalue <= ceiling:
            break
        ceilings.append(ceiling)
        if tied:
            clusters[-1].append(k)
        else:
            clusters.append([k])
    return ceilings, clusters


def _noise_ceiling(
    model: BootstrapModel, k: int, rng: np.random.Generator
) -> tuple[float, float]:
    """Return the eigenvalue that noise rarely exceeds once k modes are taken out.

    Draws until eigenvalue k is three Monte Carlo errors away from it, so that another
    seed gives the same verdict. Also returns it plus those three errors.
    """
    batches, total = [], 0.0  # the top of the spectrum, and the mean of its sum
    for noise in _noise_beyond(model, k, 8, rng):
        batches.append(eigenvalues(noise, 5))
        total += np.vdot(noise, noise) / 8
    spectrum = np.vstack(batches)
    tops, mean = spectrum[:, 0], spectrum.mean(axis=0)
    if mean[0] <= 0:
        return 0.0, 0.0
    # The top eigenvalue's relative variance is at most that of a χ² with the noise's
    # effective rank, and of the order of the squared spacing of the top eigenvalues
    # (Johnstone 2001). Weights of a fixed length miss a part of it.
    freedom, fifth = model.noise.freedom, mean[4] if len(mean) > 4 else 0
    by_spacing = (np.log(mean[0] / fifth) / 3) ** 2 if fifth > 0 else np.inf
    by_rank = 2 * mean[0] / total
    unseen = min(by_spacing / freedom, by_rank * 3 / (freedom + 2))
    while True:
        logs = np.log(mean[0] * _upper_quantiles(tops / mean[0], unseen, freedom))
        # The jackknife's error, unless a few draws happen to look too much alike.
        error = max((len(logs) - 1) * logs.var(), min(by_spacing, by_rank) / len(logs))
        ceiling, doubt = np.exp([logs.mean(), 3 * np.sqrt(error)])
        close = ceiling / doubt < model.observed[k] < ceiling * doubt
        # Mode K + 1 decides whether mode K is mixed. Later ones change no verdict.
        if not close or len(tops) >= MOST_DRAWS or k > model.n_modes:
            return ceiling, ceiling * doubt
        more = _noise_beyond(model, k, len(tops), rng)
        tops = np.concatenate([tops, *map(top_eigenvalues, more)])


def _noise_beyond(
    model: BootstrapModel, k: int, n_draws: int, rng: np.random.Generator
) -> Iterator[Matrix]:
    """Draw noise, and project out the paths and the directions of the first k modes."""
    left, right = model.left[:, :k].astype("f4"), model.right[:, :k].astype("f4")
    for noise in model.noise.draws(model.noise.weights(n_draws, rng)):
        if k:
            noise -= left @ (left.T @ noise)
            noise -= (noise @ right) @ right.T
        yield noise


def _upper_quantiles(tops: Array, unseen: float, freedom: float) -> Array:
    """Estimate the top eigenvalue's upper quantile, leaving out each draw in turn.

    The eigenvalue is taken for a scaled χ² with its mean and variance (Satterthwaite
    1946). As the mean comes from a few trials, the quantile is that of an F ratio.
    """
    n = len(tops) - 1
    mean = (tops.sum() - tops) / n + 1e-9
    seen = ((tops @ tops - tops**2) / n / mean**2 - 1) * n / (n - 1)
    shape = 2 / (np.maximum(seen, 0) + unseen + 1e-9)
    return mean * special.fdtri(shape, shape * freedom, 1 - LEVEL)


def tie_p_value(model: BootstrapModel, k: int) -> float:
    """The chance that noise splits two equal modes as far as numbers k and k + 1.

    To first order, the noise [[a, b], [c, d]] in their plane splits their singular
    values by sqrt((a - d)² + (b + c)²).
    """
    pair, freedom = slice(k, k + 2), model.noise.freedom
    blocks = model.noise.project(model.left[:, pair], model.right[:, pair])
    (a, b), (c, d) = blocks.transpose(1, 2, 0)
    # The guess is for noise whose covariance factors into time and channels.
    guess = model.along_path[pair].sum() * model.along_mode[pair].sum()
    seen = np.sum((a - d) ** 2 + (b + c) ** 2)
    split = moderated(seen, guess / (model.noise_variance or 1), freedom)
    first, second = model.observed[pair]
    # More noise along one mode opens a gap even between equal modes.
    uneven = np.clip(model.along_mode[k] - model.along_mode[k + 1], 0, first - second)
    gap = np.sqrt(first - uneven) - np.sqrt(second)
    ratio = gap**2 / (split + NEGLIGIBLE**2 * first)
    return float(special.fdtrc(2, 2 * (freedom + PRIOR_FREEDOM), ratio))
