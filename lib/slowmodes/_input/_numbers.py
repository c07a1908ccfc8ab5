"""What counts as a number, in arrays of any shape."""

from collections.abc import Mapping
from functools import cache
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from slowmodes._checks import dense
from slowmodes._input._labels import as_narwhals, axis_labels, common_labels, positions

Array = NDArray[np.float64]
EPSILON = float(np.finfo(float).eps)
_FLOATS = {"Float16": 2.0**-10, "Float32": 2.0**-23}  # epsilon, by narwhals' names


class NotNumbersError(ValueError, TypeError):
    """The data holds dates, text or other objects."""


def read_array(name: str, value: Any) -> Array:
    """Return a dense copy in floats, of any shape, or name what is no finite number."""
    array = dense(as_numbers(value, name)[0]).astype(float)
    bad = ~np.isfinite(array)
    if bad.any():
        where = [int(i) for i in np.unravel_index(bad.argmax(), bad.shape)]
        raise ValueError(
            f"{name} must be finite and unmasked, but {name}{where or ''} is "
            f"{array[bad][0]}. Replace or remove it."
        )
    return array


def read_labelled(name: str, value: Any, *wanted: Any) -> Array:
    """Like :func:`read_array`, with each axis put in the order of the wanted labels.

    An axis is read by position if it has no labels, or if ``None`` is wanted. The keys
    of a dict label its first axis.
    """
    if isinstance(value, Mapping) and wanted[0] is not None:
        places = positions(name, list(value), wanted[0], strict=True)
        return read_labelled(name, list(value.values()), None, *wanted[1:])[places]
    array = read_array(name, value)
    for axis, (given, order) in enumerate(zip(axis_labels(value, array.ndim), wanted)):
        if given is not None and order is not None:
            array = array.take(positions(name, given, order), axis)
    return array


def as_numbers(X: Any, name: str) -> tuple[Any, Array | float]:
    """Return real numbers, without a copy if possible, and their precision."""
    if isinstance(frame := as_narwhals(X), nw.DataFrame):
        return _frame_numbers(frame, name)
    if hasattr(X, "ch_names"):
        raise ValueError(
            f"{name} must be an array. Pass its get_data(), with time last."
        )
    if isinstance(X, list | tuple) and X and len(getattr(X[0], "shape", ())) == 2:
        common_labels({f"{name}[{i}]": axis_labels(x, 2)[1] for i, x in enumerate(X)})
    if isinstance(X, list | tuple) and any(map(np.ma.isMaskedArray, X)):
        X = np.ma.stack(X)  # np.asarray would drop the masks
    if np.ma.isMaskedArray(X) and X.dtype.kind in "biuf":
        X = np.ma.filled(X.astype(np.result_type(X, np.float32)), np.nan)
    try:
        values = X if sparse.issparse(X) else np.asarray(X)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold numbers, in rows of equal length: {error}"
        ) from None
    if values.dtype.kind in "biuf":
        return values, precision_of(values.dtype)
    if fields := values.dtype.names:  # a record array
        by_field = [_floats(X[c], f"Column {c!r} of {name}") for c in fields]
        precision = [precision_of(values.dtype[c]) for c in fields]
        return np.stack(by_field, axis=-1), np.array(precision)
    if values.dtype.kind == "U":
        values = np.asarray(X, dtype=object)  # a list's numbers stay numbers
    if values.ndim == 2 and values.size and not sparse.issparse(values):
        # Column by column, so that a refusal can name the one at fault.
        parts = [_floats(x, f"Column {j} of {name}") for j, x in enumerate(values.T)]
        return np.column_stack(parts), EPSILON
    if values.ndim == 0 and not isinstance(X, Number | str):
        raise ValueError(
            f"{name} must be an array, a table or a list of them, got a "
            f"{type(X).__name__}. Load the data, and collect trajectories in a list or "
            "give them to partial_fit one at a time."
        )
    return _floats(values, name), EPSILON


def _frame_numbers(frame: nw.DataFrame[Any], name: str) -> tuple[Any, Array]:
    dtypes = list(frame.schema.values())
    precision = np.array([_FLOATS.get(str(dtype), EPSILON) for dtype in dtypes])
    uniform = len(set(dtypes)) == 1 and dtypes[0].is_numeric()
    if uniform and (values := frame.to_numpy()).dtype.kind in "biuf":
        return values, precision
    values = np.empty(frame.shape, order="F")
    for j, column in enumerate(frame.iter_columns()):
        what = f"Column {column.name!r} of {name}"
        if column.dtype.is_temporal() or column.dtype in (nw.Categorical, nw.Enum):
            raise _not_numbers(what, f"values of type {column.to_native().dtype}")
        cells = column.to_numpy()
        if cells.dtype == object:
            cells = np.where(column.is_null().to_numpy(), np.nan, cells)
        values[:, j] = _floats(cells, what)
    return values, precision


def _floats(cells: Any, what: str) -> Array:
    """Convert numbers of any type, such as fractions, and refuse all else."""
    if cells.dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported. {what} must hold real numbers: give the "
            "real and imaginary parts a column each."
        )
    if cells.dtype.kind in "mMV":
        raise _not_numbers(what, f"values of type {cells.dtype}")
    if cells.dtype.kind in "OSUT":
        objects = cells.ravel().tolist()
        texts = [x for x in objects if isinstance(x, str | bytes | np.datetime64)]
        if texts:  # one word makes a whole column text, so look for it
            word = next((x for x in texts if any(map(str.isalpha, str(x)))), texts[0])
            raise _not_numbers(what, f"text, such as {word!r}")
    try:
        return np.ma.filled(cells.astype(float), np.nan)
    except (TypeError, ValueError) as error:
        raise _not_numbers(what, f"other objects ({error})") from None


def _not_numbers(what: str, found: str) -> NotNumbersError:
    return NotNumbersError(
        f"{what} must hold real numbers, but holds {found}. Drop it, convert it to "
        "numbers, or make it the index if it gives the time or names the rows."
    )


@cache
def precision_of(dtype: np.dtype[Any]) -> float:
    """Return the relative rounding error of a type's numbers, once read as floats."""
    return max(float(np.finfo(dtype).eps), EPSILON) if dtype.kind == "f" else EPSILON
