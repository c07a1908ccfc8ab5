"""Recordings: one table with time along its rows, or several."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from slowmodes._input._axes import (
    has_named_axes,
    read_named_axes,
    read_times,
    refuse_transposed,
)
from slowmodes._input._labels import axis_labels, common_labels
from slowmodes._input._numbers import EPSILON, Array, as_numbers, precision_of


@dataclass(eq=False, slots=True)
class Table:
    """Numbers in rows and columns, with the labels that they came with."""

    values: Any  # an ndarray or CSR array of any real type; not a copy, so never edit
    name: str  # what messages call it, such as "X[3]"
    columns: list[Any] | None = None
    index: Any = None  # the rows' labels, as an array or a pandas Index
    precision: Array | float = EPSILON  # relative rounding error, by column

    def __len__(self) -> int:
        return self.values.shape[0]

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def refuse_gaps(self) -> None:
        """Name the first entry that is not finite, if there is one."""
        rows = max(2**20 // self.width, 2**10)  # a memory map may exceed the memory
        for start in range(0, len(self), rows):
            block = self.values[start : start + rows]
            if np.isfinite(block.data if sparse.issparse(block) else block).all():
                continue
            block = sparse.coo_array(block.astype(float))  # lists rows and columns
            first = np.isfinite(block.data).argmin()
            column, value = int(block.col[first]), block.data[first]
            raise ValueError(
                f"{self.name} has {'a gap (NaN)' if np.isnan(value) else value} in "
                f"column {self.columns[column] if self.columns else column!r}, at row "
                f"{start + block.row[first]}. Drop the column, or cut the recording "
                "there and pass the pieces as a list of trajectories."
            )


def read_table(X: Any, name: str = "X", ordered: bool = True) -> Table:
    """Read one recording, with time along the rows. It may still hold NaN or inf."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
        # The checks below would take longer than fitting a short trial does.
        return Table(X, name, precision=precision_of(X.dtype))
    if isinstance(X, Table):
        return X
    if has_named_axes(X):
        X, index, columns = read_named_axes(X, name, ("time", "channel"))
    else:
        _refuse_list_of_series(X, name)
        index, columns = axis_labels(X, 2)
        refuse_transposed(index, columns, name)
        columns = None if columns is None else list(columns)
    values, precision = as_numbers(X, name)
    if values.ndim != 2:
        raise ValueError(
            f"{name} must have shape (n_samples, n_features), got {values.shape}. "
            "Reshape your data: a single series x is x.reshape(-1, 1)."
        )
    try:
        values = check_array(values, "csr", dtype=None, ensure_all_finite=False)
    except ValueError as error:
        raise ValueError(f"{name} is empty. {error}") from None
    if sparse.issparse(values):
        values = sparse.csr_array(values)
    index = read_times(index, name, either_way=True) if ordered else index
    return Table(values, name, columns, index, precision)


def is_several(X: Any) -> bool:
    """Tell several recordings from one, which may be a nested list of numbers."""
    return _depth(X) == 3 or (isinstance(X, list | tuple) and _depth(X) > 3)


def read_trajectories(X: Any, name: str = "X") -> list[Table]:
    """Read one trajectory or several, which must have the same columns."""
    if not is_several(X) or len(X) == 0:
        return [read_table(X, name)]
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 3 and shape[0] > shape[1] and not has_named_axes(X):
        raise ValueError(
            f"{name} has shape {shape}, which is ambiguous. For {shape[0]} "
            f"trajectories of {shape[1]} steps, pass list({name}). For one trajectory "
            f"of {shape[0]} frames, pass {name}.reshape(len({name}), -1)."
        )
    return _read_each(X, name)


def read_trials(trials: Any, name: str = "trials") -> list[Table]:
    """Read repeats of one experiment. They start together, and may differ in length."""
    if isinstance(trials, Iterable) and not (
        hasattr(trials, "shape") or has_named_axes(trials) or isinstance(trials, dict)
    ):
        trials = list(trials)
    if not is_several(trials):
        shape = f" of shape {trials.shape}" if hasattr(trials, "shape") else ""
        raise ValueError(
            f"{name} must have the shape (trials, time steps, channels), got a "
            f"{_depth(trials)}-D {type(trials).__name__}{shape}. Pass the single "
            "trials as a list, not their mean, or cut a long recording into repeats."
        )
    if not (tables := _read_each(trials, name)):
        raise ValueError(f"{name} is empty.")
    timed = sorted((x for x in tables if x.index is not None), key=len)
    for table in timed[:-1]:
        ours, theirs = np.asarray(table.index), np.asarray(timed[-1].index)
        # Trials cut from one long table keep its clock, and share no time label.
        if (ours != theirs[: len(ours)]).any() and not set(ours).isdisjoint(theirs):
            raise ValueError(
                f"{table.name} has some time labels of another trial at other rows. "
                "Reindex the trials to one time axis, or pass arrays to align their "
                "first rows."
            )
    return tables


def join_rows(parts: list[Any]) -> Any:
    """Put trajectories one after the other, in the container that they came in."""
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([*map(sparse.csr_array, parts)], "csr")
    if all(map(nw.dependencies.is_into_dataframe, parts)):
        frames = [*map(nw.from_native, parts)]
        if any(x.schema != frames[0].schema for x in frames):  # as CSV files can differ
            floats = nw.selectors.numeric().cast(nw.Float64)
            frames = [x.with_columns(floats) for x in frames]
        return nw.concat(frames).to_native()
    return np.concatenate(parts)


def _read_each(several: Any, name: str) -> list[Table]:
    if has_named_axes(several):
        roles = "trial", "time", "channel"
        values, index, columns = read_named_axes(several, name, roles)
        index, tables = read_times(index, name, True), _read_each(values, name)
        return [replace(x, columns=columns, index=index) for x in tables]
    tables = [read_table(x, f"{name}[{i}]") for i, x in enumerate(several)]
    for x in tables:
        if x.width != tables[0].width:
            raise ValueError(
                f"{x.name} has {x.width} columns and {name}[0] has {tables[0].width}. "
                "All need the same columns, with time along the rows."
            )
    common_labels({x.name: x.columns for x in tables})
    return tables


def _depth(X: Any) -> int:
    """Return the number of axes of an array, or of nested lists of arrays."""
    if hasattr(X, "ch_names"):  # MNE's Epochs have events, and Raw and Evoked do not
        return 2 + hasattr(X, "events")
    objects = getattr(X, "dtype", None) == np.dtype(object)
    ragged = objects and getattr(X, "ndim", 0) == 1
    if ragged or isinstance(X, list | tuple):
        return 1 + _depth(next(iter(X), None))
    return len(getattr(X, "shape", ()))


def _refuse_list_of_series(X: Any, name: str) -> None:
    """Refuse a list that looks more like several series than like rows."""
    if not isinstance(X, list | tuple) or _depth(X) != 2:
        return
    lengths = sorted({len(row) if _depth(row) else 1 for row in X})
    if len(lengths) > 1 or (hasattr(X[0], "shape") and lengths[0] > len(X)):
        raise ValueError(
            f"{name} is a list of {len(X)} one-dimensional items, the longest of "
            f"length {lengths[-1]}. If they are trajectories, reshape each with "
            "x.reshape(-1, 1); if columns, use np.column_stack; if rows, np.vstack."
        )
