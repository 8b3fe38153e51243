"""Where API ends up, as one or two parameters of the model vary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from greedify.analyses.attractors import Region
from greedify.analyses.check import Check
from greedify.analyses.slices import slices
from greedify.plots import diagram, divergence
from greedify.plots.axis import (
    Window,
    boundaries,
    curve,
    draw_strips,
    drawable,
    frame_the_bulk,
    mark_boundaries,
    require_two_at_most,
)
from greedify.plots.legend import fills, legend_beside, swatches
from greedify.plots.policies import policy_layout
from greedify.plots.style import COLOURS, GREY, TINTS, Picture, PictureFile, picture, title
from greedify_core.claim import PATHOLOGIES
from greedify_core.errors import LimitError
from greedify_symbolic.printing import Exact
from greedify_symbolic.spaces.line import Interval, merged

_RETURNS: dict[str, dict[str, Any]] = {
    "best and worst\nrepresentable": {"color": "#CCCCCC", "linestyle": "-", "linewidth": 5, "zorder": 1},
    "API fixed point": {"color": COLOURS[0], "linestyle": "-", "linewidth": 1.8, "zorder": 2},
    "in an API cycle": {"color": COLOURS[5], "linestyle": "--", "linewidth": 1.8, "zorder": 3},
}
_SAMPLES = 400


def draw(check: Check, file: PictureFile, timeout: float | None) -> Picture:
    names = check.problem.model_parameters
    require_two_at_most(names)
    if names and check.divergence and not any(actions[1:] for actions in check.problem.actions):
        return divergence.draw(check.problem, check.divergence, file)
    if len(names) == 2:
        return _draw_map(check, file, timeout)
    if check.regions:
        return _draw_regions(check, check.regions, file)
    if not check.survey.steps:
        reason = next(part.reason for part in check.skipped if part.part == "attractors")
        raise LimitError(f"there are no attractors to draw: {reason}")
    return diagram.draw(policy_layout(check), file)


def _draw_regions(check: Check, regions: Sequence[Region], file: PictureFile) -> Picture:
    name, bounds = regions[0].interval.name, regions[0].interval.whole
    window = Window.around(
        name, bounds, boundaries(span.interval for x in regions for span, _ in x.representable)
    )
    stretches = {
        pathology: [
            x.interval for x in merged((r.interval, None) for r in regions if pathology in r.pathologies)
        ]
        for pathology in PATHOLOGIES
    }
    with picture(file, 8, 4.8) as figure:
        above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        figure.suptitle(title(check.problem.name))
        _draw_returns(above, window, regions)
        mark_boundaries(above, window, boundaries(x for row in stretches.values() for x in row))
        style = {"facecolor": TINTS[4]}
        draw_strips(below, window, {key: [(x, style) for x in row] for key, row in stretches.items()})
    return figure


def _draw_returns(axes: Axes, window: Window, regions: Sequence[Region]) -> None:
    extreme, fixed, cycling = _RETURNS
    pieces: list[tuple[str, Interval, Exact | None]] = []
    for region in regions:
        for span, policies in region.representable:
            pieces += [(extreme, span.interval, x) for x in (policies.exact_best, policies.exact_worst)]
        pieces += [(fixed, region.interval, x.exact_return) for x in region.api.fixed_points]
        pieces += [(cycling, region.interval, x.exact_return) for cycle in region.api.cycles for x in cycle]
    curves, drawn = [], set()
    for kind, interval, formula in pieces:
        if formula is None or (interval.is_point and kind == extreme):
            continue
        part = window.within(interval)
        if interval.is_point:
            height = drawable(formula) if formula.is_number else curve(formula, part, 2)[1, 0]
            axes.plot(part.limits[0], height, "o", ms=4, color=_RETURNS[kind]["color"], zorder=4)
        else:
            share = (part.hi - part.lo) / (window.hi - window.lo)
            curves.append(curve(formula, part, 3 + int(_SAMPLES * share)))
            axes.plot(*curves[-1], solid_capstyle="butt", **_RETURNS[kind])
        drawn.add(kind)
    frame_the_bulk(axes, window, curves)
    axes.set_ylabel("return")
    legend_beside(axes, [Line2D([], [], label=x, **_RETURNS[x]) for x in _RETURNS if x in drawn])


def _draw_map(check: Check, file: PictureFile, timeout: float | None) -> Picture:
    problem = check.problem
    across, up = problem.model_parameters
    rising = Window.around(up, problem.ranges[up])
    rows = slices(problem, check.method, rising.lo, rising.hi, timeout)
    # Thresholds may run off to infinity from row to row, so only the middle one sets the width.
    marks = boundaries(region.interval for region in rows[len(rows) // 2])
    window = Window.around(across, problem.ranges[across], marks)
    edges = np.linspace(*rising.limits, len(rows) + 1)
    boxes: dict[str, list[list[tuple[float, float]]]] = {}
    for bottom, top, regions in zip(edges, edges[1:], rows):
        for run in merged((region.interval, _kind(region)) for region in regions):
            lo, hi = window.ends(run.interval)
            if max(lo, window.limits[0]) < min(hi, window.limits[1]):
                boxes.setdefault(run.result, []).append([(lo, bottom), (hi, bottom), (hi, top), (lo, top)])
    styles = fills(sorted(boxes, key=lambda kind: (kind != "no pathology", kind)))
    with picture(file, 7.6, 4.9) as figure:
        axes = figure.subplots()
        figure.suptitle(title(problem.name))
        for kind, style in styles.items():
            axes.add_collection(PolyCollection(boxes[kind], linewidth=0, antialiased=False, **style))
        axes.set(xlim=window.limits, ylim=rising.limits, xlabel=window.label, ylabel=rising.label)
        axes.set_title(f"exact across, in each of {len(rows)} rows", size=9, color=GREY)
        legend_beside(axes, swatches(styles, longest=80))
    return figure


def _kind(region: Region) -> str:
    return ", ".join(region.pathologies) or "no pathology"
