import os
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, optimize, signal, sparse

from slowmodes import pca
from slowmodes.pca.assess._noise import contrasts
from slowmodes.pca.assess._ordered_fit import REPULSION, ordered_fit


def small_model(**changes):
    """These waves are smoothed alike, whether their ends wrap round or reflect."""
    phase = 2 * np.pi * (np.arange(40) + 0.5) / 40
    latent = np.column_stack([0.14 * np.cos(phase), 0.07 * np.cos(2 * phase)])
    model = pca.DataModel(latent, pca.random_modes(30, 2, 0), 0.3, 1.0, n_trials=8)
    return replace(model, **changes)


def simulated(model, n_trials):
    """Mean rho, epsilon and eigenvalues of PCA after smoothing that reflects."""
    noise = np.random.default_rng(0).normal(0, model.noise_sd, (600, 40, 30))
    means = model.signal @ model.modes.T + noise / n_trials**0.5
    if model.smoothing:
        means = ndimage.gaussian_filter1d(means, model.smoothing, axis=1)
    means -= means.mean(axis=1, keepdims=True)
    modes = np.linalg.eigh(means.mT @ means)[1][..., :-3:-1] * 30**0.5
    overlaps = np.mean(modes * model.modes, axis=1)
    paths = means @ modes * np.sign(overlaps)[:, None] / 30
    squares = np.mean([(paths - model.target) ** 2, 30 * paths**2], axis=(1, 2))
    return 1 - abs(overlaps).mean(axis=0), *squares


@pytest.fixture(scope="module")
def counts():
    rates = 3 * np.exp(5 * pca.figure_eight(40) @ pca.random_modes(12, 2, seed=0).T)
    return np.random.default_rng(0).poisson(rates, (8, 40, 12))


def assert_same(ours, theirs, rtol=1e-9, unit=1.0):
    for name, power in {"rho": 0, "channel_rho": 0, "epsilon": 2}.items():
        expected = getattr(theirs.errors, name) * unit**power
        scale = np.abs(expected).max()
        assert_allclose(getattr(ours.errors, name), expected, atol=rtol * scale)
    assert_allclose(ours.modes, theirs.modes, atol=rtol)
    assert_allclose(ours.trajectory / unit, theirs.trajectory, atol=rtol)
    assert_array_equal(ours.errors.recovered, theirs.errors.recovered)


@pytest.mark.parametrize("smoothing", [0.0, 0.5, 4.0])
@pytest.mark.parametrize("shape", [(41, 12), (40, 70)])
def test_the_estimates_are_plain_pca(shape, smoothing):
    trials = np.random.default_rng(0).normal(5.0, 1.0, (3, *shape))
    report = pca.assess(trials, 2, smoothing)
    mean = trials.mean(axis=0)
    if smoothing:
        mean = ndimage.gaussian_filter1d(mean, smoothing, 0, mode="reflect", truncate=9)
    values, vectors = np.linalg.eigh(np.cov(mean.T, bias=True))
    assert_allclose(report.eigenvalues, values[:-3:-1])
    overlaps = vectors[:, :-3:-1].T @ report.modes
    assert_allclose(np.abs(overlaps), np.eye(2) * shape[1] ** 0.5, atol=1e-8)
    projected = (mean - mean.mean(axis=0)) @ report.modes / shape[1]
    assert_allclose(report.trajectory, projected, atol=1e-12)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"n_trials": 3, "noise_sd": 0.15},
        {"smoothing": 0.0, "noise_sd": 0.25},
        {"smoothing": 3.0, "noise_sd": 0.2},
    ],
)
def test_errors_and_forecast_match_simulation_of_the_truth(changes):
    model = small_model(**changes)
    reports = [pca.assess(model.sample(s), 2, model.smoothing) for s in range(20)]
    for n_trials in model.n_trials, 4 * model.n_trials:
        rho, epsilon, eigenvalues = simulated(model, n_trials)
        estimates = [report.forecast(n_trials) for report in reports]
        mean = {
            f.name: np.mean([getattr(e, f.name) for e in estimates], axis=0)
            for f in fields(pca.Errors)
        }
        assert_allclose(mean["rho"].diagonal(), rho, rtol=0.15)
        assert_allclose(mean["epsilon"].diagonal(), epsilon, rtol=0.25)
        assert_allclose(mean["eigenvalues"], eigenvalues, rtol=0.1)
        assert mean["recovered"].min() > 0.9


