"""The plot of BLEU against decoding speed. It needs the `plot` extra."""

from pathlib import Path

import matplotlib
from decoding import Point
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

_COLOURS = {"Sinuhe fast": "#0072b2", "Sinuhe best": "#009e73", "Moses2": "#d55e00"}
_STYLE = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False, "svg.hashsalt": "sinuhe"}


def plot_bleu_against_speed(panels: dict[str, list[Point]], path: Path) -> None:
    """A panel for each data set. The suffix of `path` chooses the format."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(5 * len(panels), 3.8), layout="constrained")
        for number, (name, points) in enumerate(panels.items(), 1):
            _draw_panel(figure.add_subplot(1, len(panels), number), name.replace(".", " "), points)
        figure.savefig(path, dpi=150, metadata={"Date": None})


def _draw_panel(axes: Axes, title: str, points: list[Point]) -> None:
    for system in dict.fromkeys(point.system for point in points):
        _draw_system(axes, system, [point for point in points if point.system == system])
    axes.set(title=title, xscale="log", xlabel="Source words per CPU second", ylabel="Test BLEU")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.1)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower left", frameon=False)


def _draw_system(axes: Axes, system: str, points: list[Point]) -> None:
    """A line through the widths of its search, each labelled, and a square for its decoder without one."""
    colour, searches = _COLOURS[system], [point for point in points if point.search[-1].isdigit()]
    label = f"{system}, by {searches[0].search.rpartition(' ')[0]} width"
    speeds, scores = [point.speed for point in searches], [point.bleu for point in searches]
    axes.plot(speeds, scores, "o-", color=colour, markersize=4, label=label)
    # Moses2's labels go below and Sinuhe's above, so that they stay apart where the lines meet.
    offset = (-4, -12) if system == "Moses2" else (4, 6)
    for point in points:
        if point not in searches:
            axes.plot(point.speed, point.bleu, "s", color=colour, markersize=5)
        text = point.search.split()[-1] if point in searches else point.search
        place = (point.speed, point.bleu)
        axes.annotate(text, place, offset, textcoords="offset points", ha="center", color=colour, size=8)
