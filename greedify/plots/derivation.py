"""The fitted weights: as bars, or against one parameter with the greedy regions shaded."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

import numpy as np
from flint import fmpq
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from greedify.analyses.derive import Derivation
from greedify.analyses.greedy import GreedyCondition, GreedyRegion
from greedify.plots.axis import (
    Window,
    boundaries,
    brief,
    curve,
    draw_strips,
    drawable,
    frame_the_bulk,
    mark_boundaries,
    require_drawable,
    require_two_at_most,
    value_at,
)
from greedify.plots.legend import (
    MOST_WEIGHTS,
    NOTHING,
    Fill,
    fills,
    legend_beside,
    swatches,
    weight_name,
    weight_style,
)
from greedify.plots.region_map import Grid, Plane, draw_panels
from greedify.plots.style import GREY, Picture, PictureFile, clipped, label, picture, title
from greedify.report.derivation import NO_FIT
from greedify_core import progress
from greedify_core.errors import InputError, LimitError, quoted, suggestion
from greedify_core.problem import Problem
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import rational

_MOST_STRIPS, _MOST_PANELS = 30, 9
_MOST_BARS_WITH_VALUES = 8

Regions = Mapping[str, Sequence[GreedyRegion]]


def draw(derivation: Derivation, file: PictureFile, state: object = None) -> Picture:
    names, theta = derivation.names, derivation.exact_theta
    states = _deciding(derivation.problem, state)
    if theta is None:
        raise InputError(f"there is no θ* to draw, since the outcome is {NO_FIT[derivation.outcome]}")
    require_two_at_most(names)
    if len(names) == 2:
        return _draw_map(derivation, states, file)
    return _draw_curves(derivation, theta, states, file) if names else _draw_bars(derivation, theta, file)


def _deciding(problem: Problem, state: object) -> list[str]:
    if state is None:
        return [name for name, actions in zip(problem.states, problem.actions) if actions[1:]]
    if str(state) not in problem.state_index:
        raise InputError(f"unknown state {quoted(state)}; {suggestion(str(state), problem.states)}")
    return [str(state)]


def _draw_map(derivation: Derivation, states: Sequence[str], file: PictureFile) -> Picture:
    """One panel for each state. If any state's choice changes, only for those."""
    problem, greedy = derivation.problem, cast(Mapping[str, Sequence[GreedyCondition]], derivation.greedy)
    if not states:
        raise InputError(
            "no state has a choice of action, so there are no regions; fix a parameter with --at"
        )
    if greedy is None:
        raise LimitError(f"the greedy regions were skipped: {derivation.skipped[0].reason}")
    plane = Plane.of(problem, derivation.names)
    changing: dict[str, dict[str, Grid]] = {}
    constant: dict[str, dict[str, Grid]] = {}
    for done, state in enumerate(states):
        progress.report("greedy regions drawn, by state", done, len(states))
        margins = plane.margins({x.action: x.where for x in greedy[state]})
        if len(margins) > 1 or len(constant) < _MOST_PANELS:
            (changing if len(margins) > 1 else constant)[f"greedy at {state}"] = margins
        if len(changing) == _MOST_PANELS:
            break
    panels = changing or constant
    rest = f"{len(panels)} of the {len(states)} states with a choice" * (len(panels) < len(states))
    return draw_panels(plane, panels, problem.action_names, title(problem.name, rest), file)


def _draw_bars(derivation: Derivation, theta: Sequence[Exact], file: PictureFile) -> Picture:
    require_drawable(([drawable(entry)] for entry in theta), "the rewards")
    with picture(file, 6.4, 3.6) as figure:
        axes = figure.subplots()
        figure.suptitle(title(derivation.problem.name))
        bars = axes.bar(range(len(theta)), [*map(drawable, theta)], width=0.6)
        if len(theta) <= _MOST_BARS_WITH_VALUES:
            axes.bar_label(bars, [*map(brief, theta)], padding=2, size=9)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.use_sticky_edges = False
        axes.margins(y=0.12)
        axes.set(xlim=(-0.6, len(theta) - 0.4), ylabel=_weights_label(derivation))
        axes.xaxis.set_major_locator(MaxNLocator(MOST_WEIGHTS, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda x, _: weight_name(int(x), derivation.method.critic))
        )
    return figure


def _weights_label(derivation: Derivation) -> str:
    return "fitted weights" + " of least norm" * (not derivation.unique)


