from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from slowmodes import Gridworld


def test_the_open_field_has_cosine_modes():
    world = Gridworld(15, 10)
    P, (x, y) = world.chain().P, world.positions.T
    assert_array_equal(y * 15 + x, np.arange(150))
    for a, b in np.ndindex(15, 10):
        mode = np.cos(a * np.pi * x / 14) * np.cos(b * np.pi * y / 9)
        value = 0.2 + 0.4 * np.cos(a * np.pi / 14) + 0.4 * np.cos(b * np.pi / 9)
        assert_allclose(P @ mode, value * mode, atol=1e-13)


@given(width=st.integers(1, 5), height=st.integers(1, 5), seed=st.integers(0, 999))
def test_any_map_and_policy_follow_the_rule_of_reflection(width, height, seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice(list("..#"), (height, width))
    cells[-1, 0] = "."
    world = Gridworld.from_text("\n".join(map("".join, cells)))
    floor = [(x, y) for y, x in np.ndindex(height, width) if cells[y, x] == "."]
    policy = rng.dirichlet(np.ones(5), len(floor))
    P = np.zeros((len(floor), len(floor)))
    for i, (x, y) in enumerate(floor):
        assert world.state(x, y) == i
        for p, (dx, dy) in zip(policy[i], [(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)]):
            tries = [(x + dx, y + dy), (x - dx, y - dy), (x, y)]
            P[i, next(floor.index(cell) for cell in tries if cell in floor)] += p
    assert_allclose(world.chain(policy).P.toarray(), P)
    assert_array_equal(world.positions, floor)
    assert_array_equal(np.isnan(world.to_grid(policy[:, 0])), cells == "#")


def test_actions_that_are_never_taken_link_nothing():
    assert_array_equal(Gridworld(3, 1).chain([0, 1, 0, 0, 0]).stationary, [0, 0.5, 0.5])


@pytest.mark.parametrize(
    "text",
    [
        ".#.\n..#",
        "\n\n.#.  \n..#\t\n  \n",
        "\n    .#.\n    ..#\n    ",
        "\t.#.\n\t..#",
        "\t.#.\n    ..#",
        "\xa0 .#.\xa0\n  ..#",
        ".#.\r\n..#\r\n",
        ".#.\r..#\r",
        "\ufeff  .#. \r\n  ..#\r\n\r\n",
    ],
)
def test_ways_of_typing_one_map(text):
    grid = Gridworld.from_text(text).to_grid(range(4))
    assert_array_equal(grid, [[0, np.nan, 1], [2, 3, np.nan]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n  ...\n  .G.", "'G' at line 3, column 4"),
        ("\ufeff.x\r\n..", "'x' at line 1, column 2"),
        ("...\n. .", "' ' at line 2, column 2"),
        ("\t.\t.", r"'\\t' at line 1, column 3"),
        ("#…#", "'…' at line 1, column 2"),
        ("..\n ..", "line 2 has 2 cells, indented by 1"),
        ("...\n..", "ragged: line 2 has 2 cells, .* line 1 has 3"),
        ("..\n\n..", "ragged: line 2 has 0 cells"),
        ("##", "no floor"),
        (" \n", "no floor"),
        (Path("map.txt"), "read_text"),
    ],
)
def test_bad_maps_are_refused(text, message):
    with pytest.raises(ValueError, match=f"^text .*{message}"):
        Gridworld.from_text(text)


def test_to_grid_keeps_leading_axes_and_complex_values():
    values = np.arange(48).reshape(2, 4, 6) * 1j
    assert_array_equal(Gridworld(3, 2).to_grid(values), values.reshape(2, 4, 2, 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: Gridworld(0, 3), "width.*0"),
        (lambda w: Gridworld(3, 2.5), "height.*2.5"),
        (lambda w: w.state(1, 0), "x=1, y=0 is a wall"),
        (lambda w: w.state(3, 0), "x=3, y=0 is outside"),
        (lambda w: w.state(0, -1), "y must.*-1"),
        (lambda w: w.chain([0.25] * 4), r"policy.*\(2, 5\).*\(4,\)"),
        (lambda w: w.chain([0.25] * 5), "policy must sum to 1.*1.25"),
        (lambda w: w.chain([[0.2] * 5, [-1, 2, 0, 0, 0]]), r"policy\[1, 0\] is -1"),
        (lambda w: w.to_grid(np.ones((2, 3))), r"values.*\(2, 3\).*Transpose"),
        (lambda w: w.to_grid([[1, 2], [3]]), "values must"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(Gridworld.from_text(".#."))
