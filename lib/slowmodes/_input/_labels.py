"""Labels of rows, columns, states and trials."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray


def as_narwhals(X: Any) -> Any:
    """Wrap a table or series of any library, and return anything else as it is."""
    if isinstance(X, np.ndarray):  # asking narwhals takes longer than a small job
        return X
    if hasattr(X, "iloc") and X.ndim == 2 and X.columns.has_duplicates:
        X = X.set_axis(range(X.shape[1]), axis=1)  # narwhals needs distinct names
    return nw.from_native(X, allow_series=True, pass_through=True)


def read_labels(name: str, value: Any) -> NDArray[Any]:
    """Read one label for each item: numbers, strings or tuples, with none missing."""
    missing: Any
    series = as_narwhals(value)
    if isinstance(series, nw.Series):
        labels, missing = series.to_numpy(), series.is_null().to_numpy()
    elif isinstance(value, list | tuple) and not _of_one_kind(value):
        labels, missing = np.fromiter(value, object, len(value)), False
    else:
        labels, missing = np.asarray(value), np.ma.getmask(value)
    if labels.ndim != 1:
        raise ValueError(
            f"{name} must be a flat sequence of labels, got a {type(value).__name__} "
            f"of shape {labels.shape}."
        )
    if labels.dtype == object and not np.any(missing):
        missing = np.array([*map(_is_missing, labels)], bool)
    elif labels.dtype.kind in "fmM":
        missing = missing | np.isnan(labels)
    if np.any(missing):
        raise ValueError(
            f"{name}[{np.argmax(missing)}] is missing (NaN, None or masked). Give it a "
            "label, or leave it out."
        )
    return labels


def axis_labels(X: Any, ndim: int) -> list[Any]:
    """Return the labels along each of the first ``ndim`` axes, or None for none."""
    if hasattr(X, "dims") and hasattr(X, "indexes"):  # xarray
        found = [X.indexes.get(dim) for dim in X.dims]
    elif hasattr(X, "axes"):  # pandas
        found = list(X.axes)
    elif isinstance(X, list | tuple) and X and _is_labelled_row(X[0]):
        found = _labels_of_rows(X)
    else:  # polars, Arrow or a NumPy record array
        frame = as_narwhals(X)
        fields = getattr(getattr(X, "dtype", None), "names", None)
        found = [None, getattr(frame, "columns", fields)]
    return [*found, *[None] * ndim][:ndim]


def _is_labelled_row(x: Any) -> bool:
    return getattr(x, "ndim", 0) == 1 and axis_labels(x, 1)[0] is not None


def _labels_of_rows(rows: Sequence[Any]) -> list[Any]:
    """Return the names of a list of Series, if they differ, and their common labels."""
    first, *others = (axis_labels(row, 1)[0] for row in rows)
    if not all(map(first.equals, others)):
        raise ValueError(
            "The Series in a list must have the same labels, in the same order. Join "
            "them in a DataFrame, which aligns them, or pass arrays."
        )
    names = [row.name for row in rows]
    return [names if len({*names} - {None}) == len(rows) else None, first]


def given_labels(axis: Any) -> list[Any] | None:
    """Return an axis's labels, unless they are the defaults of pandas or polars."""
    labels = [] if axis is None else _python_scalars(axis)
    count = list(range(len(labels)))
    default = labels in (count, [f"column_{i}" for i in count])
    chosen = getattr(axis, "name", None) and not hasattr(axis, "step")  # no RangeIndex
    return None if default and not chosen else labels


def positions(
    name: str, given: Sequence[Any], wanted: Sequence[Any], strict: bool = False
) -> list[int]:
    """Return the place of each wanted label among the given ones.

    Default labels that do not match are no labels, unless ``strict``.
    """
    labels, wanted = _python_scalars(given), _python_scalars(wanted)
    place = {label: i for i, label in enumerate(labels)}
    if len(labels) == len(place) == len(wanted) and place.keys() == set(wanted):
        return [place[label] for label in wanted]
    if labels == wanted or not (strict or given_labels(given)):
        return list(range(len(labels)))
    extra = sorted(place.keys() - set(wanted), key=place.__getitem__)
    lacking = [label for label in wanted if label not in place]
    raise ValueError(
        f"The labels of {name} must be {wanted[:4]}{'...' * (len(wanted) > 4)}, once "
        f"each and in any order. It lacks {lacking[:4]} and adds {extra[:4]}. Relabel "
        "it, or pass an array, which is read by position."
    )


def refuse_other_labels(name: str, given: Any, source: str, known: Any) -> None:
    """Refuse an axis whose labels differ from the known ones, if both have labels."""
    if given is not None and known is not None and list(given) != list(known):
        pairs = [(a, b) for a, b in zip(given, known) if a != b]
        found = [f"the label {a!r} where {source} has {b!r}" for a, b in pairs]
        found += [f"{len(given)} labels and not {len(known)}"]
        raise ValueError(
            f"{name} has {found[0]}. Select the same columns or rows, in the same "
            "order, or pass arrays, which are read by position."
        )


def common_labels(by_name: dict[str, Any]) -> Any:
    """Return the labels that several axes share, if any has some, or refuse them."""
    labelled = [(name, axis) for name, axis in by_name.items() if axis is not None]
    for name, axis in labelled[1:]:
        refuse_other_labels(name, axis, *labelled[0])
    return labelled[0][1] if labelled else None


def _is_missing(label: Any) -> bool:
    """Whether a label is None, or fails to equal itself, as NaN and pandas' NA do."""
    return label is None or str(label == label) in ("False", "<NA>")


def _of_one_kind(items: Sequence[Any]) -> bool:
    """Whether NumPy would keep the items as they are: all numbers, or all strings."""
    types = set(map(type, items))
    kinds = int | float | np.number | np.bool_, str
    return any(all(issubclass(t, kind) for t in types) for kind in kinds)


def _python_scalars(labels: Sequence[Any]) -> list[Any]:
    return [x.item() if isinstance(x, np.generic) else x for x in labels]
