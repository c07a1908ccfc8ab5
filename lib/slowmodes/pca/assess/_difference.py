"""Whether two conditions differ: a permutation test that repeats the PCA in each draw.

Modes lean towards any difference in the trials that they were fitted to, even one that
is noise. So the null distribution must refit them. Labels are swapped within groups
that have both conditions, and shuffled among the others. The statistic is the largest t
over times and modes (Nichols and Holmes 2002). The two conditions may differ in their
level of noise, so the residuals are those of weighted least squares.
"""

from typing import NamedTuple

import numpy as np

from slowmodes._blas import one_thread
from slowmodes._input import Array
from slowmodes._reporting import listed
from slowmodes.pca._components import leading_modes
from slowmodes.pca.assess._bootstrap import BootstrapModel
from slowmodes.pca.assess._intervals import ALPHA, pooled_in_time
from slowmodes.pca.assess._noise import BLOCK
from slowmodes.pca.assess._waves import from_waves, smooth, to_waves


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
    (observed,), (error,) = pool.largest_t(pool.sides[None])
    step = max(BLOCK // max(pool.rest.size, len(pool.sides) * error.size), 1)
    null = np.array([observed])
    for total in 125, 250, 500, 1000, 2000, 4000:
        for sides in model.noise.batches(pool.shuffled(total - len(null), rng), step):
            # With gaps, all that was recorded somewhere may land on one side. A slight
            # jitter then gives a random contrast there, and changes nothing elsewhere.
            t = pool.largest_t(sides + rng.normal(0, 0.01, sides.shape))[0]
            as_recorded = abs(sides @ pool.sides) == len(pool.sides)
            null = np.append(null, np.where(as_recorded, observed, t))
        p_value = np.mean(null >= observed)
        # Stop three Monte Carlo errors from 0.05, but resolve a small p to 0.001.
        z = (p_value - ALPHA) / np.sqrt(ALPHA * (1 - ALPHA) / total)
        if z > 3 or (z < -3 and total >= 1000):
            break
    critical = np.quantile(null, 1 - ALPHA, method="higher") * (1 + 1e-4)  # rounding
    return float(p_value), critical * error * model.scale


class _Pool:
    """Two conditions, as each group's ``sums`` of residuals from their common mean.

    ``sides`` is 1 for the rows of a, and -1 for those of b. ``rest`` has the waves of
    all the means, with the common one in place of these two.
    """

    def __init__(self, model: BootstrapModel, a: int, b: int) -> None:
        self.model, self.pair, recording = model, [a, b], model.recording
        by_side = [model.noise.groups[c] for c in self.pair]
        groups, sizes = np.concatenate(by_side), [*map(len, by_side)]
        self.sides = np.repeat([1.0, -1.0], sizes)
        order = np.argsort(groups, kind="stable")
        twice = np.flatnonzero(np.diff(groups[order]) == 0)
        # The two rows of each group that has both conditions, and the other rows.
        self.first, self.second = order[twice], order[twice + 1]
        self.lone = np.setdiff1d(order, [self.first, self.second])

        # Each mean is the common one plus a multiple of their difference, which is
        # uncorrelated with the common one if that weighs them by their precisions.
        n, sd = recording.n_trials[self.pair], self._noise_levels()[:, None, None]
        precision = n / sd**2
        self.slopes = np.array([precision[1], -precision[0]]) / precision.sum(axis=0)
        self.rest = model.signal(model.observed).reshape(model.noise.shape)
        difference = recording.mean[a] - recording.mean[b]
        self.rest[self.pair] -= self._waves(self.slopes * difference)

        if len(twice):  # scaled apart, what a pair shares would no longer cancel
            sd, precision = np.ones_like(sd), n
        self.precision, self.variance = precision.sum(0), np.sum(1 / precision, 0)
        self.inverse_sd = np.repeat(1 / sd, sizes)
        common = np.average(recording.mean[self.pair], 0, precision)
        batches = [x for c in self.pair for x in recording.totals(c, common)]
        _, sums, counts = zip(*batches)
        size = np.broadcast_shapes(*(x.shape[1:] for x in counts))
        self.counts = np.vstack([np.broadcast_to(x, (len(x), *size)) for x in counts])
        self.sums = np.vstack(sums) * self.inverse_sd[:, None, None]

        # Independent parts whose squares sum to the difference's variance, whatever the
        # labels. A difference d adds d² / freedom to that sum.
        paired = self.sums[self.first] / n[0] - self.sums[self.second] / n[1]
        lone = self.sums[self.lone] * np.sqrt(self.variance / (n.sum(axis=0) - 1))
        self.parts = self._waves(np.vstack([paired, lone])).astype(model.dtype)
        n_groups = recording.n_groups[self.pair].mean(axis=2, keepdims=True)
        self.profile = smooth(np.sum(1 / n_groups, axis=0), model.width)
        independent = n_groups.sum(axis=0) * len(self.parts) / len(self.sides)
        self.freedom = smooth(independent - (len(lone) > 0), model.width)

    def _noise_levels(self) -> Array:
        """Return the relative deviations of one trial, without what pairs share."""
        noise, n = self.model.noise, self.model.recording.n_trials[self.pair]
        parts = np.vstack([noise.parts[c] for c in self.pair])
        energy = np.einsum("gji,gji->g", parts, parts, dtype=float)
        shared = np.vdot(parts[self.first], parts[self.second])
        own = np.bincount(self.sides < 0, energy) - shared
        variance = own / np.mean(1 / n, axis=(1, 2))
        return np.sqrt(np.maximum(variance / (variance.max() or 1), 1e-6))

    def shuffled(self, n_draws: int, rng: np.random.Generator) -> Array:
        """Draw rows like ``sides``."""
        sides = np.tile(self.sides, (n_draws, 1))
        sides[:, self.lone] = rng.permuted(sides[:, self.lone], axis=1)
        sides[:, self.first] = rng.choice([-1, 1], (n_draws, len(self.first)))
        sides[:, self.second] = -sides[:, self.first]
        return sides

    def largest_t(self, sides: Array) -> tuple[Array, Array]:
        """Return the statistic for each row of ``sides``, and its standard errors."""
        # The difference of the two sides' means, scaled so that its variance is that of
        # the recorded difference, however the gaps fall.
        total = np.tensordot(sides * self.inverse_sd, self.counts, 1)
        squares = np.tensordot(sides**2, self.counts, 1)
        scale = np.sqrt(self.variance / (squares - total**2 / self.precision))
        difference = np.tensordot(sides, self.sums, 1) * scale
        shifts = self._waves(difference[:, None] * self.slopes).astype(self.rest.dtype)
        means = np.repeat(self.rest[None], len(sides), axis=0)
        means[:, self.pair] += shifts
        means[:, :, 0] -= means[:, :, 0].mean(axis=1, keepdims=True)
        means = means.reshape(len(sides), -1, means.shape[-1])
        modes = leading_modes(means, self.model.n_modes).astype(means.dtype)

        estimate = from_waves((shifts[:, 0] - shifts[:, 1]) @ modes, len(self.profile))
        parts = from_waves(self.parts @ modes[:, None], len(self.profile))
        variance = np.maximum(np.sum(parts**2, axis=1) - estimate**2 / self.freedom, 0)
        error = np.sqrt(pooled_in_time(variance, self.profile, self.freedom)) + 1e-30
        return np.max(abs(estimate) / error, axis=(1, 2)), error

    def _waves(self, series: Array) -> Array:
        return to_waves(series)[..., : len(self.model.gain), :] * self.model.gain
