"""PCA itself, on a stack (D, J, N) of centred recordings with N channels.

LAPACK is called directly, as ``scipy.linalg`` spends longer on its checks than on a
small matrix, and NumPy always solves in full and in double precision.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs
from scipy.sparse.linalg import aslinearoperator, eigsh

from slowmodes._input import Array

Matrix = NDArray[np.floating]


def leading_modes(stack: Matrix, count: int) -> Array:
    """Return the first right singular vectors of each matrix, (D, N, count)."""
    grams, n = _grams(stack), min(stack.shape[1:])
    solve = get_lapack_funcs("syevx", [grams])
    found = [solve(g.T, range="I", il=n - count + 1, iu=n, lower=1)[1] for g in grams]
    modes = np.array(found)[..., ::-1]
    modes = modes if n == stack.shape[2] else stack.mT @ modes
    # QR normalises, and fills in directions where a matrix has none.
    return np.linalg.qr(modes.astype(float)).Q


def lanczos_modes(matrix: Array, count: int) -> Array:
    """A fast path for one large matrix, which noise has given full rank."""
    A = aslinearoperator(matrix / abs(matrix).max())
    start = np.random.default_rng(0).standard_normal(matrix.shape[1])
    return eigsh(A.T @ A, count, which="LA", v0=start, tol=1e-10)[1][:, ::-1]


def spectra(stack: Matrix) -> Array:
    """Return the squared singular values of each matrix, falling."""
    solve = get_lapack_funcs("syevd", [stack])
    found = [solve(g.T, compute_v=0, lower=1, overwrite_a=1)[0] for g in _grams(stack)]
    return np.array(found, float)[:, ::-1]


def top_eigenvalues(stack: Matrix) -> Array:
    """A fast path to the largest of :func:`spectra`, within 1 %: (tr G⁶⁴)^(1/64)."""
    power, top = _grams(stack), np.ones(len(stack))
    for squarings in range(7):
        power = power @ power if squarings else power
        trace = np.einsum("bii->b", power)
        power /= np.maximum(trace, 1e-36)[:, None, None]
        top *= trace ** (0.5**squarings)
    return top


def _grams(stack: Matrix) -> Matrix:
    return stack @ stack.mT if stack.shape[1] < stack.shape[2] else stack.mT @ stack
