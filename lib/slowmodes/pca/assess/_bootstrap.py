"""The bootstrap model: an experiment like the real one, whose truth is known.

Its signal has the singular vectors of the recorded means, and its noise is drawn from
the residuals. Only the signal's eigenvalues are fitted: with the noise added, they
should give the recorded ones. That is indirect inference (Gouriéroux, Monfort and
Renault 1993). The trial bootstrap takes the recorded eigenvalues, which are inflated.
"""

import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slowmodes._blas import one_thread
from slowmodes._input import Array
from slowmodes.pca._components import Matrix, eigenvalues, leading_modes
from slowmodes.pca.assess._noise import Noise
from slowmodes.pca.assess._ordered_fit import ordered_fit
from slowmodes.pca.assess._recording import Recording
from slowmodes.pca.assess._waves import from_waves, gains, to_waves

#: Singular values below this share of the largest are rounding errors.
NEGLIGIBLE = 1e-6
#: Repeats of the experiment. They are balanced, and so do the work of many more.
N_DRAWS = 64
#: What is loud has this many times the noise variance of the rest: twice the amplitude.
LOUD = 4
#: The prior odds that two modes are exactly equal, as those of a rotation are.
TIE_ODDS = 0.05


class Repeats(NamedTuple):
    """Unit modes (draws, N, K), paths (draws, C J, K), and the truth of both."""

    modes: Array
    paths: Array
    true_modes: Array
    true_paths: Array


