"""An orbit of API or AVI: the weights and the policy at each step, and the path of two weights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from greedify.analyses.attractors import Iterate
from greedify.analyses.trace import Trace
from greedify.plots.axis import drawable, require_drawable, use_logarithms
from greedify.plots.legend import (
    MOST_WEIGHTS,
    Fill,
    fills,
    legend_beside,
    swatches,
    weight_name,
    weight_style,
)
from greedify.plots.style import COLOURS, GREY, Picture, PictureFile, clipped, picture, title
from greedify.report.attractors import policy_writer
from greedify_core.errors import InputError

_MOST_DOTS = 40
_LONGEST_NAME = 48
_LARGEST_ON_A_LINEAR_SCALE = 1e4
"""As a multiple of the first weights."""


def draw(trace: Trace, file: PictureFile) -> Picture:
    steps = _with_repeats(trace)
    if not steps:
        raise InputError(f"there are no weights to draw, since the outcome at the start is {trace.outcome}")
    weights = np.array([[*map(drawable, step.exact_theta or ())] for step in steps])
    require_drawable(weights.T, "the rewards or the start")
    width, critic = weights.shape[1], trace.method.critic
    policies = _policy_names(trace, steps)
    # The legend has room for only a few, so those that last longest come first.
    styles = fills(name for name, _ in Counter(policies).most_common())
    legend_rows = (min(len(styles), 9) + 1) // 2
    with picture(
        file, 7 if width == 1 else 10, max(3.6, 0.19 * min(width, MOST_WEIGHTS) + 1.4) + 0.2 * legend_rows
    ) as figure:
        in_time, *plane = figure.subplots(1, min(width, 2), squeeze=False, width_ratios=[3, 2][:width])[0]
        period = f", period {trace.period}" * ((trace.period or 1) > 1)
        period = period and period + " of the policy" * (trace.outcome == "divergent")
        figure.suptitle(title(trace.problem.name, f"{trace.algorithm.upper()}: {trace.outcome}{period}"))
        for index, series in enumerate(weights.T):
            in_time.plot(
                series, marker="." * (len(steps) <= _MOST_DOTS), **weight_style(index, width, critic)
            )
        _shade(in_time, policies, styles)
        in_time.set(xlim=(-0.5, len(steps) - 0.5), xlabel="step", ylabel="weights")
        in_time.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        legend_beside(in_time, in_time.get_legend_handles_labels()[0])
        figure.legend(
            handles=swatches(styles, 64), loc="outside lower center", ncols=min(width, 2), fontsize=9
        )
        sizes = np.nan_to_num(np.abs(weights))
        explodes = sizes.max() > _LARGEST_ON_A_LINEAR_SCALE * max(sizes[:2].max(), 1)
        if explodes:
            use_logarithms(in_time, "y", weights)
        if plane:
            _draw_path(plane[0], trace, weights, explodes)
    return figure


def _shade(axes: Axes, policies: Sequence[str], styles: Mapping[str, Fill]) -> None:
    for name, run in groupby(range(len(policies)), policies.__getitem__):
        first, *rest = run
        axes.axvspan(first - 0.5, first + len(rest) + 0.5, alpha=0.55, linewidth=0, zorder=0, **styles[name])


def _with_repeats(trace: Trace) -> list[Iterate]:
    """A trace lists no step twice. Its picture goes twice more round a cycle that it reached."""
    steps = [step for step in trace.steps if step.exact_theta is not None]
    return steps + 2 * steps[-trace.period :] if trace.ending.reached and trace.period else steps


def _policy_names(trace: Trace, steps: Sequence[Iterate]) -> list[str]:
    """Long names keep only the states whose action changes. Names that then agree are numbered."""
    if not any(actions[1:] for actions in trace.problem.actions):
        return []
    write = policy_writer(trace.problem, steps)
    changing = [state for state in steps[0].policy if len({step.policy[state] for step in steps}) > 1]
    if changing and max(len(write(step)) for step in steps) > _LONGEST_NAME:

        def write(step: Iterate, /) -> str:
            return ", ".join(f"{state}: {step.policy[state]}" for state in changing)

    distinct = {tuple(step.policy.values()): clipped(write(step), _LONGEST_NAME) for step in steps}
    if len({*distinct.values()}) < len(distinct):
        distinct = {key: f"({number}) {name}" for number, (key, name) in enumerate(distinct.items(), 1)}
    return [f"policy {distinct[tuple(step.policy.values())]}" for step in steps]


def _draw_path(axes: Axes, trace: Trace, weights: NDArray[np.float64], explodes: bool) -> None:
    """In the plane of the two weights that move most."""
    pair = sorted(np.argsort(-np.ptp(np.nan_to_num(weights), axis=0), kind="stable")[:2])
    path = weights[:, pair]
    axes.plot(*path.T, color=GREY, linewidth=0.8, marker=".", ms=4)
    axes.plot(*path[0], "s", color=COLOURS[2], label="start")
    if limit := [[drawable(theta[index]) for index in pair] for theta in trace.exact_limit]:
        axes.plot(*np.transpose(limit), "*", color=COLOURS[5], ms=11, label="cycle" if limit[1:] else "limit")
    else:
        axes.plot(*path[np.isfinite(path).all(axis=1)][-1:].T, "X", color=COLOURS[5], label="last")
    axes.set(
        xlabel=weight_name(pair[0], trace.method.critic), ylabel=weight_name(pair[1], trace.method.critic)
    )
    axes.locator_params(nbins=4)
    for side, values in zip("xy", path.T) if explodes else ():
        use_logarithms(axes, side, values)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=9, borderaxespad=0)