def test_channel_errors_follow_uneven_noise():
    model = small_model(noise_sd=pca.uneven_noise(30, 0.3, seed=0), n_trials=20)
    errors = pca.assess(model.sample(0), 2, model.smoothing).errors
    truth = pca.simulate_errors(model, 1000, 0)
    assert np.corrcoef(errors.channel_rho[:, 0], truth.channel_rho[:, 0])[0, 1] > 0.95


def test_a_few_loud_channels_make_the_estimate_err_on_the_safe_side():
    model = small_model(noise_sd=pca.uneven_noise(30, 0.3, seed=0))
    reports = [pca.assess(model.sample(seed), 2, 1.0) for seed in range(30)]
    estimate = np.mean([report.errors.rho.diagonal() for report in reports], axis=0)
    ratio = estimate / pca.simulate_errors(model, 1000, 0).rho.diagonal()
    assert np.all((ratio > 0.85) & (ratio < 1.5))


def test_the_upward_bias_of_eigenvalues_is_undone():
    model = pca.reference_model(80, 60, noise_sd=0.7, smoothing=0.0, n_trials=6)
    reports = [pca.assess(model.sample(seed), 2) for seed in range(20)]
    truth = 80 * model.target.var(axis=0)
    assert np.mean([r.eigenvalues[1] for r in reports]) > 1.8 * truth[1]
    estimate = np.mean([r.signal_eigenvalues for r in reports], axis=0)
    assert_allclose(estimate, truth, rtol=0.2)


def test_correlated_noise_is_not_taken_for_white():
    model, rng = small_model(smoothing=0.0), np.random.default_rng(0)
    mixing = rng.normal(size=(30, 30)) / np.arange(3, 33)[:, None]

    def record():
        slow = signal.lfilter([0.1], [1, -0.8], rng.standard_t(5, (12, 40, 30)), axis=1)
        return model.signal @ model.modes.T + slow @ mixing

    def error(trials):
        mean = trials.mean(axis=0)
        modes = np.linalg.svd(mean - mean.mean(axis=0))[2][:2]
        return 1 - np.abs(np.diag(modes @ model.modes)) / 30**0.5

    truth = np.mean([error(record()) for _ in range(500)], axis=0)
    estimates = [pca.assess(record(), 2).errors.rho.diagonal() for _ in range(40)]
    assert_allclose(np.mean(estimates, axis=0), truth, rtol=0.25)


@pytest.mark.parametrize("kind", ["white", "drifting", "sparse", "one pattern"])
def test_noise_alone_is_rarely_taken_for_a_mode(kind):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(8, 8)) / np.arange(1, 9)[:, None]
    pattern = np.outer(rng.normal(size=20), mixing[0])
    draw = {
        "white": lambda s: rng.normal(size=(s, 20, 8)),
        "drifting": lambda s: rng.normal(size=(s, 20, 8)).cumsum(axis=1) @ mixing,
        "sparse": lambda s: rng.poisson(0.05, (s, 20, 8)),
        "one pattern": lambda s: rng.normal(size=(s, 1, 1)) * pattern,
    }[kind]
    found = [pca.assess(draw(s), 1).errors.recovered[0] for s in [2, 3, 10] * 27]
    assert np.mean(found) <= 0.05


def test_two_trials_can_recover_a_strong_mode_and_no_more():
    model = pca.reference_model(60, 60, noise_sd=0.15, n_trials=2)
    errors = pca.assess(model.sample(0), 3, 1.0).errors
    assert errors.recovered.tolist() == [True, True, False]
    assert errors.rho[2, 2] > 0.5