class BootstrapModel:
    """PCA of a recording's smoothed means, and the experiment that would explain it.

    The means are ``left * sqrt(observed) @ right.T``, with a row for each of a
    condition's J waves that pass the smoothing. The model's signal has ``strengths`` in
    place of ``observed``, and they fall when taken in ``order``. Variances are
    multiples of the first eigenvalue, ``unit``, and paths are multiples of ``scale``.

    A path is a trajectory's cosine coefficients. For each singular pair, ``along_mode``
    and ``along_path`` are the noise's variances along ``right`` and ``left``, and
    ``spread`` is the standard error of the eigenvalue.
    """

    def __init__(
        self,
        recording: Recording,
        n_modes: int,
        width: float,
        rng: np.random.Generator,
        progress: bool,
    ) -> None:
        self.recording, self.n_modes, self.width = recording, n_modes, width
        n_conditions, n_steps, n_channels = recording.mean.shape
        gain = gains(n_steps, width)
        waves = to_waves(recording.mean - recording.mean[0, 0]) * gain
        waves[:, 0] -= waves[:, 0].mean(axis=0)  # one centring for all conditions
        left, singular, right = _decompose(waves.reshape(-1, n_channels), n_modes)
        self.unit = singular[0] ** 2 / (n_conditions * n_steps)
        self.scale = singular[0] / np.sqrt(n_channels)
        projected = waves @ right[:, :n_modes] / np.sqrt(n_channels)
        self.trajectory = from_waves(projected, n_steps)

        # A wave damped 1000 times more than wave K adds a millionth to the variances.
        passed = gain[:, 0] >= 1e-3 * gain[min(n_modes, n_steps - 1)]
        self.gain = gain[passed] / singular[0]
        self.gain[0] *= n_conditions > 1  # centring removes a lone one's constant
        self.noise = Noise(recording, self.gain, progress)
        left = left.reshape(n_conditions, n_steps, -1)[:, : len(self.gain)]
        rank = min(len(singular), n_conditions * len(self.gain) - 1)
        self.left = left.reshape(-1, len(singular))[:, :rank]
        self.right = right[:, :rank]
        self.observed = (singular[:rank] / singular[0]) ** 2

        self.weights = self.noise.weights(N_DRAWS, rng)
        self._measure_noise()
        # Single precision is faster, and serves when the noise dwarfs its rounding.
        self.dtype = np.float32 if self.spread[: n_modes + 1].min() > 1e-4 else float
        first_guess = _spike_strength(self.observed, self.along_mode, self.along_path)
        # A loud direction that its own noise explains, such as a broken channel or a
        # stimulus artefact, goes last.
        along = np.array([self.along_mode, self.along_path])
        usual = along[:, first_guess > 0].max(axis=1, initial=0, keepdims=True)
        self.order = np.argsort((along > LOUD * usual).any(axis=0), kind="stable")
        self._start = self._fit(first_guess)
        self.strengths = self._match_eigenvalues()

    def refined(self, rng: np.random.Generator) -> "BootstrapModel":
        """Return a copy with up to 8 times the draws, as far as they are cheap.

        A forecast needs them, as it magnifies any Monte Carlo error in a narrow gap.
        """
        model, factor = copy.copy(self), int(np.clip(3e7 / self.noise.work, 1, 8))
        if factor > 1:
            model.weights = self.noise.weights(factor * N_DRAWS, rng)
            model.strengths = model._match_eigenvalues()
        return model

    @one_thread()
    def repeat(self, n_modes: int, noise_scale: float = 1.0) -> Repeats:
        """Repeat the experiment and its PCA, with the noise times ``noise_scale``."""
        first, signal = self.order[:n_modes], self.signal(self.strengths)
        true_modes, modes, paths = self.right[:, first], [], []
        for noise in self.noise.draws(self.weights * np.float32(noise_scale)):
            data = signal + noise
            found = leading_modes(data, n_modes)
            found *= np.copysign(1, np.sum(found * true_modes, axis=1, keepdims=True))
            modes.append(found)
            paths.append(data @ found.astype(self.dtype))
        true_paths = self.left[:, first] * np.sqrt(self.strengths[first])
        return Repeats(np.vstack(modes), np.vstack(paths), true_modes, true_paths)

    def in_time(self, paths: Array) -> Array:
        """Turn paths (..., C J, K) into trajectories (..., C, T, K), in data units."""
        n_conditions, n_steps, _ = self.recording.mean.shape
        waves = paths.reshape(*paths.shape[:-2], n_conditions, -1, paths.shape[-1])
        return from_waves(waves.astype(float), n_steps) * self.scale

    def signal(self, strengths: Array) -> Matrix:
        """Return the waves (C J, N) of a signal with these eigenvalues."""
        return ((self.left * np.sqrt(strengths)) @ self.right.T).astype(self.dtype)

    def _measure_noise(self) -> None:
        """Find the noise's variance along each direction, and the eigenvalues' SDs."""
        left, right = self.left.astype(np.float32), self.right.astype(np.float32)
        # One orthogonal set of weights gives these exactly. If it is long, or there are
        # cross terms between strata to average out, some 32 draws serve.
        size = min(max(map(len, self.noise.strata)) - 1, 32)
        n_sets = 1 if len(self.noise.strata) == 1 else 32 // size
        rows = self.weights[: n_sets * size]
        sums = np.zeros((4, len(self.observed)))
        for noise in self.noise.draws(rows):
            by_time, by_channel = noise @ right, left.T @ noise
            sums[0] += np.einsum("bjk,bjk->k", by_time, by_time)
            sums[1] += np.einsum("bki,bki->k", by_channel, by_channel)
            sums[2] += np.sum(np.einsum("bjk,jk->bk", by_time, left) ** 2, axis=0)
            sums[3] += np.vdot(noise, noise)
        self.along_mode, self.along_path, along_both, total = sums / len(rows)
        self.noise_variance = total[0]
        # A few trials measure the variance along both only roughly. The product of the
        # one-sided variances is steady, but misses a varying gain. Take their mean.
        factored = self.along_mode * self.along_path / (total[0] or 1)
        along_both = (along_both + factored) / 2
        alone = 4 * self.observed * along_both + (NEGLIGIBLE * self.observed) ** 2
        # Close eigenvalues repel each other, which limits their scatter. Direct
        # neighbours are left out, because their distance is mostly chance.
        distance = np.subtract.outer(self.observed, self.observed)
        pushes = np.triu(1 / (distance**2 + 1e-4 * alone), 2)
        self.spread = (1 / alone + pushes.sum(axis=0) + pushes.sum(axis=1)) ** -0.5

    def _match_eigenvalues(self) -> Array:
        """Measure how noise inflates a first guess, and subtract that."""
        strengths, signal = self._start, self.signal(self._start)
        simulated = [
            eigenvalues(signal + sign * noise, min(signal.shape))
            for noise in self.noise.draws(self.weights[: len(self.weights) // 8])
            for sign in (1, -1)  # antithetic draws, in which the linear terms cancel
        ]
        inflation = np.vstack(simulated).mean(axis=0)[: len(strengths)] - strengths
        return self._draw_ties_together(self._fit(self.observed - inflation))

    def _draw_ties_together(self, strengths: Array) -> Array:
        """Narrow each leading gap by the probability that a symmetry closes it.

        A gap that is not closed could have any size up to the eigenvalue. So a tie
        gains odds only if the gap is measured precisely, and is still within its error.
        """
        for i, j in pairwise(self.order[: self.n_modes + 1]):
            error = np.hypot(self.spread[i], self.spread[j])
            gap = strengths[i] - strengths[j]
            odds = TIE_ODDS * strengths[i] / error * np.exp(-((gap / error) ** 2) / 2)
            strengths[[i, j]] += np.array([-gap, gap]) / 2 * odds / (1 + odds)
        return strengths

    def _fit(self, values: Array) -> Array:
        fitted = ordered_fit(values[self.order], self.spread[self.order])
        return fitted[np.argsort(self.order)]


def _spike_strength(observed: Array, a: Array, b: Array) -> Array:
    """Solve observed = (x + a) (x + b) / x, or give 0 if noise alone reaches as far.

    That is how one mode of strength x is seen in white noise that has the variances a
    and b along its two singular vectors (Benaych-Georges and Nadakuditi 2012).
    """
    excess = observed - a - b
    root = (excess + np.sqrt(np.abs(excess**2 - 4 * a * b))) / 2
    return root * (excess > 2 * np.sqrt(a * b))


def _decompose(means: Array, n_modes: int) -> tuple[Array, Array, Array]:
    """Return the SVD up to its rank, with each mode's largest loading positive."""
    left, singular, right = np.linalg.svd(means, full_matrices=False)
    rank = np.count_nonzero(singular > NEGLIGIBLE * singular[0])
    if not rank:
        raise ValueError(
            "No channel varies in the smoothed mean, so there are no components. "
            "Check that the axes are (trials, time steps, channels), or smooth less."
        )
    if n_modes > rank:
        raise ValueError(
            f"n_components must be at most {rank}, got {n_modes}: the smoothed mean of "
            f"the trials has the rank {rank}. Ask for fewer, or smooth "
            "less."
        )
    left, right = left[:, :rank], right[:rank].T
    signs = np.sign(right[np.abs(right).argmax(axis=0), range(rank)])
    return left * signs, singular[:rank], right * signs
