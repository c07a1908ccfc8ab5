import pytest

from slowmodes._reporting import Summary, listed, name_range

ROWS = [["mode", "rho", "verdict"], ["1", "0.012", "a < b"]]


def test_text_aligns_numbers_right_and_the_verdict_left():
    assert Summary("Title", ROWS, ["Note."]).text().splitlines() == [
        "Title",
        "",
        "mode    rho  verdict",
        "   1  0.012  a < b",
        "",
        "Note.",
    ]


def test_labels_stay_text_in_html():
    page = Summary("<b>left</b>", ROWS, ["Channel <i> & more"]).html()
    assert "<b>" not in page and "<i>" not in page
    assert "&lt;b&gt;left" in page and "a &lt; b" in page and "&amp; more" in page


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ("a", "a"),
        ("ab", "a and b"),
        ("abc", "a, b and c"),
        ("abcde", "a, b, c and 2 more"),
    ],
)
def test_items_are_listed_as_in_a_sentence(items, words):
    assert listed(items, most=3) == words


def test_neighbours_are_counted_from_one():
    assert name_range("Mode", (1, 2)) == "Modes 2 and 3"
    assert name_range("Feature", (0, 1, 2)) == "Features 1 to 3"
