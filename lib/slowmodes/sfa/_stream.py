"""The sufficient statistics of an estimator's data, to which more can be added."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from slowmodes._checks import dense, warn
from slowmodes._input import EPSILON, Array, Table, join_rows
from slowmodes.sfa._blocks import block_layout
from slowmodes.sfa._measure import measure
from slowmodes.sfa._rule import Lags
from slowmodes.sfa._solver import RankError, Solution, solve

MAX_SIZE = 1e75  # within this and its inverse, products of moments stay in range


@dataclass(frozen=True)
class Stream:
    """The pooled moments of all pairs so far, and the end of the last trajectory."""

    lags: Lags
    moments: Any = None  # Moments, once there is a pair
    tail: Any = None  # a Table of its last H + 1 rows, or of all if it has no more
    # The relative rounding errors of the numbers and of the sums of their products
    precision: Array | float = 64 * EPSILON  # as pooling rounds the mean many times
    sum_error: float = 100 * EPSILON  # as BLAS adds a few hundred terms at a time

    def extended(
        self, tables: list[Table], continues: bool, n_jobs: int | None
    ) -> "Stream":
        """Add trajectories, of which the first may continue the last one so far."""
        H, first = self.lags.horizon, tables[0].values
        pieces = [x.values for x in tables]  # rows whose pairs are to be added
        ends = list(tables)  # the last rows of each trajectory, to tell if it is short
        if self.tail is not None and continues:
            # The last H rows have yet to start pairs, which end in the next H rows.
            pieces.append(join_rows([_last(self.tail.values, H), first[:H]]))
            rows = join_rows([self.tail.values, _last(first, H + 1)])
            ends[0] = replace(self.tail, values=rows)
        elif self.tail is not None:
            ends.insert(0, self.tail)
        for x in tables:
            if len(x) < 2 * H:  # some rows are in no pair, so no moment shows a gap
                x.refuse_gaps()

        moments, sum_error = self.moments, self.sum_error
        if pieces := [x for x in pieces if x.shape[0] > H]:
            with np.errstate(all="ignore"):
                new = measure(pieces, self.lags, n_jobs)
            if not (in_range := _rms(new) < MAX_SIZE).all():
                for x in tables:
                    x.refuse_gaps()
                raise _out_of_range(~in_range, tables[0])
            moments = new if moments is None else moments + new
            size, is_sparse = block_layout(pieces)
            if is_sparse:  # a sparse product adds a whole block term by term
                sum_error = max(sum_error, min(size, new.count) * EPSILON / 4)
        self.warn_if_short(ends[:-1])  # the last may yet be continued
        tail = replace(ends[-1], values=_last(ends[-1].values, H + 1), index=None)
        distinct = {id(x.precision): x.precision for x in tables}  # trials share theirs
        precision = reduce(np.maximum, distinct.values(), self.precision)
        return Stream(self.lags, moments, tail, precision, sum_error)

    def solve(self, k: int | None, center: bool, shrinkage: float = 0.0) -> Solution:
        """Return the k slowest features of the data so far."""
        if self.moments is None:
            raise RankError(f"{self.lags.requirement()}.")
        # Checked only now, as one chunk of a column may be far smaller than the rest.
        # The last row shows a column whose squares have underflowed.
        last_row = dense(self.tail.values[-1:])[0]
        size = np.maximum(_rms(self.moments), abs(last_row))
        if (tiny := (size > 0) & (size < 1 / MAX_SIZE)).any():
            raise _out_of_range(tiny, self.tail)
        noise, white = self._rounding_noise(), self.lags.white_change()
        return solve(self.moments, noise, k, center, shrinkage, white)

    def warn_if_short(self, tables: list[Table]) -> None:
        """Say that the trajectories which hold no pair were left out."""
        if short := [x for x in tables if len(x) <= self.lags.horizon]:
            warn(
                f"{self.lags.requirement()}. Left out {len(short)} as too short, first "
                f"{short[0].name} with {len(short[0])}."
            )

    def _rounding_noise(self) -> Array:
        """Return the deviation that rounding alone could give each column."""
        mean, covariance = self.moments.mean, self.moments.covariance
        variance = abs(covariance.diagonal())
        quantisation = self.precision**2 * (variance + mean**2)
        # An eigensolver's error grows with the norm of the matrix of correlations.
        floor = MAX_SIZE**-4  # keeps the scale of a zero column finite
        scale = 1 / np.sqrt(variance + quantisation + floor)
        norm = np.linalg.norm(covariance * scale * scale[:, None])
        return np.sqrt(quantisation + (self.sum_error + 20 * EPSILON * norm) * variance)


def _rms(moments: Any) -> Array:
    return np.hypot(np.sqrt(abs(moments.covariance.diagonal())), moments.mean)


def _out_of_range(beyond: np.ndarray, x: Table) -> ValueError:
    j = int(beyond.argmax())
    return ValueError(
        f"Column {x.columns[j] if x.columns else j!r} of X is of a size outside the "
        f"range {1 / MAX_SIZE} to {MAX_SIZE}. Rescale it, which changes no feature."
    )


def _last(rows: Any, n: int) -> Any:
    """Copy the last rows, as the caller may reuse its buffer."""
    return rows[max(rows.shape[0] - n, 0) :].copy()
