"""A directed graph, and its layout by Graphviz. Lengths are in points, with y upward.

Graphviz is given only numbers: the size of each label is measured here, and its text is set later.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pygraphviz
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from greedify.plots.style import label, shown
from greedify.report.blocks import Cell

FONT_SIZE, LINE_HEIGHT, RING_GAP = 9, 12, 2.5
_POINTS_PER_INCH = 72
_GAP_IN_ROWS = 32
_MOST_SPACE = 7
_MOST_CURVED = 250
"""Routing more arrows than this around the nodes takes minutes."""
_SMALLEST_NODE = {"round": 26, "box": 20, "dot": 4, "bare": 4}

Point: TypeAlias = tuple[float, float]
Engine: TypeAlias = Literal["across", "down", "springs", "rows"]
"""`rows` keeps the nodes in order, in rows that run to and fro."""


@dataclass(frozen=True)
class Node:
    lines: Sequence[Cell] = ()
    shape: Literal["round", "box", "dot", "bare"] = "round"
    fill: str = "#FFFFFF"
    ringed: bool = False
    """Drawn with a double outline."""


@dataclass(frozen=True)
class Arrow:
    tail: Hashable
    head: Hashable
    lines: Sequence[Cell] = ()
    colour: str = "#000000"
    dashed: bool = False


@dataclass(frozen=True)
class PlacedNode:
    node: Node
    centre: Point
    size: Point


@dataclass(frozen=True)
class PlacedArrow:
    arrow: Arrow
    curve: Sequence[Point]
    """A start, then three points for each cubic Bézier piece."""
    tip: Point
    label_centre: Point | None


@dataclass(frozen=True)
class Layout:
    nodes: Sequence[PlacedNode]
    arrows: Sequence[PlacedArrow]
    size: Point
    title: str
    caption: Sequence[str]


def text_size(lines: Sequence[Cell], font_size: float = FONT_SIZE) -> Point:
    font = FontProperties(size=font_size)
    widths = (text_to_path.get_text_width_height_descent(label(shown(x)), font, False)[0] for x in lines)
    # Hinting widens text a little at a screen's resolution.
    return 1.06 * max(widths, default=0), LINE_HEIGHT * len(lines)


def laid_out(
    nodes: Mapping[Hashable, Node],
    arrows: Sequence[Arrow],
    engine: Engine,
    title: str,
    caption: Sequence[str],
) -> Layout:
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.25, ranksep=0.35, splines=True)
    graph.graph_attr.update(rankdir="TB" if engine == "down" else "LR", nslimit=20, mclimit=2)
    graph.node_attr.update(label="", fixedsize=True)
    graph.edge_attr.update(arrowsize=0.6)
    is_ranked = engine in ("across", "down")
    if not is_ranked:
        graph.graph_attr.update(
            overlap="vpsc", sep="+13", esep="+3", pack=12, splines=len(arrows) <= _MOST_CURVED
        )
        graph.edge_attr.update(len=1.0)
    index = {key: position for position, key in enumerate(nodes)}
    sizes = [*map(_node_size, nodes.values())]
    columns = math.ceil(1.3 * len(nodes) ** 0.5)
    pitch = [(max(lengths) + _GAP_IN_ROWS) / _POINTS_PER_INCH for lengths in zip(*sizes)]
    for position, (node, size) in enumerate(zip(nodes.values(), sizes)):
        width, height = (length / _POINTS_PER_INCH for length in size)
        shape = "ellipse" if node.shape in ("round", "dot") else "box"
        graph.add_node(position, width=width, height=height, shape=shape)
        if engine == "rows":
            row, column = divmod(position, columns)
            x = columns - 1 - column if row % 2 else column
            graph.get_node(position).attr["pos"] = f"{x * pitch[0]},{-row * pitch[1]}!"
    ends = [(index[arrow.tail], index[arrow.head], str(key)) for key, arrow in enumerate(arrows)]
    for (tail, head, key), arrow in zip(ends, arrows):
        graph.add_edge(tail, head, key, **({"label": _blank(arrow.lines)} if arrow.lines else {}))
    graph.layout("dot" if is_ranked else "neato")
    centres = (_point(graph.get_node(position).attr["pos"]) for position in index.values())
    return Layout(
        [*map(PlacedNode, nodes.values(), centres, sizes)],
        [_placed(arrow, graph.get_edge(*end).attr) for arrow, end in zip(arrows, ends)],
        _point(graph.graph_attr["bb"].split(",", 2)[2]),
        title,
        caption,
    )


def loosely_laid_out(
    nodes: Mapping[Hashable, Node], arrows: Sequence[Arrow], title: str, caption: Sequence[str]
) -> Layout:
    """By springs, unless they pull the graph into a line across a mostly empty page."""
    layout = laid_out(nodes, arrows, "springs", title, caption)
    filled = sum((x.size[0] + _GAP_IN_ROWS) * (x.size[1] + _GAP_IN_ROWS) for x in layout.nodes)
    is_sparse = max(layout.size) ** 2 > _MOST_SPACE * filled
    return laid_out(nodes, arrows, "rows", title, caption) if is_sparse else layout


def _node_size(node: Node) -> Point:
    width, height = text_size(node.lines)
    if node.shape == "round":
        # The ellipse through the corners of the text.
        width, height = 2**0.5 * max(width, height), 2**0.5 * height
    elif node.lines:
        width, height = width + 10, height + 6
    least, ring = _SMALLEST_NODE[node.shape], 2 * RING_GAP * node.ringed
    return max(width, least) + ring, max(height, least) + ring


def _blank(lines: Sequence[Cell]) -> str:
    """An empty label that takes the room of the text."""
    width, height = text_size(lines)
    size = f'WIDTH="{width + 8:.0f}" HEIGHT="{height + 4:.0f}"'
    return f'<<TABLE BORDER="0" FIXEDSIZE="TRUE" {size}><TR><TD></TD></TR></TABLE>>'


def _placed(arrow: Arrow, attributes: Any) -> PlacedArrow:
    tip, *curve = map(_point, attributes["pos"].removeprefix("e,").split())
    return PlacedArrow(arrow, curve, tip, _point(attributes["lp"]) if arrow.lines else None)


def _point(text: str) -> Point:
    x, y = map(float, text.split(","))
    return x, y
