"""Whether two conditions differ: a permutation test that repeats the PCA in each draw.

Modes lean towards any difference in the trials that they were fitted to, even one that
is noise. So the null distribution must refit them. The statistic is the largest t over
times and modes (Nichols and Holmes 2002).
"""

from typing import Any, NamedTuple

import numpy as np

from slowmodes._blas import one_thread
from slowmodes._input import Array
from slowmodes._reporting import listed
from slowmodes.pca._components import leading_modes
from slowmodes.pca.assess._bootstrap import BootstrapModel
from slowmodes.pca.assess._intervals import ALPHA, pooled_in_time
from slowmodes.pca.assess._noise import BLOCK
from slowmodes.pca.assess._waves import from_waves, smooth, to_waves

#: A condition with less than this share of the other's variance has no noise.
SILENT = 1e-8


class Difference(NamedTuple):
    """How the trajectory of one condition differs from that of another.

    It prints as its verdict.

    Attributes
    ----------
    estimate : ndarray of shape (T, K)
        The first trajectory minus the second.
    margin : ndarray of shape (T, K)
        Half the width of a 95 % band that holds for all times and modes at once.
        Wherever it excludes zero, the conditions differ. It never does along a mode
        that is not recovered.
    p_value : float
        The chance of so large a difference, anywhere, if the conditions are alike. It
        is resolved down to 0.001, and can fall below 0.05 only with at least four
        groups or trials a side, or six pairs. It can be small while the band holds zero
        throughout, if it is unclear which mode the difference belongs to.

    Examples
    --------
    >>> from slowmodes import pca
    >>> trials = pca.reference_model(30, 40, n_trials=40).sample(seed=0)
    >>> trials[20:] *= -1
    >>> report = pca.assess(trials, 2, conditions=20 * ["up"] + 20 * ["down"])
    >>> report.difference("up", "down").p_value < 0.05
    True
    """

    estimate: Array
    margin: Array
    p_value: float

    def __repr__(self) -> str:
        p = f"p = {self.p_value:.2g}"
        if self.p_value > ALPHA:
            return f"No difference was shown ({p}). More trials or groups may show one."
        steps = np.sum(np.abs(self.estimate) > self.margin, axis=0)
        places = listed([f"{n} in mode {k + 1}" for k, n in enumerate(steps) if n])
        where = f"Time steps at which the band excludes zero: {places or 'none'}."
        return f"The conditions differ ({p}).\n{where}"


