"""An eigenvector is defined only up to its sign."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slowmodes._input import axis_labels, read_array, read_labelled


def align_signs(
    vectors: ArrayLike, reference: ArrayLike, axis: int = 0
) -> NDArray[np.float64]:
    """Flip each vector whose inner product with its reference is negative.

    Parameters
    ----------
    vectors, reference : array_like
        Arrays of one shape. ``vectors`` may stack several along leading axes.
        Tables are matched by their labels.
    axis : int, default=0
        The axis of ``vectors`` along which each vector runs: 0 for the columns of a
        matrix.

    Returns
    -------
    ndarray
        The vectors, with their new signs.

    Examples
    --------
    >>> from slowmodes import align_signs
    >>> align_signs([[-1, 2], [-3, 4]], [[1, 1], [1, 1]])
    array([[1., 2.],
           [3., 4.]])
    """
    ours, theirs = read_array("vectors", vectors), read_array("reference", reference)
    last = slice(ours.ndim - theirs.ndim, None)
    if ours.shape[last] != theirs.shape or axis % ours.ndim < last.start:
        raise ValueError(
            f"reference must have the shape of vectors, {ours.shape}, or of its last "
            f"axes from axis={axis} on, got {theirs.shape}."
        )
    if hasattr(vectors, "dims") and hasattr(reference, "dims"):
        reference = reference.transpose(*vectors.dims[last])  # type: ignore[union-attr]
    labels = axis_labels(vectors, ours.ndim)[last]
    theirs = read_labelled("reference", reference, *labels)
    return np.where((ours * theirs).sum(axis, keepdims=True) < 0, -ours, ours)
