import copy
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

from slowmodes import pca


@pytest.mark.parametrize("shape", [(7,), (40, 7), (40, 150)])
def test_a_noiseless_sample_is_the_papers_sum(full_model, shape):
    kernels = np.random.default_rng(1).standard_normal(shape)
    model = replace(full_model, noise_sd=0, fluctuation_sd=0, kernels=kernels)
    clean = model.signal @ model.modes.T
    expected = sum(
        kernels[..., t] * np.roll(clean, t, axis=0) for t in range(shape[-1])
    )
    np.testing.assert_allclose(model.sample(0), [expected] * 3, atol=1e-11)


def test_noise_has_each_channels_variance_in_every_trial(full_model):
    model = replace(full_model, fluctuation_sd=0, n_trials=200)
    variance = model.sample(0).var(axis=0, ddof=1).mean(axis=0)
    allowed = 5 * np.sqrt(2 / (199 * 60))
    np.testing.assert_allclose(variance, model.noise_sd**2, rtol=allowed)


def test_fluctuations_are_absolute_slow_and_independent(full_model):
    model = replace(full_model, noise_sd=0, kernels=None, n_trials=2000)
    slow = (model.sample(0) @ model.modes / 40 - model.signal) / [0.2, 0.3]
    picked = slow[:, [0, 4, 59]].reshape(2000, -1)
    in_time = np.array([[1, np.exp(-0.5), 0], [np.exp(-0.5), 1, 0], [0, 0, 1]])
    expected = np.kron(in_time, np.eye(2))
    np.testing.assert_allclose(
        picked.T @ picked / 2000, expected, atol=5 / np.sqrt(1000)
    )


def test_a_seed_repeats(full_model):
    assert np.array_equal(full_model.sample(3), full_model.sample(3))
    assert not np.array_equal(full_model.sample(3), full_model.sample(4))


def test_target_has_the_mean_kernel_and_the_smoothing(full_model):
    kernel = full_model.kernels.mean(axis=0)
    seen = sum(f * np.roll(full_model.signal, t, axis=0) for t, f in enumerate(kernel))
    np.testing.assert_allclose(full_model.target, pca.smooth(seen, 1.5), atol=1e-14)


def test_ranks_follow_the_variance_that_pca_sees(waves):
    model = pca.DataModel(waves(40, 1.0, 1.1, 1.2), pca.random_modes(9, 3, 0), 1.0)
    assert model.ranks.tolist() == [2, 1, 0]
    assert replace(model, smoothing=5.0).ranks.tolist() == [0, 1, 2]
    assert replace(model, smoothing=1e6).ranks[0] == 0
    assert replace(model, kernels=np.ones(12)).ranks.tolist() == [0, 1, 2]
    assert replace(model, fluctuation_sd=[0, 2, 0]).ranks.tolist() == [2, 0, 1]
    assert replace(model, signal=model.signal + [50, 0, 0]).ranks.tolist() == [2, 1, 0]
    assert replace(model, signal=waves(40, 1, 1, 1)).ranks.tolist() == [0, 1, 2]


def test_lists_integers_float32_and_single_series_work():
    model = pca.DataModel([1, 0, -1], [1, -1], 1, smoothing=1)
    assert model.sample(0).shape == (1, 3, 2)
    modes = pca.random_modes(1000, 2, 0).astype(np.float32)
    assert pca.DataModel(pca.figure_eight(), modes, np.float32(1)).modes.dtype == float


def assert_same_arrays(first, second):
    for name in ("signal", "modes", "noise_sd", "fluctuation_sd", "kernels"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)