def _draw_curves(
    derivation: Derivation, theta: Sequence[Exact], states: Sequence[str], file: PictureFile
) -> Picture:
    """One state's greedy regions lie behind the curves. Those of several are strips below them."""
    (name,), problem = derivation.names, derivation.problem
    regions = _telling(cast(Regions, derivation.greedy or {}), states)
    marks = boundaries(region.interval for row in regions.values() for region in row)
    special = _special_points(derivation)
    window = Window.around(name, problem.ranges[name], [*marks, *(x for x, _ in special)])
    taken = {_taken(region) for row in regions.values() for region in row}
    styles = fills(action for action in problem.action_names if action in taken)
    styles |= {outcome: NOTHING for outcome in map(_without_action, NO_FIT) if outcome in taken}
    strips = max(0.19 * len(regions), 0.2 * min(len(styles), 9) + 0.3) if len(regions) > 1 else 0
    entries = min(len(theta), MOST_WEIGHTS + 1) + (0 if strips else min(len(styles), 9)) + 2
    upper = max(3.0, 0.19 * entries)
    # Long names beside the axes widen the picture, so that the axes keep their width.
    beside = sum(max((len(clipped(x)) for x in names), default=0) for names in (regions, styles))
    with picture(file, 6.8 + 0.075 * beside, upper + strips + 1) as figure:
        heights = [upper, strips][: 1 + bool(strips)]
        axes, *below = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        figure.suptitle(title(problem.name))
        _draw_weights(axes, derivation, theta, window, special)
        handles = axes.get_legend_handles_labels()[0]
        if below:
            pieces = {s: [(x.interval, styles[_taken(x)]) for x in row] for s, row in regions.items()}
            draw_strips(below[0], window, pieces)
            below[0].set_ylabel(f"{len(regions)} of {len(states)} states" * (len(regions) < len(states)))
            legend_beside(below[0], swatches(styles), "greedy action")
        else:
            axes.set_xlabel(window.label)
            for state, row in regions.items():
                _shade(axes, window, row, styles)
                heading = Line2D([], [], linestyle="", label=label(f"greedy at {clipped(state)}:"))
                handles += [heading, *swatches(styles)]
        mark_boundaries(axes, window, marks)
        legend_beside(axes, handles)
    return figure


def _telling(greedy: Regions, states: Sequence[str]) -> Regions:
    """Where there are too many states, those whose choice changes come first."""
    kept = {*sorted(states, key=lambda state: len(greedy.get(state, ())) < 2)[:_MOST_STRIPS]}
    return {state: greedy[state] for state in states if state in kept and state in greedy}


def _taken(region: GreedyRegion) -> str:
    return region.actions[0] if region.actions else _without_action(region.outcome)


def _without_action(outcome: str) -> str:
    return f"none ({outcome})"


def _special_points(derivation: Derivation) -> list[tuple[Exact, Sequence[Exact]]]:
    """The values of the parameter at which θ* is not its formula, with what it is there."""
    return [
        (relation.right, case.exact_theta or ())
        for case in derivation.exceptional or ()
        if "theta" in case.differing
        for clause in case.where.clauses
        for relation in clause
        if relation.relation == "=="
    ]


def _draw_weights(
    axes: Axes,
    derivation: Derivation,
    theta: Sequence[Exact],
    window: Window,
    special: Sequence[tuple[Exact, Sequence[Exact]]],
) -> None:
    curves = [curve(entry, window) for entry in theta]
    require_drawable((ys for _, ys in curves), "the rewards")
    for index, (xs, ys) in enumerate(curves):
        style = weight_style(index, len(theta), derivation.method.critic)
        axes.plot(xs, ys, **style)
        for point, weights in special:
            place, actual = drawable(point), _height(weights[index], point) if weights else math.nan
            if actual != (formula := _height(theta[index], point)):
                dot = {"marker": "o", "ms": 5, "color": style["color"], "zorder": 3}
                axes.plot(place, formula, mfc="white", **dot)
                axes.plot(place, actual, **dot)
    axes.set(xlim=window.limits, ylabel=_weights_label(derivation))
    frame_the_bulk(axes, window, curves)
    lo, hi = axes.get_ylim()
    for line in axes.lines:
        # A dot at an end of the range is shown whole.
        line.set_clip_on(line.get_marker() != "o" or not lo <= np.asarray(line.get_ydata())[0] <= hi)
        line.set_in_layout(False)


def _height(entry: Exact, point: Exact) -> float:
    if entry.is_number:
        return drawable(entry)
    return value_at(
        entry.value, point.form if isinstance(point.form, fmpq) else rational(Fraction(float(point)))
    )


def _shade(axes: Axes, window: Window, row: Sequence[GreedyRegion], styles: Mapping[str, Fill]) -> None:
    for region in row:
        lo, hi = window.ends(region.interval)
        if region.interval.is_point:
            axes.axvline(lo, color=GREY, linewidth=0.8, zorder=1)
            place: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False, "zorder": 4}
            axes.plot(
                lo, 0, "D", mfc=styles[_taken(region)]["facecolor"], mec="black", ms=5, mew=0.6, **place
            )
        else:
            axes.axvspan(lo, hi, alpha=0.55, linewidth=0, edgecolor=GREY, zorder=0, **styles[_taken(region)])
