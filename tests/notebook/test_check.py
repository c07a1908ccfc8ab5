import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slowmodes import notebook as nb


def holds(*args, **options):
    try:
        nb.check("id", *args, **options)
    except AssertionError:
        return False
    return True


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=4))
def test_relations_against_a_plain_loop(rows):
    columns = [np.array(column, dtype=np.uint8) for column in zip(*rows)]
    close = all(abs(a - b) <= tol for a, b, tol in rows)
    assert holds(*columns) == close
    assert holds(*columns, relation="differs") != close
    assert holds(*columns, relation="above") == all(a > b + t for a, b, t in rows)
    assert holds(*columns, relation="below") == all(a < b - t for a, b, t in rows)


@pytest.mark.parametrize("relation", ["equal", "differs", "above", "below"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_nothing_holds_of_values_that_are_not_finite(relation, bad):
    assert not holds([1, bad], 1, 0.1, relation=relation)


def test_failure_reports_the_worst_entry():
    with pytest.raises(AssertionError, match="computed 2, expected 3 to within 0.1"):
        nb.check("id", [1, 2, 30], [1, 3, 20], [0.1, 0.1, 5])


def test_imaginary_parts_count():
    assert not holds(1 + 1j, 1, 0.5)


@pytest.mark.parametrize(
    "arguments", [([], [], 1), ([[1], [1]], [1, 1], 1), (1, 1, np.inf), (1, 1, -1)]
)
def test_a_check_that_could_not_fail_properly_is_refused(arguments):
    with pytest.raises(ValueError):
        nb.check("id", *arguments)


def test_one_switch_changes_every_seed(monkeypatch):
    monkeypatch.setenv("SLOWMODES_SEED", "")
    default = nb.rng("walk").random()
    monkeypatch.setenv("SLOWMODES_SEED", "0")
    assert nb.rng("walk").random() == default
    monkeypatch.setenv("SLOWMODES_SEED", "7")
    assert nb.rng("walk").random() != default
    monkeypatch.setenv("SLOWMODES_SEED", "seven")
    with pytest.raises(ValueError, match="SLOWMODES_SEED.*'seven'"):
        nb.seed("walk")


@pytest.mark.parametrize(
    ("axes", "entry"),
    [
        ((), r"entry \[1, 0\]"),
        (("tile", "mode"), "tile 1, mode 0"),
        ({"σ": np.array([0.25, 0.5]), "mode": None}, "σ = 0.5, mode 0"),
    ],
)
def test_the_deciding_entry_is_named(axes, entry):
    with pytest.raises(AssertionError, match=f"at {entry}, the worst of 6 values"):
        nb.check("id", [[0, 0, 2], [3, 0, 0]], 0, 1, axes=axes)


@pytest.mark.parametrize("axes", ["ab", ["a"], {"a": [1, 2, 3], "b": None}])
def test_axes_must_fit_the_values(axes):
    with pytest.raises(ValueError, match="ax.s.* needs 2"):
        nb.check("id", np.zeros((2, 2)), 0, 1, axes=axes)


def test_labels_and_masks_are_not_ignored():
    a, b = pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 2})
    for call in lambda: nb.check("id", a, b, 0), lambda: nb.table({"x": a, "y": b}):
        with pytest.raises(ValueError, match="same order"):
            call()
    gappy = np.ma.masked_equal([[1, 2], [3, 99]], 99)
    with pytest.raises(AssertionError, match="NaN"):
        nb.check("id", gappy, gappy.data, 0)
    with pytest.raises(ValueError, match="unmasked"):
        nb.standard_error(gappy)
    assert nb.heatmap(nb.subplots()[1], gappy).get_clim() == (0, 3)
