"""Which axis is time, channel or trial, as names and dates tell."""

import re
from typing import Any

from slowmodes._input._labels import axis_labels

#: The words by which an axis is known, in a name such as "Times" or "trial_id". Those
#: with two meanings, such as "bin", "cell" and "sample", are left to the other names.
AXIS_WORDS = {
    "trial": "trial epoch repeat repetition trajectory run recording subject session",
    "time": "time timestep timepoint t step frame date year month week day hour minute",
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
    if kind == "string":  # as a CSV gives them; ISO dates sort as text
        return bool(re.match(r"\d{4}-\d\d-\d\d", str(axis[0])))
    named = kind in ("integer", "floating") and axis_role(axis.name) == "time"
    return named or kind.startswith(("date", "time", "period"))


def refuse_transposed(index: Any, columns: Any, name: str) -> None:
    """Refuse a pandas table whose labels put time along its columns."""
    rows = _levels(index)
    roles = {axis_role(level.name) for level in rows}
    if not ("time" in roles or any(map(is_time, rows))) and (
        "channel" in roles or any(map(is_time, _levels(columns)))
    ):
        raise ValueError(
            f"By its labels, {name} has time along its columns. Transpose it, or pass "
            "an array, which is read by position."
        )


def read_times(index: Any, name: str, either_way: bool = False) -> Any:
    """Return the rows' labels, or just the times among them, which must be in order."""
    levels = _levels(index)
    for level in levels if len(levels) > 1 else []:
        if axis_role(level.name) == "trial" and level.nunique() > 1:
            raise ValueError(
                f"{name} holds more than one {level.name!r}. Pass separate recordings "
                "as a list, or pass an array."
            )
    if not any(timed := _time_levels(levels)):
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


def _time_levels(levels: list[Any]) -> list[bool]:
    """Mark the levels of an index that together tell the time."""
    timed: list[bool] = []
    for level in levels:  # integers count on from a time, as quarters do from years
        timed.append(is_time(level) or (any(timed) and level.dtype.kind == "i"))
    if levels and not any(timed):  # floats do, and the count that pd.concat leaves
        last = levels[-1]
        timed[-1] = last.dtype.kind == "f" or (len(levels) > 1 and 0 in last[:1])
    return timed


def _levels(index: Any) -> list[Any]:
    return [index.get_level_values(i) for i in range(getattr(index, "nlevels", 0))]
