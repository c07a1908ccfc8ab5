"""Labels of rows, columns, states and trials, and the names of axes."""

import re
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

#: The words by which an axis is known, in a name such as "Times" or "trial_id". Those
#: with two meanings, such as "bin", "cell" and "sample", are left to the other names.
AXIS_WORDS = {
    "trial": "trial epoch repeat repetition trajectory run recording subject session",
    "time": "time timestep timepoint t step frame date year month day hour minute",
    "channel": "channel ch neuron unit feature sensor electrode variable voxel",
}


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
    return None if default and not getattr(axis, "name", None) else labels


def read_times(index: Any, name: str, either_way: bool = False) -> Any:
    """Return the rows' labels, or just the times among them, which must be in order."""
    levels = [index.get_level_values(i) for i in range(getattr(index, "nlevels", 0))]
    others = [
        i for i, x in enumerate(levels) if not (is_time(x) or x.dtype.kind == "f")
    ]
    if len(others) == len(levels):
        return index
    times = index.droplevel(others)
    falling = either_way and times.is_monotonic_decreasing
    if not (times.is_monotonic_increasing or falling) or (
        others and times.has_duplicates
    ):
        raise ValueError(
            f"The times that label {name} are out of order: they do not rise. Sort by "
            "them, pass separate recordings as a list, or pass an array."
        )
    return times


def is_time(axis: Any) -> bool:
    """Whether labels are dates or durations, or numbers whose name means time."""
    kind = getattr(axis, "inferred_type", "")
    named = kind in ("integer", "floating") and axis_role(axis.name) == "time"
    return named or kind.startswith(("date", "time", "period"))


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


def has_named_axes(X: Any) -> bool:
    """Whether ``X`` is an MNE recording, or an xarray whose axes were given names."""
    if hasattr(X, "dims") and hasattr(X, "shape"):
        return X.dims != tuple(f"dim_{i}" for i in range(X.ndim))
    return hasattr(X, "ch_names")


def named_axis(X: Any, role: str) -> int | None:
    """Return the axis of an xarray that is named for that role, if just one is."""
    roles = [axis_role(name) for name in getattr(X, "dims", ())]
    return roles.index(role) if roles.count(role) == 1 else None


def read_named_axes(X: Any, name: str, roles: tuple[str, ...]) -> tuple[Any, Any, Any]:
    """Return the values of an array with named axes, its times and its channels.

    The values' axes follow ``roles``, which ends in time and channel. One of these two
    may have a name that is not in ``AXIS_WORDS``, as the other names then settle it.
    """
    if hasattr(X, "ch_names"):
        return _read_mne(X, name)
    known = {axis_role(dim): dim for dim in X.dims}
    unknown = [role for role in roles if role not in known]
    if unknown in (["time"], ["channel"]) and None in known:
        known[unknown[0]] = known.pop(None)
    if X.ndim != len(roles) or known.keys() != set(roles):
        raise ValueError(
            f"{name} has the axes {X.dims}, and needs {roles}. Rename them, or stack "
            "those that are channels."
        )
    X = X.transpose(*(known[role] for role in roles))
    *_, times, channels = axis_labels(X, X.ndim)
    return X.to_numpy(), times, None if channels is None else list(channels)


def _read_mne(X: Any, name: str) -> tuple[Any, Any, list[str]]:
    kinds = dict(zip(X.ch_names, X.get_channel_types()))
    unfit = [c for c in X.ch_names if kinds[c] == "stim" or c in X.info["bads"]]
    if unfit:
        raise ValueError(
            f"{name} has trigger channels or channels marked bad: {unfit}. Leave them "
            f'out with {name}.copy().load_data().pick("data", exclude="bads").'
        )
    # The spans of a Raw that are marked bad become gaps.
    spans = {"reject_by_annotation": "NaN"} if hasattr(X, "first_samp") else {}
    return X.get_data(**spans).swapaxes(-1, -2), X.times, list(X.ch_names)


def axis_role(axis_name: Any) -> str | None:
    """Return "trial", "time" or "channel", if an axis's name points to just one."""
    words = re.findall("[a-z]+", str(axis_name).lower())
    words += [word.removesuffix("s") for word in words]
    roles = [role for role, known in AXIS_WORDS.items() if {*words} & {*known.split()}]
    return roles[0] if len(roles) == 1 else None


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
