"""Draw a laid-out graph with Matplotlib."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse, FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from greedify.plots.graph import FONT_SIZE, LINE_HEIGHT, RING_GAP, Layout, PlacedArrow, PlacedNode, Point
from greedify.plots.graph import text_size as measured
from greedify.plots.legend import Fill
from greedify.plots.style import GREY, Picture, PictureFile, label, picture, shown, title
from greedify.report.blocks import Cell

_MARGIN, _TITLE_SIZE = 8, 11
_MOST_PIXELS = 5_000
"""Along either side."""


def draw(layout: Layout, file: PictureFile) -> Picture:
    heading, (across, up) = title(layout.title), layout.size
    words = max(measured(heading.splitlines(), _TITLE_SIZE)[0], measured(layout.caption)[0])
    below, above = (
        LINE_HEIGHT * (len(layout.caption) + 0.5),
        1.3 * _TITLE_SIZE * len(heading.splitlines()) + _MARGIN,
    )
    width, height = max(across, words) + 2 * _MARGIN, up + below + above + 2 * _MARGIN
    with picture(file, width / 72, height / 72) as figure:
        figure.set_layout_engine("none")
        figure.set_dpi(min(figure.dpi, _MOST_PIXELS * 72 / max(width, height)))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(
            xlim=((across - width) / 2, (across + width) / 2), ylim=(-below - _MARGIN, up + above + _MARGIN)
        )
        axes.set_axis_off()
        for arrow in layout.arrows:
            _draw_arrow(axes, arrow)
        for node in layout.nodes:
            _draw_node(axes, node)
        axes.text(across / 2, up + above, heading, size=_TITLE_SIZE, ha="center", va="top")
        _write(axes, layout.caption, (across / 2, -(below + LINE_HEIGHT / 2) / 2), GREY)
    return figure


def _draw_node(axes: Axes, placed: PlacedNode) -> None:
    node, (x, y) = placed.node, placed.centre
    style: Fill = {"facecolor": node.fill, "edgecolor": "black", "linewidth": 0.8}
    for inset in (0, RING_GAP)[: 1 + node.ringed]:
        width, height = (length - 2 * inset for length in placed.size)
        if node.shape == "box":
            rounding = f"round,pad=0,rounding_size={5 - inset}"
            axes.add_artist(FancyBboxPatch((x - width / 2, y - height / 2), width, height, rounding, **style))
        elif node.shape != "bare":
            axes.add_artist(Ellipse((x, y), width, height, **style))
    _write(axes, node.lines, placed.centre)


def _draw_arrow(axes: Axes, placed: PlacedArrow) -> None:
    arrow = placed.arrow
    curve = Path(placed.curve, [Path.MOVETO, *[Path.CURVE4] * (len(placed.curve) - 1)])
    dashes = "--" if arrow.dashed else "-"
    axes.add_artist(PathPatch(curve, fill=False, color=arrow.colour, linewidth=0.8, linestyle=dashes))
    base, tip = np.array(placed.curve[-1]), np.array(placed.tip)
    side = (tip - base)[::-1] * (0.33, -0.33)
    axes.add_artist(Polygon([tip, base + side, base - side], color=arrow.colour, linewidth=0))
    if placed.label_centre:
        _write(axes, arrow.lines, placed.label_centre)


def _write(axes: Axes, lines: Sequence[Cell], centre: Point, colour: str = "black") -> None:
    for position, line in enumerate(lines):
        baseline = centre[1] + LINE_HEIGHT * ((len(lines) - 1) / 2 - position) - FONT_SIZE / 3
        axes.text(centre[0], baseline, label(shown(line)), size=FONT_SIZE, ha="center", color=colour)
