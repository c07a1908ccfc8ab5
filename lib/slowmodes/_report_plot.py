"""The layout that the figures of both reports share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from slowmodes._input import Array
from slowmodes._reporting import Assessment
from slowmodes._style import COLORS, STYLE, subplots

#: The multiples of the data at hand for which the error is forecast.
FACTORS = [1, 2, 4, 8, 16]
_settings = Lock()  # matplotlib has one set of them for all threads


@contextmanager
def report_style() -> Iterator[None]:
    """Draw in the book's style, and leave the labels of the user's data as text."""
    with _settings, mpl.rc_context({**STYLE, "text.parse_math": False}):
        yield


def report_figure(
    report: Assessment,
    recovered: Any,
    panels: Sequence[Callable[[Any, int, str], None]],
    xlabels: dict[str, str],
    rho: Array,
    colors: Sequence[str] = COLORS,
) -> Figure:
    """Return a row for each component: two panels, and the forecast of its error.

    A panel takes its axes, the component's index and its colour. ``xlabels`` has each
    column's label under its title, and ``rho`` a row for each of the ``FACTORS``.
    """
    layout: Any = {"squeeze": False, "sharex": "col", "width_ratios": [1.5, 1.2, 1]}
    fig, axes = subplots(len(recovered), 3, 0.9 + 1.45 * len(recovered), **layout)
    for k, (found, (*row, forecast)) in enumerate(zip(recovered, axes)):
        color = colors[k % len(colors)] if found else "0.45"
        caveat = "\n(mixed)" * (k in report._mixed) if found else "\n(not recovered)"
        row[0].set_ylabel(f"{report._noun.lower()} {k + 1}{caveat}")
        for ax, draw in zip(row, panels):
            draw(ax, k, color)
        forecast.plot(
            FACTORS, rho[:, k], "o:" if caveat else "o-", c=color, mfc="white"
        )
        forecast.plot(1, rho[0, k], "o", color=color)
        forecast.set(xscale="log", ylabel="error ρ", ylim=(0, None))
        forecast.set_xticks(FACTORS, map(str, FACTORS))
        forecast.minorticks_off()
    for column, (title, label) in zip(axes.T, xlabels.items()):
        column[0].set_title(title)
        column[-1].set_xlabel(label)
    fig.align_ylabels()
    return fig
