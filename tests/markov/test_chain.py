import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from slowmodes import Gridworld, MarkovChain, TooLargeError

CYCLE = np.roll(np.eye(3), 1, axis=1)
LEAKY = np.array([[0.5, 0.25, 0.25], [0, 0.9, 0.1], [0, 0.3, 0.7]])


@pytest.mark.parametrize(
    ("P", "message"),
    [
        ([[0.5, 0.4], [0.5, 0.5]], r"P must sum to 1.*row 0 sums to 0\.9\b"),
        ([[0.5, 0.499995], [0.5, 0.5]], r"row 0 sums to 0\.999995"),
        ([[0.9, 0.3], [0.1, 0.7]], "transpose"),
        ([[1, 0], [0, 0]], "row 1 sums to 0. Give it a positive entry"),
        ([[0, 0], [0, 0]], "row 0 sums to 0"),
        ([[1, 0], [1.5, -0.5]], r"P\[1, 1\] is -0\.5"),
        ([[1, -1e-12], [0, 1]], r"P\[0, 1\] is -1e-12"),
        ([[1, 0], [np.nan, 1]], r"P\[1, 0\] is nan"),
        ([[1, 0], [np.inf, 1]], "row 1 sums to inf"),
        ([[0.5, 0.5]], r"square.*\(1, 2\)"),
        (np.zeros((0, 0)), r"square.*\(0, 0\)"),
        ([[1j, 1], [0, 1]], "Complex.*real numbers"),
    ],
)
def test_bad_matrices_are_refused(kind, P, message):
    with pytest.raises(ValueError, match=message):
        MarkovChain(kind(np.array(P)))


@pytest.mark.parametrize(
    "P", [[[1], [0.5, 0.5]], None, "P", 1, [1], np.ma.masked_equal(np.eye(2), 0)]
)
def test_things_that_are_no_matrix_are_refused(P):
    with pytest.raises(ValueError, match="^P "):
        MarkovChain(P)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda P: P.astype(bool),
        lambda P: P.astype(np.uint8),
        lambda P: P.astype(">f8"),
        lambda P: [[Fraction(p) for p in row] for row in P],
        lambda P: sparse.csr_matrix(P).todense(),
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        sparse.dia_array,
        sparse.dok_array,
        sparse.lil_matrix,
        sparse.bsr_array,
    ],
)
def test_any_container_gives_the_same_chain(convert, as_dense):
    P = convert(CYCLE)
    chain = MarkovChain(P)
    assert type(chain.P) is (sparse.csr_array if sparse.issparse(P) else np.ndarray)
    assert chain.P.dtype == np.float64
    assert_array_equal(as_dense(chain.reversed().P), CYCLE.T)
    assert_array_equal(chain.simulate(4, start=0), [0, 1, 2, 0])


def test_rounding_is_forgiven_and_removed(kind, as_dense, random_matrix):
    exact = random_matrix(50, 0)
    single = exact.astype(np.float32)
    for P in (single, single.astype(float), exact.round(8)):
        kept = as_dense(MarkovChain(kind(P)).P)
        assert_allclose(kept.sum(axis=1), 1, rtol=1e-14)
        assert_allclose(kept, exact, atol=1e-7)
    assert_array_equal(as_dense(MarkovChain(kind(exact)).P), exact)
    below_zero = np.array([[0.9, 0.1, 1 - 0.9 - 0.1]] * 3)
    assert below_zero.min() < 0
    assert MarkovChain(kind(below_zero)).stationary[2] == 0


def test_stored_zeros_are_no_transitions_and_duplicates_add_up():
    data, columns = [0.0, 0.75, 0.5, -0.25, 1.0, 0.0], [1, 0, 0, 0, 1, 0]
    P = sparse.csr_array((data, columns, [0, 4, 6]), shape=(2, 2))
    chain = MarkovChain(P)
    assert_array_equal(chain.P.toarray(), np.eye(2))
    assert not chain.is_ergodic
    assert P.data.tolist() == data
    assert P.indices.tolist() == columns


def test_a_chain_cannot_be_changed(kind, as_dense):
    P = kind(LEAKY.copy())
    chain = MarkovChain(P)
    P[0, 0] = 7
    chain.stationary[:] = 7
    for same in (chain, pickle.loads(pickle.dumps(chain))):
        with pytest.raises(ValueError, match="read-only"):
            same.P[0, 0] = 7
        with pytest.raises(AttributeError):
            same.P = np.eye(3)
        assert_array_equal(as_dense(same.P), LEAKY)
        assert_allclose(same.stationary, [0, 0.75, 0.25])