@pytest.mark.parametrize("noise_sd", [0.0, 1e-7, 1e-4])
def test_small_errors_are_proportional_to_the_noise_variance(noise_sd):
    small, usual = (
        pca.assess(small_model(noise_sd=sd).sample(0), 2).errors
        for sd in (noise_sd, 0.01)
    )
    expected = usual.rho.diagonal() * (noise_sd / 0.01) ** 2
    assert_allclose(small.rho.diagonal(), expected, rtol=0.03, atol=1e-20)
    assert small.recovered.all()


def test_types_and_containers_do_not_matter(counts, tmp_path):
    expected = pca.assess(counts.astype(float), 2, 1.0)
    np.save(tmp_path / "trials.npy", counts)
    for trials in (
        counts,
        counts.astype(np.uint8),
        counts.astype(np.float32),
        np.asfortranarray(counts),
        list(counts),
        counts.tolist(),
        iter(counts),
        np.load(tmp_path / "trials.npy", mmap_mode="r"),
    ):
        assert_same(pca.assess(trials, 2, 1.0), expected, rtol=1e-4)


def test_a_large_offset_does_not_matter(counts):
    baselines = 1e8 + 1e7 * np.random.default_rng(0).random((8, 1, 12))
    shifted = pca.assess(counts + baselines, 2, 1.0)
    assert_same(shifted, pca.assess(counts, 2, 1.0), rtol=1e-4)


@pytest.mark.parametrize("unit", [1e-100, 1e-6, 1e100])
def test_units_do_not_matter(counts, unit):
    assert_same(pca.assess(counts * unit, 2), pca.assess(counts, 2), 1e-4, unit)


def test_silent_channels_have_no_loading_and_no_error(counts):
    padded = np.concatenate([counts, np.zeros((8, 40, 2)) + [0, 0.1]], axis=2)
    report = pca.assess(padded, 2, 1.0)
    assert_allclose(report.modes[-2:], 0, atol=1e-12)
    assert_allclose(report.errors.channel_rho[-2:], 0, atol=1e-12)
    assert_allclose(report.errors.rho, pca.assess(counts, 2, 1.0).errors.rho, atol=1e-6)


def test_the_input_is_not_modified_and_a_seed_repeats(counts):
    trials = counts.astype(float)
    trials.flags.writeable = False
    first = pca.assess(trials, 2, 1.0)
    assert_array_equal(first.errors.rho, pca.assess(trials, 2, 1.0).errors.rho)
    other = pca.assess(trials, 2, 1.0, seed=1).errors.rho.diagonal()
    assert not np.array_equal(other, first.errors.rho.diagonal())


