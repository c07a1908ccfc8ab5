"""The record that theory, simulation and estimation all return."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from slowmodes._input import Array
from slowmodes._reporting import Summarised, Summary, table


@dataclass(frozen=True, eq=False, repr=False)
class Errors(Summarised):
    r"""How far the modes and trajectory that PCA finds lie from the true ones.

    Index :math:`k` follows the true modes :math:`e^{(k)}` in the order given. The
    strongest of them is compared with the first principal component, the next
    with the second, and so on. Each component :math:`v^{(k)}` is scaled to norm
    :math:`\sqrt N` and signed so that :math:`v^{(k)} \cdot e^{(k)} \ge 0`.

    Attributes
    ----------
    rho : ndarray of shape (K, K)
        Error of the modes, :math:`(v^{(k)} - e^{(k)}) \cdot (v^{(l)} - e^{(l)}) / 2N`.
        A diagonal entry is 0 for a perfect mode and 1 for an unrelated one.
    epsilon : ndarray of shape (K, K)
        Error of the trajectory, the time mean of
        :math:`(y^{(k)} - \bar x^{(k)}) (y^{(l)} - \bar x^{(l)})`. Here :math:`y` is
        the smoothed recording projected on :math:`v / N`, and :math:`\bar x` is
        :attr:`DataModel.target`.
    eigenvalues : ndarray of shape (K,)
        Variance of the smoothed recording along each component.
    channel_rho : ndarray of shape (N, K)
        Error of each loading, :math:`(v_i^{(k)} - e_i^{(k)})^2 / 2`. Its mean over
        the channels is the diagonal of ``rho``.
    recovered : ndarray of bool, shape (K,)
        Whether each mode stands out from the noise.
    """

    rho: Array
    epsilon: Array
    eigenvalues: Array
    channel_rho: Array
    recovered: NDArray[np.bool_]

    def _summary(self) -> Summary:
        values = self.eigenvalues, self.rho.diagonal(), self.epsilon.diagonal()
        cells = ([f"{x:.3g}" for x in column] for column in values)
        columns = dict(zip(["eigenvalue", "rho", "epsilon"], cells))
        rows = table("mode", columns, self.recovered)
        names = ", ".join(field.name for field in fields(self))
        return Summary(type(self).__name__, rows, [f"Attributes: {names}."])