@pytest.mark.parametrize(
    ("P", "ergodic", "reversible"),
    [
        ([[1.0]], True, True),
        (np.eye(2), False, True),
        ([[0, 1], [1, 0]], False, True),
        (CYCLE, False, False),
        ((CYCLE + CYCLE.T) / 2, True, True),
        ([[0, 1, 0], [0.5, 0, 0.5], [1, 0, 0]], True, False),
        (LEAKY, False, True),
        (sparse.block_diag([LEAKY, CYCLE]).toarray(), False, False),
        (sparse.block_diag([LEAKY, (CYCLE + CYCLE.T) / 2]).toarray(), False, True),
    ],
)
def test_classification(kind, P, ergodic, reversible):
    chain = MarkovChain(kind(np.array(P)))
    assert chain.is_ergodic is ergodic
    assert chain.is_reversible is reversible


@given(n=st.integers(1, 7), seed=st.integers(0, 999))
def test_ergodic_means_that_some_power_is_positive(kind, n, seed):
    rng = np.random.default_rng(seed)
    links = 1.0 * (rng.random((n, n)) < 0.2)
    links[np.arange(n), rng.permutation(n)] = 1
    P = links / links.sum(axis=1, keepdims=True)
    positive = (np.linalg.matrix_power(P, n * n) > 0).all()
    assert MarkovChain(kind(P)).is_ergodic == positive


def test_a_circulation_counts_however_rare_its_states_or_steps(kind):
    rare_states = [[1, 1e-30, 1e-30], [0.5, 0, 0.5], [0.75, 0.25, 0]]
    rare_steps = np.eye(3) + 1e-30 * (2 * CYCLE + CYCLE.T)
    for P in (np.array(rare_states), rare_steps):
        chain = MarkovChain(kind(P))
        assert not chain.is_reversible
        assert MarkovChain(chain.additive().P).is_reversible


def test_reversibility_survives_single_precision(kind):
    links = np.random.default_rng(0).random((30, 30))
    P = (links + links.T) / (links + links.T).sum(axis=1, keepdims=True)
    assert MarkovChain(kind(P.astype(np.float32))).is_reversible


@given(n=st.integers(1, 12), seed=st.integers(0, 999))
def test_derived_matrices_follow_their_definitions(
    kind, as_dense, random_matrix, n, seed
):
    P = random_matrix(n, seed)
    chain = MarkovChain(kind(P))
    Pi = np.diag(chain.stationary)
    R = np.linalg.solve(Pi, P.T @ Pi)
    for found, expected in [
        (chain.reversed().P, R),
        (chain.reversed().reversed().P, P),
        (chain.additive().P, (P + R) / 2),
        (chain.multiplicative().P, P @ R),
        (chain.laplacian(), Pi - (Pi @ P + P.T @ Pi) / 2),
    ]:
        assert type(found) is type(chain.P)
        assert_allclose(as_dense(found), expected, atol=1e-14)
    assert chain.additive().is_reversible
    assert chain.multiplicative().is_reversible


def test_the_laplacian_of_a_sticky_chain_keeps_its_digits(kind, as_dense):
    L = MarkovChain(kind(np.array([[1, 1e-20], [1e-20, 1]]))).laplacian()
    assert_allclose(as_dense(L), [[5e-21, -5e-21], [-5e-21, 5e-21]])


def test_a_derived_chain_can_be_reducible(kind):
    with pytest.raises(ValueError, match="not unique"):
        _ = MarkovChain(kind(CYCLE)).multiplicative().stationary


@pytest.mark.parametrize("method", ["reversed", "additive", "multiplicative"])
def test_transient_states_have_no_time_reversal(kind, method):
    with pytest.raises(ValueError, match="transient state 0"):
        getattr(MarkovChain(kind(LEAKY)), method)()


def test_oversized_requests_are_refused():
    n = 10**6
    all_to_one = sparse.csr_array(
        (np.ones(n), np.zeros(n, int), np.arange(n + 1)), (n, n)
    )
    chain = MarkovChain(all_to_one)
    corridor = Gridworld(n, 1).chain()
    for request, message in [
        (lambda: chain.successor(0.9), "1,000,000 states.*8,000.0 GB.*values"),
        (lambda: chain.successor(0.9, horizon=3), "8,000.0 GB"),
        (lambda: corridor.modes(n // 2), "500,000 modes"),
        (lambda: chain.simulate(10**14), "n_steps.*in pieces"),
    ]:
        with pytest.raises(TooLargeError, match=message):
            request()


def test_a_gridworld_is_solved_without_loading_numba():
    code = (
        "import sys, slowmodes; slowmodes.Gridworld(5, 5).chain().stationary;"
        "assert 'numba' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_chains_work_where_numba_has_nowhere_to_cache():
    code = (
        "from numba.core import caching; caching.CacheImpl._locator_classes = [];"
        "import slowmodes; chain = slowmodes.MarkovChain([[0.9, 0.1], [0.3, 0.7]]);"
        "assert len(chain.simulate(3)) == 3"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
