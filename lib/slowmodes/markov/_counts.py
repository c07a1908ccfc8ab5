"""Estimating a chain from walks, by counting their steps."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from slowmodes._checks import dense
from slowmodes._input import axis_labels, read_labels, read_times
from slowmodes.markov._matrices import Matrix
from slowmodes.markov._states import MOST_NAMED, are_numbers, as_indices, name_states

MOST_DENSE_STATES = 2048


def estimate(
    states: Any, lag: int, reversible: bool, keep: str
) -> tuple[Matrix, np.ndarray]:
    """Return the counts, each row divided by its sum (Equation 144), and the states."""
    if keep not in ("all", "connected"):
        raise ValueError(f"keep must be 'all' or 'connected', got {keep!r}.")
    walks, labels = _number_states(_read_walks(states, lag))
    counts = _count(walks, lag, len(labels))
    if keep == "connected":
        kept = _largest_connected_set(counts)
        counts, labels = counts[kept][:, kept], labels[kept]
    if reversible:
        counts = counts + counts.T
    totals = counts.sum(axis=1)
    if keep == "all":
        _refuse_states_never_left(labels, totals)
    P = counts / totals[:, None]
    return dense(P) if len(labels) <= MOST_DENSE_STATES else P, labels


def _count(walks: list[np.ndarray], lag: int, n: int) -> Matrix:
    """Count the steps from each state to each other, ``lag`` later."""

    def places(walk: np.ndarray) -> np.ndarray:  # in the flattened matrix
        walk = walk.astype(np.int64, copy=False)
        return walk[:-lag] * n + walk[lag:]

    if n > MOST_DENSE_STATES:
        steps, repeats = np.unique(np.hstack([*map(places, walks)]), return_counts=True)
        return sparse.csr_array((repeats, np.divmod(steps, n)), (n, n))
    counts = np.zeros((n, n))
    for walk in walks:
        for t in range(0, len(walk) - lag, 2**15):  # pieces that stay in the cache
            np.add.at(counts.ravel(), places(walk[t : t + 2**15 + lag]), 1.0)
    return counts


def _largest_connected_set(counts: Matrix) -> np.ndarray:
    """Mark the largest strongly connected set; of equals, that with the most steps."""
    graph = sparse.coo_array(counts)
    n_sets, sets = csgraph.connected_components(graph, connection="strong")
    inside = sets[graph.row] == sets[graph.col]
    if not inside.any():
        raise ValueError("No walk in states returns to a state. It needs more steps.")
    steps = np.bincount(sets[graph.row[inside]], graph.data[inside], n_sets)
    return sets == np.lexsort([steps, np.bincount(sets)])[-1]


def _refuse_states_never_left(labels: np.ndarray, totals: np.ndarray) -> None:
    with_row, missing, n = labels[totals > 0], labels[totals == 0], len(labels)
    if labels.dtype.kind == "i":  # skipped indices count too; list only the first ones
        n = labels[-1] + 1
        missing = np.setdiff1d(np.arange(min(n, len(with_row) + MOST_NAMED)), with_row)
    if count := n - len(with_row):
        raise ValueError(
            f"states shows no step out of {name_states(missing, count)} (never "
            "seen, or only at the end of a walk), so P would lack a row. Pass "
            "keep='connected' to keep the states that the walks link both ways."
        )


def _read_walks(states: Any, lag: int) -> dict[str, np.ndarray]:
    """Return the labels along each walk, under the name that messages give it."""
    if len(getattr(states, "shape", ())) == 2 and not _are_walks(states):
        raise ValueError(
            f"states must be a walk or a list of walks, got shape {states.shape}. With "
            "array = np.asarray(states), pass list(array) if its rows are walks, "
            "list(array.T) if they are columns, and list(map(tuple, array)) if each "
            "row is one state, such as a position."
        )
    given = {"states": states}
    if _are_walks(states):
        given = {f"states[{k}]": walk for k, walk in enumerate(states)}
    walks = {name: read_labels(name, walk) for name, walk in given.items()}
    for name, walk in given.items():
        read_times(axis_labels(walk, 1)[0], name)
    if (longest := max(map(len, walks.values()))) <= lag:
        raise ValueError(
            f"lag is {lag}, but the longest walk in states has {longest} states. It "
            "needs at least lag + 1."
        )
    return {name: walk for name, walk in walks.items() if len(walk)}


def _are_walks(states: Any) -> bool:
    """Tell several walks from one, which may be many short tuples of one length."""
    if isinstance(states, np.ndarray) and states.ndim == 2:
        return 0 < len(states) <= states.shape[1]
    if not isinstance(states, list | tuple) and getattr(states, "ndim", None) != 1:
        return False
    first = next(iter(states), None)
    if isinstance(first, tuple) and len(first) < len(states):
        return len({len(x) for x in states if isinstance(x, tuple)}) > 1
    return np.iterable(first) and not isinstance(first, str | bytes)


def _number_states(walks: dict[str, np.ndarray]) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the walks as indices into the sorted labels, and the labels."""
    if all(map(are_numbers, walks.values())):
        indices = [as_indices(name, walk) for name, walk in walks.items()]
        n = 1 + max(int(walk.max()) for walk in indices)
        if n <= sum(map(len, indices)):  # or else most indices are missing
            return indices, np.arange(n)
        labels = np.unique(np.hstack(indices, dtype=np.int64))
        return [labels.searchsorted(walk) for walk in indices], labels
    named = [walk.tolist() for walk in walks.values()]
    try:
        number = {label: i for i, label in enumerate(sorted(set().union(*named)))}
    except TypeError as error:
        raise ValueError(
            f"states must hold numbers, strings or tuples, of one kind ({error})."
        ) from None
    indices = [np.array([number[label] for label in walk]) for walk in named]
    return indices, read_labels("states", list(number))
