"""How weights and categories are told apart, by more than colour, and the legend that names them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import cycle, product
from typing import Any, TypeAlias

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from greedify.plots.style import COLOURS, GREY, TINTS, clipped, label
from greedify.report.letters import subscript

Fill: TypeAlias = dict[str, Any]
"""How an area is filled, as Matplotlib's keywords."""

MOST_WEIGHTS = 12
_MOST_FILLS = 8
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))

NOTHING = {"facecolor": "white", "hatch": "xxx"}
"""The fill of a region in which there is no answer."""


def weight_name(index: int, critic: str) -> str:
    return ("θ" if critic == "v" else "w") + subscript(index)


def weight_style(index: int, count: int, critic: str) -> dict[str, Any]:
    """Past the first dozen, weights are grey and share one entry in the legend."""
    if index >= MOST_WEIGHTS:
        name = f"{count - MOST_WEIGHTS:,} more" if index == MOST_WEIGHTS else None
        return {"color": GREY, "linewidth": 0.5, "zorder": 1.5, "label": name}
    dashes = _DASHES[index % len(_DASHES)]
    return {"color": COLOURS[index % 6], "linestyle": dashes, "label": weight_name(index, critic)}


def fills(names: Iterable[str]) -> dict[str, Fill]:
    styles = ({"facecolor": tint, "hatch": hatch} for hatch, tint in product(("", "//", "\\\\", "++"), TINTS))
    return dict(zip(dict.fromkeys(names), cycle(styles)))


def swatches(styles: dict[str, Fill], longest: int = 24) -> list[Artist]:
    entries = [
        Patch(label=label(clipped(name, longest)), edgecolor=GREY, linewidth=0.4, **style)
        for name, style in [*styles.items()][:_MOST_FILLS]
    ]
    rest = len(styles) - len(entries)
    return [*entries, *[Patch(label=f"and {rest:,} more", visible=False)] * (rest > 0)]


def legend_beside(axes: Axes, handles: Sequence[Artist], heading: str | None = None) -> None:
    """To the right of the axes, where it covers nothing."""
    if handles:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
        axes.legend(handles=handles, title=heading, alignment="left", fontsize=9, labelspacing=0.3, **place)
