"""The branches of Gibbs fixed points against τ, and the map of what iteration does at each κ and τ."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from greedify.plots.style import COLOURS, GREY, TINTS, Picture, PictureFile, clipped, label, picture, title
from greedify.report.gibbs import watched

if TYPE_CHECKING:
    from greedify.analyses.gibbs import Gibbs
    from greedify.analyses.gibbs_branches import Branches, RegimeGrid
    from greedify.analyses.gibbs_points import Point

_LINES: dict[str, Any] = {"stable for every κ": "-", "stable for κ < κ*": "--", "unstable": ":"}
_REGIMES = {
    "convergent": TINTS[2],
    "oscillating": TINTS[1],
    "chattering": TINTS[3],
    "divergent": TINTS[4],
    "no-fit": TINTS[6],
    "undecided": "white",
}


def draw(result: Gibbs, sweep: Branches, grid: RegimeGrid, file: PictureFile) -> Picture:
    with picture(file, 12, 4.6) as figure:
        chances, returns, regimes = figure.subplots(1, 3, sharex=True)
        doubt = "" if sweep.seeds_complete else "(branches may be missing)"
        figure.suptitle(
            title(result.problem.name, f"Gibbs fixed points, {result.method.critic} critic", doubt)
        )
        _legend(chances, _draw_chances(chances, result, sweep))
        _legend(returns, _draw_returns(returns, result, sweep))
        _legend(regimes, _draw_regimes(regimes, sweep, grid))
        for axes in figure.axes:
            axes.set(xscale="log", xlim=(sweep.lo, sweep.hi), xlabel="temperature τ")
        if sweep.hi < 200 * sweep.lo:
            is_narrow = sweep.hi < 5 * sweep.lo
            regimes.xaxis.set_major_locator(MaxNLocator(4) if is_narrow else LogLocator(subs=(1, 2, 5)))
            regimes.xaxis.set_major_formatter("{x:g}")
            regimes.xaxis.set_minor_locator(NullLocator())
    return figure


def chance_label(state: str, action: str) -> str:
    return label(f"π({clipped(action, 18)} | {clipped(state, 18)})")


def _legend(axes: Axes, handles: Sequence[Artist]) -> None:
    if handles:
        columns = 1 if max(len(str(own.get_label())) for own in handles) > 24 else 2
        axes.legend(
            handles=handles, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=columns, fontsize=9
        )


def _stability(points: tuple[Point, Point]) -> str:
    """Of the stretch between two points. It changes only at a point, which then has κ* = 0 or 1."""
    kappa = sum(math.inf if point.kappa_max is None else point.kappa_max for point in points) / 2
    return [*_LINES][0 if kappa > 1 else 1 if kappa > 0 else 2]


def _bifurcations(sweep: Branches) -> list[Point]:
    return [*sweep.folds, *sweep.branchings, *sweep.onsets]


def _draw_branches(
    axes: Axes, result: Gibbs, sweep: Branches, value: Callable[[Point], float | None], colour: str
) -> set[str]:
    """The kinds of stability that occur."""
    kinds = set()
    for branch in sweep.branches:
        for kind, stretches in groupby(pairwise(branch.points), _stability):
            starts, ends = zip(*stretches)
            points = [starts[0], *ends]
            axes.plot(
                [p.tau for p in points], np.array([*map(value, points)], float), _LINES[kind], color=colour
            )
            kinds.add(kind)
    for points, face in (
        (_bifurcations(sweep), "white"),
        ([*(result.fixed_points or ())], colour),
    ):
        axes.plot(
            [p.tau for p in points],
            np.array([*map(value, points)], float),
            "o",
            color=colour,
            markerfacecolor=face,
        )
    return kinds


def _draw_chances(axes: Axes, result: Gibbs, sweep: Branches) -> list[Artist]:
    handles: list[Artist] = []
    for (state, action), colour in zip(watched(result), COLOURS):
        _draw_branches(axes, result, sweep, lambda point, s=state, a=action: point.policy[s][a], colour)  # type: ignore[misc]
        if sweep.optimum:
            axes.axhline(sweep.optimum.policy[state][action], color=colour, linewidth=4, alpha=0.2)
        handles.append(Line2D([], [], color=colour, label=chance_label(state, action)))
    axes.set(ylim=(-0.03, 1.03), ylabel="probability")
    return handles


def _draw_returns(axes: Axes, result: Gibbs, sweep: Branches) -> list[Artist]:
    kinds = _draw_branches(axes, result, sweep, lambda point: point.expected_return, "black")
    handles: list[Artist] = [
        Line2D([], [], color="black", linestyle=style, label=kind)
        for kind, style in _LINES.items()
        if kind in kinds
    ]
    if sweep.optimum:
        best = sweep.optimum.expected_return
        handles.append(axes.axhline(best, color=GREY, linewidth=4, alpha=0.3, label="best policy"))
    marks = [
        (_bifurcations(sweep), "white", "bifurcation"),
        (result.fixed_points, "black", "certified"),
    ]
    for points, face, name in marks:
        if points:
            handles.append(
                Line2D([], [], linestyle="", marker="o", color="black", markerfacecolor=face, label=name)
            )
    axes.set(ylabel="return")
    return handles


def _draw_regimes(axes: Axes, sweep: Branches, grid: RegimeGrid) -> list[Artist]:
    numbers = np.vectorize([*_REGIMES].index)(grid.regimes)
    colours = ListedColormap([*_REGIMES.values()])
    axes.pcolormesh(
        grid.taus, grid.kappas, numbers, cmap=colours, vmin=-0.5, vmax=len(_REGIMES) - 0.5, rasterized=True
    )
    handles: list[Artist] = [
        Patch(facecolor=colour, edgecolor=GREY, linewidth=0.4, label=name)
        for name, colour in _REGIMES.items()
        if name in grid.regimes
    ]
    curves = [
        np.array([(point.tau, point.kappa_max or np.nan) for point in branch.points])
        for branch in sweep.branches
    ]
    lines = [
        axes.plot(*curve.T, color="black", label="κ*(τ)")[0] for curve in curves if (curve[:, 1] < 1).any()
    ]
    axes.set(yscale="log", ylim=(grid.kappas[0], 1), ylabel="step κ")
    axes.set_yticks([0.02, 0.05, 0.1, 0.2, 0.5, 1], ["0.02", "0.05", "0.1", "0.2", "0.5", "1"])
    return [*handles, *lines[:1]]