@pytest.mark.parametrize("channels", [list(range(40)), [f"c{i}" for i in range(40)]])
def test_tables_are_matched_by_their_labels(full_model, channels):
    m, names = full_model, ["weak", "strong"]
    tables = {
        "signal": pl.DataFrame(m.signal, names).select(names[::-1]),
        "noise_sd": pd.Series(m.noise_sd, channels)[::-1],
        "fluctuation_sd": pd.Series(m.fluctuation_sd, names)[::-1],
        "kernels": pd.DataFrame(m.kernels, channels).sample(frac=1, random_state=0),
    }
    modes = pd.DataFrame(m.modes, channels, names)
    assert_same_arrays(replace(m, modes=modes, **tables), m)
    assert_same_arrays(replace(replace(m, modes=modes), **tables), m)
    rows = [row for _, row in tables["kernels"].iterrows()]
    assert_same_arrays(replace(m, modes=modes, kernels=rows), m)
    assert m.labels is None
    with pytest.raises(ValueError, match="labels of .*lacks"):
        replace(m, modes=modes, fluctuation_sd=pd.Series([1, 2], ["weak", "other"]))


def test_named_axes_are_honoured(full_model):
    turned = {
        "signal": xr.DataArray(full_model.signal.T, dims=("mode", "time")),
        "modes": xr.DataArray(full_model.modes.T, dims=("mode", "channel")),
        "kernels": xr.DataArray(full_model.kernels.T, dims=("lag", "neuron")),
    }
    assert_same_arrays(replace(full_model, **turned), full_model)
    with pytest.raises(ValueError, match="axis=1"):
        pca.smooth(turned["signal"], 2.0)


def test_times_out_of_order_are_refused(full_model):
    shuffled = pd.DataFrame(full_model.signal, np.roll(np.arange(60) / 10, 5))
    with pytest.raises(ValueError, match="out of order"):
        replace(full_model, signal=shuffled)
    with pytest.raises(ValueError, match="out of order"):
        pca.smooth(shuffled, 2.0)


def test_a_model_is_independent_of_its_inputs():
    signal = pca.figure_eight()
    model = pca.DataModel(signal, pca.random_modes(5, 2, 0), 1.0)
    signal[:] = 0
    assert model.signal.any()


@pytest.mark.parametrize(
    "clone", [replace, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_a_model_and_its_copies_cannot_change(full_model, clone):
    model = clone(full_model)
    with pytest.raises(FrozenInstanceError):
        model.smoothing = 1.0
    for name in ("signal", "modes", "noise_sd", "fluctuation_sd", "kernels", "target"):
        assert not getattr(model, name).flags.writeable
    assert len(repr(model)) < 300


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("signal", np.zeros((60, 3)), r"\(60, 3\).*\(40, 2\).*one column"),
        ("signal", np.zeros((2, 2)), "3 time steps"),
        ("signal", np.zeros((3, 60, 2)), r"shape \(T, K\)"),
        ("signal", [], r"shape \(T, K\)"),
        ("signal", np.full((60, 2), np.inf), r"signal\[0, 0\] is inf"),
        ("signal", "text", "real numbers"),
        ("signal", np.full((60, 2), 1e200), "units"),
        ("kernels", [1e-200], "units"),
        ("noise_sd", 1e200, "units"),
        ("modes", np.eye(40, 2), "norm sqrt.*np.linalg.norm"),
        ("modes", np.ones((40, 2)), "orthogonal.*np.linalg.qr"),
        ("noise_sd", -1, "at least 0, got -1"),
        ("noise_sd", np.ones(39), r"each channel with shape \(40,\)"),
        ("noise_sd", None, "noise_sd"),
        ("fluctuation_sd", [1, -1], "at least 0"),
        ("fluctuation_sd", [1, 1, 1], r"each mode with shape \(2,\)"),
        ("smoothing", -1, "smoothing"),
        ("smoothing", np.nan, "smoothing"),
        ("fluctuation_time", -1, "fluctuation_time"),
        ("kernels", np.ones((25, 40)), r"\(40, L\)"),
        ("kernels", 1.0, "kernels must be None"),
        ("kernels", [], "kernels must be None"),
        ("n_trials", 0, "n_trials"),
        ("n_trials", 1.5, "n_trials"),
    ],
)
def test_impossible_models_say_how_to_mend_them(full_model, name, value, message):
    with pytest.raises(ValueError, match=message):
        replace(full_model, **{name: value})


def test_bad_requests_are_refused(full_model):
    with pytest.raises(ValueError, match="seed must be"):
        full_model.sample(-1)
    with pytest.raises(MemoryError, match="fewer trials"):
        replace(full_model, n_trials=10**12).sample(0)