@one_thread()
def permutation_test(
    model: BootstrapModel, a: int, b: int, rng: np.random.Generator
) -> tuple[float, Array]:
    """Return the p-value, and the size (T, K) that a difference needs for p ≤ 0.05."""
    pool = _Pool(model, *sorted([a, b]))
    (observed,), (error,) = pool.largest_t(pool.difference[None])
    step = max(BLOCK // max(pool.rest.size, len(pool.parts) * error.size), 1)
    null, recorded = np.array([observed]), np.r_[np.ones(len(pool.paired)), pool.sides]
    for total in 125, 250, 500, 1000, 2000, 4000:
        flips = rng.choice([-1.0, 1.0], (total - len(null), len(pool.paired)))
        shuffles = rng.permuted(np.tile(pool.sides, (len(flips), 1)), axis=1)
        for signs in model.noise.batches(np.hstack([flips, shuffles]), step):
            t = pool.largest_t(pool.relabelled(signs, rng))[0]
            as_recorded = abs(signs @ recorded) == len(recorded)
            null = np.append(null, np.where(as_recorded, observed, t))
        p_value = np.mean(null >= observed)
        # Stop three Monte Carlo errors from 0.05, but resolve a small p to 0.001.
        z = (p_value - ALPHA) / np.sqrt(ALPHA * (1 - ALPHA) / total)
        if z > 3 or (z < -3 and total >= 1000):
            break
    critical = np.quantile(null, 1 - ALPHA, method="higher") * (1 + 1e-4)  # rounding
    return float(p_value), critical * error * model.scale


class _Pool:
    """Two conditions, as their common mean and each group's residual from it.

    A group that has both conditions gives its part of their difference, in ``paired``,
    whose sign can be flipped. Any other is *lone*, and can change ``sides``: 1 for a,
    and -1 for b. As one condition may be noisier, a lone group's ``sums`` of residuals
    are divided by its condition's level of noise, as in weighted least squares.
    """

    def __init__(self, model: BootstrapModel, a: int, b: int) -> None:
        self.model, self.pair, recording = model, [a, b], model.recording
        n, means = recording.n_trials[self.pair], recording.mean[self.pair]
        in_a, in_b = (model.noise.groups[c] for c in self.pair)
        in_both = np.isin(in_a, in_b), np.isin(in_b, in_a)
        residuals = [model.noise.parts[c] for c in self.pair]
        total, own = _noise_levels(residuals, in_both, n)

        # Each mean is the common one plus a multiple of their difference, chosen so
        # that these two are uncorrelated. ``rest`` has the waves of all the means, with
        # the common one in place of a and b.
        self.difference = means[0] - means[1]
        self.slopes = own / n / np.sum(own / n, axis=0) * [[[1]], [[-1]]]
        self.rest = model.signal(model.observed).reshape(model.noise.shape)
        self.rest[self.pair] -= self._waves(self.slopes * self.difference)
        common = means[0] - self.slopes[0] * self.difference

        batches = [x[1:] for c in self.pair for x in recording.totals(c, common)]
        size = np.broadcast_shapes(*(x.shape[1:] for _, x in batches))
        counts = np.vstack([np.broadcast_to(x, (len(x), *size)) for _, x in batches])
        sums, lone = np.vstack([x for x, _ in batches]), ~np.concatenate(in_both)
        first, second = np.split(sums[~lone], 2)
        self.paired = first / n[0] - second / n[1]
        side = np.repeat([0, 1], [len(in_a), len(in_b)])[lone]
        self.sides, self.sd = 1.0 - 2 * side, np.sqrt(total[side])
        self.sums = sums[lone] / self.sd
        self.counts = counts[lone] * (total[side] > SILENT)
        by_side = np.tensordot(np.eye(2)[:, side], self.counts, 1)
        self.variance = np.sum(by_side * total / n**2, axis=0)  # of what they add
        self.precision = np.sum(n / total, axis=0)

        # Independent parts whose squares sum to the difference's variance, whatever the
        # labels. A difference d adds d² / freedom to that sum.
        free = by_side.sum(axis=0) * (1 - 1 / n.sum(axis=0)) + 1e-30
        parts = np.vstack([self.paired, self.sums * np.sqrt(self.variance / free)])
        self.parts = self._waves(parts).astype(model.dtype)
        n_groups = recording.n_groups[self.pair].mean(axis=2, keepdims=True)
        self.profile = smooth(np.sum(1 / n_groups, axis=0), model.width)
        independent = n_groups.sum(axis=0) * len(parts) / len(sums)
        self.freedom = smooth(independent - lone.any(), model.width)

    def relabelled(self, signs: Any, rng: np.random.Generator) -> Array:
        """Return the difference for rows of the pairs' signs and the others' sides."""
        flips, sides = np.split(signs, [len(self.paired)], axis=1)
        # With gaps, all that was recorded somewhere may land on one side. A slight
        # jitter then gives a random contrast there, and changes nothing elsewhere.
        sides = sides + rng.normal(0, 0.01, sides.shape)
        # The contrast is scaled to the variance of the recorded one.
        along_mean = np.tensordot(sides / self.sd.ravel(), self.counts, 1)
        squares = np.tensordot(sides**2, self.counts, 1)
        squares = squares - along_mean**2 / self.precision
        contrast = np.tensordot(sides, self.sums, 1)
        contrast *= np.sqrt(self.variance / (squares + 1e-30))
        return contrast + np.tensordot(flips, self.paired, 1)

    def largest_t(self, difference: Array) -> tuple[Array, Array]:
        """Return the statistic of each of a stack of differences, and its errors."""
        shifts = self._waves(difference[:, None] * self.slopes).astype(self.rest.dtype)
        means = np.repeat(self.rest[None], len(shifts), axis=0)
        means[:, self.pair] += shifts
        means[:, :, 0] -= means[:, :, 0].mean(axis=1, keepdims=True)
        means = means.reshape(len(shifts), -1, means.shape[-1])
        modes = leading_modes(means, self.model.n_modes).astype(means.dtype)

        estimate = from_waves((shifts[:, 0] - shifts[:, 1]) @ modes, len(self.profile))
        parts = from_waves(self.parts @ modes[:, None], len(self.profile))
        variance = np.maximum(np.sum(parts**2, axis=1) - estimate**2 / self.freedom, 0)
        error = np.sqrt(pooled_in_time(variance, self.profile, self.freedom)) + 1e-30
        return np.max(abs(estimate) / error, axis=(1, 2)), error

    def _waves(self, series: Array) -> Array:
        return to_waves(series)[..., : len(self.model.gain), :] * self.model.gain


def _noise_levels(parts: list[Any], in_both: tuple[Any, Any], n: Array) -> Array:
    """Return a trial's relative variance by condition: all, and what is unshared."""
    energy = np.array([np.vdot(x, x) for x in parts], float)
    shared = np.vdot(*(x[paired] for x, paired in zip(parts, in_both)))
    levels = np.array([energy, energy - shared]) / np.mean(1 / n, axis=(1, 2))
    return np.maximum(levels / (levels.max() or 1), SILENT)[..., None, None]
