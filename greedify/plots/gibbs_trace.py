"""An orbit of optimistic policy iteration or NAC(κ), step by step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from greedify.plots.gibbs import chance_label
from greedify.plots.style import COLOURS, Picture, PictureFile, picture, title
from greedify.report.gibbs_trace import TITLES, liveliest, settings_text
from greedify_numeric.model import Array

if TYPE_CHECKING:
    from greedify.analyses.gibbs_trace import GibbsTrace

_MOST_CURVES = 6
_MOST_JOINED = 120
"""Past this many steps, the lines of an oscillation would fill the panel, so only its points are drawn."""


def draw(trace: GibbsTrace, file: PictureFile) -> Picture:
    count = len(trace.returns)
    style: dict[str, Any] = {"marker": ".", "linewidth": 0.8}
    if count > _MOST_JOINED:
        style |= {"linestyle": "", "markersize": 2, "rasterized": True}
    with picture(file, 12, 4.2) as figure:
        chances, weights, returns = figure.subplots(1, 3, sharex=True)
        figure.suptitle(
            title(trace.problem.name, f"{TITLES[trace.algorithm]}: {trace.outcome}", settings_text(trace))
        )
        for state, action, index in liveliest(trace, _MOST_CURVES):
            chances.plot(trace.path.policy[:, index], label=chance_label(state, action), **style)
        chances.set(ylim=(-0.03, 1.03), ylabel="probability")
        letter, path = "w" if trace.algorithm == "opi" else "θ", trace.path.weights
        for index in sorted(np.argsort(-np.ptp(path, axis=0), kind="stable")[:_MOST_CURVES]):
            weights.plot(_drawable(weights, path[:, index]), label=f"{letter}[{index}]", **style)
        weights.set(ylabel="weight")
        returns.plot(_drawable(returns, trace.returns), color=COLOURS[-1], **style)
        returns.set(ylabel="return")
        for axes in (chances, weights):
            if axes.lines:
                where = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
                axes.legend(ncols=2 if axes is chances else 3, fontsize=9, markerscale=2, **where)
        for axes in figure.axes:
            axes.set(xlabel="step")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return figure


def _drawable(axes: Axes, values: Array) -> Array:
    """Values that run away get a logarithmic axis, which cannot reach the largest floats."""
    shown = np.where(abs(values) < 1e100, values, np.nan)
    largest = np.nanmax(abs(shown), initial=0)
    if largest > 1e6 * (1 + np.nanmax(abs(shown[:2]), initial=0)):
        axes.set_yscale("symlog", linscale=np.log10(largest) / 6)
    return shown
