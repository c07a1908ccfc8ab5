"""95 % intervals, from the errors that PCA makes in the bootstrap model."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from slowmodes._input import Array
from slowmodes.pca.assess._bootstrap import BootstrapModel, Repeats
from slowmodes.pca.assess._noise import PRIOR_FREEDOM, moderated
from slowmodes.pca.assess._verdict import tie_p_value
from slowmodes.pca.assess._waves import smooth

#: The share of cases in which an interval may miss.
ALPHA = 0.05
#: The mean ρ of two equal modes, which PCA rotates by a uniform angle θ: 1 - E|cos θ|.
RHO_OF_A_TIE = 1 - 2 / np.pi
#: How much of that error is allowed for where a tie cannot be ruled out. In simulation,
#: less fails to cover equal modes, and more covers distinct ones almost always.
TIE_SHARE = 0.75


class Intervals:
    """The intervals of the first K modes, given ``repeats`` of ``model``."""

    def __init__(self, model: BootstrapModel, repeats: Repeats) -> None:
        k = model.n_modes
        self.model, self.modes = model, repeats.modes[..., :k]
        self.true_modes = repeats.true_modes[:, :k]
        self.rho = _rho(self.modes, self.true_modes)
        self.path_errors = model.in_time((repeats.paths - repeats.true_paths)[..., :k])
        self.freedom = model.noise.freedom * len(model.noise.strata)

        # The model always has a gap between two modes, but the truth may have none.
        # Rotating e towards f adds (1 - cos θ)² e² + sin² θ f² to the squared error.
        # At a uniform angle, these two factors have the means 3/2 - 4/π and 1/2.
        near = min(k + 1, len(model.observed))
        tied = [tie_p_value(model, j) > ALPHA for j in range(near - 1)]
        pairs = np.diag(np.array(tied, float), 1)
        pairs = (pairs + pairs.T)[:, :k]
        lacking = TIE_SHARE * np.maximum(1 - self.rho.mean(axis=0) / RHO_OF_A_TIE, 0)
        own = np.eye(near, k) * pairs.sum(axis=0)
        self.rotation = lacking * (pairs / 2 + (1.5 - 4 / np.pi) * own)
        self.paths = model.in_time(model.left[:, :near] * model.strengths[:near] ** 0.5)

    def loadings(self) -> Array:
        """Return the margins (N, K) of modes of unit length."""
        model, k = self.model, self.model.n_modes
        variance = np.mean((self.modes - self.true_modes) ** 2, axis=0)
        variance += model.right[:, : len(self.rotation)] ** 2 @ self.rotation
        # A channel with few spikes seems to have little noise. Add two events, as
        # Agresti and Coull (1998) do for a proportion. An event is the typical squared
        # residual of the trials that have one. A silent channel takes the smallest.
        energy = model.noise.energy
        if (heard := energy.sum(axis=0) > 0).any() and model.noise_variance:
            events = np.sum(energy[:, heard] ** 2, 0) / energy[:, heard].sum(axis=0)
            event = np.full(len(heard), events.min())
            event[heard] = events
            effect = model.along_path[:k] / model.noise_variance / model.observed[:k]
            variance += 2 * np.outer(event, effect)
        return _half_width(variance, self.freedom, ALPHA)

    def trajectory(self) -> Array:
        """Return the margins (C, T, K), each for its own condition, time and mode."""
        n = self.model.recording.n_groups.mean(axis=2, keepdims=True)
        return self._margin(self.path_errors, self.paths, 1 / n, n - 1, ALPHA)

    def difference(self, a: int, b: int) -> Array:
        """Return margins (T, K) of condition a minus b that hold all at once.

        Bonferroni's correction counts the waves that pass the smoothing.
        """
        model = self.model
        n = model.recording.n_groups[[a, b]].mean(axis=2, keepdims=True)
        freedom = n.min(axis=0) - 1
        if len(model.noise.strata) > 1:  # independent conditions (Welch 1947)
            freedom = np.sum(1 / n, 0) ** 2 / np.sum(1 / (n**2 * (n - 1)), 0)
        errors = self.path_errors[:, a] - self.path_errors[:, b]
        alpha = ALPHA / (len(model.gain) * model.n_modes)
        # A tie is one rotation for all times, and needs no correction.
        paths = (self.paths[a] - self.paths[b]) * special.ndtri(ALPHA / 2)
        paths /= special.ndtri(alpha / 2)
        return self._margin(errors, paths, np.sum(1 / n, 0), freedom, alpha)

    def rho_limits(self, doubtful: NDArray[np.bool_]) -> Array:
        """Return limits (K, 2) for the ρ of this recording, up to 1 if ``doubtful``."""
        model, k = self.model, self.model.n_modes
        lower, upper = self._quantiles(self.rho)
        if np.any(model.order[:k] != range(k)):  # it may be wrong to reorder the modes
            as_recorded = self._quantiles(_rho(self.modes, model.right[:, :k]))
            lower = np.minimum(lower, as_recorded[0])
        return np.column_stack([lower, np.where(doubtful, 1, upper)])

    def _quantiles(self, rho: Array) -> Array:
        """Take the draws' quantiles, and widen them for the model's own uncertainty.

        On the logit scale, that of the noise level and of the eigenvalue add in squares
        to each side (Zou and Donner 2008).
        """
        logits = special.logit(np.clip(rho, 1e-300, 1 - 1e-9))
        levels = ALPHA / 2, 0.5, 1 - ALPHA / 2
        low, mid, high = np.quantile(logits, levels, 0, method="weibull")
        eigenvalue = (self.model.spread / self.model.observed)[: rho.shape[1]]
        # Few trials allow few distinct draws. Yet ρ, a sum of squared errors, varies at
        # least as much as it would if the channels were independent.
        squares = np.mean((self.modes - self.true_modes) ** 2, axis=0) + 1e-150
        least = 2 * np.sum((squares / squares.sum(axis=0)) ** 2, axis=0)
        seen = logits.var(axis=0)
        variance = (
            np.maximum(seen, least) * (1 + 1 / self.freedom) - seen + eigenvalue**2
        )
        extra = special.ndtri(1 - ALPHA / 2) * np.sqrt(variance)
        sides = -np.hypot(mid - low, extra), np.hypot(high - mid, extra)
        return special.expit(mid + np.array(sides))

    def _margin(
        self, errors: Array, paths: Array, noise: Array, freedom: Array, alpha: float
    ) -> Array:
        variance = np.mean(errors**2, axis=0) + paths**2 @ self.rotation
        variance = pooled_in_time(variance, smooth(noise, self.model.width), freedom)
        return _half_width(variance, freedom, alpha)


def pooled_in_time(variance: Array, profile: Array, freedom: Array) -> Array:
    """Moderate variances (..., T, K) towards a multiple of ``profile``, (..., T, 1)."""
    axes = tuple(range(-profile.ndim, -1))
    guess = profile * np.mean(variance / profile, axis=axes, keepdims=True)
    return moderated(variance, guess, freedom)


def _rho(modes: Array, truth: Array) -> Array:
    """1 - |cos|, as half a squared distance, which stays exact when it is tiny."""
    signs = np.copysign(1, np.sum(modes * truth, axis=1, keepdims=True))
    return np.sum((modes - signs * truth) ** 2, axis=1) / 2


def _half_width(variance: Array, freedom: Array | float, alpha: float) -> Array:
    """Half of Student's interval, for a variance that was moderated."""
    return special.stdtrit(freedom + PRIOR_FREEDOM, 1 - alpha / 2) * np.sqrt(variance)
