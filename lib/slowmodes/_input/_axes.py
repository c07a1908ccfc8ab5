"""Which axis is time, channel or trial, as names and dates tell."""

import re
from typing import Any

from slowmodes._input._labels import axis_labels

#: The words by which an axis is known, in a name such as "Times" or "trial_id". Those
#: with two meanings, such as "bin", "cell" and "sample", are left to the other names.
AXIS_WORDS = {
    "trial": "trial epoch repeat repetition trajectory run recording subject session",
    "time": "time timestep timepoint t step frame date year month day hour minute",
    "channel": "channel ch neuron unit feature sensor electrode variable voxel",
}


def axis_role(axis_name: Any) -> str | None:
    """Return "trial", "time" or "channel", if an axis's name points to just one."""
    words = re.findall("[a-z]+", str(axis_name).lower())
    words += [word.removesuffix("s") for word in words]
    roles = [role for role, known in AXIS_WORDS.items() if {*words} & {*known.split()}]
    return roles[0] if len(roles) == 1 else None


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


def is_time(axis: Any) -> bool:
    """Whether labels are dates or durations, or numbers whose name means time."""
    kind = getattr(axis, "inferred_type", "")
    named = kind in ("integer", "floating") and axis_role(axis.name) == "time"
    return named or kind.startswith(("date", "time", "period"))


def read_times(index: Any, name: str, either_way: bool = False) -> Any:
    """Return the rows' labels, or just the times among them, which must be in order.

    Floats count as times, and so does a last level of integers, as ``pd.concat`` makes.
    """
    levels = [index.get_level_values(i) for i in range(getattr(index, "nlevels", 0))]
    timed = [is_time(level) or level.dtype.kind == "f" for level in levels]
    if levels[1:] and not any(timed):
        timed[-1] = levels[-1].dtype.kind == "i"
    if not any(timed):
        return index
    times = index.droplevel([i for i, keep in enumerate(timed) if not keep])
    falling = either_way and times.is_monotonic_decreasing
    interleaved = times.has_duplicates and not all(timed)
    if interleaved or not (times.is_monotonic_increasing or falling):
        raise ValueError(
            f"The times that label {name} are out of order: they do not rise. Sort by "
            "them, pass separate recordings as a list, or pass an array."
        )
    return times
