"""Write a laid-out graph as a TikZ picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from greedify.plots.graph import FONT_SIZE, LINE_HEIGHT, RING_GAP, Layout, PlacedArrow, PlacedNode, Point
from greedify.plots.style import GREY
from greedify.report.blocks import Cell
from greedify.report.latex import inline
from greedify_core.errors import LimitError

_LARGEST_LENGTH = 16_000
"""TeX has no length past 16,383 points."""


def to_tikz(layout: Layout) -> str:
    """It needs the packages tikz and amsmath, and no TikZ library."""
    if max(layout.size) > _LARGEST_LENGTH:
        raise LimitError("the diagram is too large for TeX; draw it without labels, or as a PDF")
    colours = [GREY, *(x.node.fill for x in layout.nodes), *(x.arrow.colour for x in layout.arrows)]
    font = f"\\fontsize{{{FONT_SIZE}}}{{{LINE_HEIGHT}}}\\selectfont"
    lines = [
        *(f"\\definecolor{{{_name(colour)}}}{{HTML}}{{{colour[1:]}}}" for colour in dict.fromkeys(colours)),
        *map(_arrow, layout.arrows),
        *(line for node in layout.nodes for line in _node(node)),
        *(_text(x.arrow.lines, x.label_centre) for x in layout.arrows if x.label_centre),
        _text(layout.caption, (layout.size[0] / 2, -6), f"[below, {_name(GREY)}]"),
    ]
    options = f"x=1bp, y=1bp, >=latex, every node/.style={{align=center, inner sep=0pt, font={font}}}"
    body = "".join(f"  {line}\n" for line in lines if line)
    return f"\\begin{{tikzpicture}}[{options}]\n{body}\\end{{tikzpicture}}\n"


def _node(placed: PlacedNode) -> Iterator[str]:
    node, (x, y) = placed.node, placed.centre
    for inset in (0, RING_GAP)[: 1 + node.ringed]:
        across, up = (length / 2 - inset for length in placed.size)
        outline = f"{_at((x, y))} ellipse ({across:.1f} and {up:.1f})"
        if node.shape == "box":
            outline = f"[rounded corners] {_at((x - across, y - up))} rectangle {_at((x + across, y + up))}"
        if node.shape != "bare":
            yield f"\\draw[fill={_name(node.fill)}] {outline};"
    yield _text(node.lines, placed.centre)


def _arrow(placed: PlacedArrow) -> str:
    start, *rest = map(_at, placed.curve)
    pieces = "".join(f" .. controls {a} and {b} .. {c}" for a, b, c in zip(rest[::3], rest[1::3], rest[2::3]))
    style = f"->, {_name(placed.arrow.colour)}" + ", dashed" * placed.arrow.dashed
    return f"\\draw[{style}] {start}{pieces} -- {_at(placed.tip)};"


def _text(lines: Sequence[Cell], centre: Point, options: str = "") -> str:
    text = r" \\ ".join(map(inline, lines))
    return f"\\node{options} at {_at(centre)} {{{text}}};" if lines else ""


def _at(point: Point) -> str:
    return "({:.1f}, {:.1f})".format(*point)


def _name(colour: str) -> str:
    return f"c{colour[1:]}"
