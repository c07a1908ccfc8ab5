import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from slowmodes import align_signs


@given(st.lists(st.sampled_from([-1, 1]), min_size=1, max_size=5))
def test_flips_are_undone(signs):
    vectors = np.random.default_rng(0).normal(size=(7, len(signs)))
    flipped = vectors * signs
    assert_array_equal(align_signs(flipped, vectors), vectors)
    assert_array_equal(align_signs(flipped.T, vectors.T, axis=1), vectors.T)
    assert_array_equal(align_signs([flipped, -flipped], vectors, 1), [vectors] * 2)


def test_an_orthogonal_vector_is_kept():
    assert_array_equal(align_signs([0, -2], [1, 0]), [0, -2])


def test_shapes_must_match():
    with pytest.raises(ValueError, match=r"\(3, 2\).*got \(3, 1\)"):
        align_signs(np.ones((3, 2)), np.ones((3, 1)))


def test_labels_and_the_names_of_axes_are_matched():
    V = pd.DataFrame({"pc1": [1, 2], "pc2": [-3, 0.5]}, ["a", "b"])
    for reference in V[::-1], V[["pc2", "pc1"]]:
        np.testing.assert_array_equal(align_signs(-V, reference), V)
    named = xr.DataArray([[1, 3], [-2, 1]], dims=("channel", "mode"))
    np.testing.assert_array_equal(align_signs(-named, named.T), named)


def test_a_stack_is_not_taken_for_the_axis_of_its_vectors():
    with pytest.raises(ValueError, match="axis=0"):
        align_signs(np.ones((3, 4, 2)), np.ones((4, 2)))
