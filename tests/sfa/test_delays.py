import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from slowmodes import SFA, Delays


@given(st.integers(1, 6), st.integers(6, 12), st.integers(1, 3))
def test_each_row_holds_a_sample_and_those_before_it(n, length, width):
    X = np.arange(length * width).reshape(length, width)
    rows = [np.concatenate([X[t - d] for d in range(n)]) for t in range(n - 1, length)]
    assert_array_equal(Delays(n).fit_transform(X), rows)
    assert_array_equal(Delays(n).fit_transform(sparse.csc_array(X)).toarray(), rows)


@pytest.mark.parametrize("series", [list, np.array, pd.Series])
def test_a_single_series_is_one_column(series):
    assert_array_equal(Delays(2).fit_transform(series([1, 2, 3])), [[2, 1], [3, 2]])


def test_small_integers_cannot_overflow_in_a_later_step():
    assert Delays(1).fit_transform(np.uint8([200])) ** 2 == 40_000


def test_no_row_mixes_two_trajectories(X, assert_same):
    pipeline = make_pipeline(Delays(2), SFA(2)).fit([X[:80], X[80:]])
    by_hand = [np.hstack([x[1:], x[:-1]]) for x in (X[:80], X[80:])]
    assert_same(pipeline[-1], SFA(2).fit(by_hand))


def test_names_and_dates_pass_through_a_pipeline(X):
    frame = pd.DataFrame(X, pd.date_range("2020", periods=201), ["a", "b"])
    pipeline = make_pipeline(
        Delays(2), PolynomialFeatures(1, include_bias=False), SFA(1)
    )
    features = pipeline.set_output(transform="pandas").fit_transform(frame)
    assert features.index.equals(frame.index[1:])
    assert list(pipeline[-1].feature_names_in_) == ["a[t]", "b[t]", "a[t-1]", "b[t-1]"]


def test_a_short_trajectory_is_named(X):
    with pytest.raises(ValueError, match="trajectory 1: n_delays=4 .* has 3"):
        Delays(4).fit_transform([X, X[:3]])


def test_a_delay_never_looks_ahead(X):
    newest_first = pd.DataFrame(X, pd.date_range("2020", periods=len(X))[::-1])
    with pytest.raises(ValueError, match="do not rise"):
        Delays().fit_transform(newest_first)