def with_gap(trials, value):
    trials = trials.astype(float)
    trials[3, 7, 1] = value
    return trials


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: x[:1], "At least 2 trials"),
        (lambda x: x[0], "2-D.*single trials"),
        (lambda x: list(x[0]), "2-D"),
        (lambda x: x[None], "4-D"),
        (lambda x: with_gap(x, np.inf), r"must be finite.*trials\[3\]\[7, 1\]"),
        (lambda x: x * 1j, "real numbers"),
        (lambda x: x[:, :1], "at least 2 time steps"),
        (lambda x: 0 * x + 0.1, "No channel varies"),
        (lambda x: x[..., :1], "n_components must be at most 1, got 2"),
        (lambda x: x[:, :2], "n_components must be at most 1, got 2"),
        (lambda x: [x[0], -x[0]], "No channel varies in the smoothed mean"),
    ],
)
def test_bad_trials_are_refused(counts, spoil, message):
    with pytest.raises(ValueError, match=message):
        pca.assess(spoil(counts), 2)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_components": 0},
        {"n_components": 1.5},
        {"n_components": 13},
        {"smoothing": -1},
        {"smoothing": np.nan},
        {"smoothing": "best"},
        {"seed": -1},
        {"conditions": [0, 1]},
        {"conditions": 4 * [0, "a"]},
        {"conditions": 4 * [0, np.nan]},
        {"groups": 8 * ["one subject"]},
    ],
)
def test_bad_arguments_are_refused(counts, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        pca.assess(counts, **{"n_components": 2, **bad})


def test_an_oversized_recording_is_refused_at_once():
    with pytest.raises(MemoryError, match="GB"):
        pca.assess(np.broadcast_to(0.0, (1000, 100_000, 100_000)), 2)


def test_oversized_trials_to_transform_are_refused_at_once(counts):
    with pytest.raises(ValueError, match="GB"):
        pca.assess(counts, 2).transform(np.broadcast_to(0.0, (1000, 10**9, 12)))


def test_only_a_large_job_shows_progress_and_none_loads_matplotlib():
    script = """
import sys, numpy as np
from slowmodes import pca
rng = np.random.default_rng(0)
print(pca.assess(rng.normal(size=(4, 30, 10)), 2))
large = rng.random((2, 300, 1200))
pca.assess(large, 1, progress=False)
print("silent so far", file=sys.stderr)
pca.assess(large, 1)
assert not {"matplotlib", "ipywidgets", "IPython"} & set(sys.modules)
"""
    environment = {k: v for k, v in os.environ.items() if k != "TQDM_DISABLE"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, check=True
    )
    assert done.stderr.startswith(b"silent so far")
    assert b"Resampling:   0%" in done.stderr


shapes = st.tuples(st.integers(2, 6), st.integers(2, 12), st.integers(1, 8))


@given(arrays(np.int8, shapes), st.sampled_from([0, 0.7, 3]), st.integers(1, 3))
def test_any_small_recording_gives_sound_errors(trials, smoothing, n_modes):
    try:
        report = pca.assess(trials, n_modes, smoothing)
    except ValueError as error:
        assert "varies" in str(error) or "has the rank" in str(error)
        return
    errors = report.errors
    assert np.all((errors.rho.diagonal() >= 0) & (errors.rho.diagonal() <= 1 + 1e-6))
    assert_allclose(errors.channel_rho.mean(axis=0), errors.rho.diagonal())
    assert np.all(np.diff(errors.recovered.astype(int)) <= 0)
    assert np.all(np.diff(report.signal_eigenvalues, append=0) < 0)
    assert np.isfinite(report.trajectory_margin).all()
    assert np.isfinite(report.modes_margin).all()
    assert np.all(np.diff(report.rho_interval, prepend=0, append=1) >= 0)
    assert report.signal_share.sum() <= 1 + 1e-9
    assert str(report)


@given(st.integers(2, 150), st.integers(0, 99))
def test_contrasts_cancel_the_signal_and_keep_the_noise(n_trials, seed):
    weights = contrasts(n_trials, 2 * (n_trials - 1), np.random.default_rng(seed))
    assert_allclose(weights.sum(axis=1), 0, atol=1e-10)
    expected = np.eye(n_trials) - 1 / n_trials
    assert_allclose(weights.T @ weights / len(weights), expected, atol=1e-10)


@given(st.integers(1, 8), st.integers(0, 99))
def test_the_ordered_fit_finds_the_minimum(size, seed):
    rng = np.random.default_rng(seed)
    values, spread = rng.normal(3, 3, size), rng.uniform(0.2, 2, size)

    def cost(log_gaps):
        x = np.cumsum(np.exp(log_gaps)[::-1])[::-1]
        return np.sum(((x - values) / spread) ** 2) / 2 - REPULSION * log_gaps.sum()

    gaps = -np.diff(ordered_fit(values, spread), append=0)
    assert cost(np.log(gaps)) < optimize.minimize(cost, np.zeros(size)).fun + 1e-3


@pytest.mark.parametrize(
    "wrap",
    [
        lambda s, trial: sparse.csr_matrix(trial),
        lambda s, trial: sparse.coo_array(trial),
        lambda s, trial: pd.DataFrame(trial),
    ],
)
def test_sparse_trials_and_tables_give_the_result_of_the_array(counts, wrap):
    report = pca.assess([wrap(s, trial) for s, trial in enumerate(counts)], 2)
    assert_allclose(report.errors.rho, pca.assess(counts, 2).errors.rho, rtol=1e-4)


def test_tables_must_have_their_channels_in_one_order(counts):
    tables = [pd.DataFrame(trial).add_prefix("cell ") for trial in counts]
    tables[2] = tables[2].iloc[:, ::-1]
    with pytest.raises(ValueError, match=r"trials\[2\] has the label 'cell 11' where"):
        pca.assess(tables, 2)
