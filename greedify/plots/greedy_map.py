"""The greedy regions over two parameters, one panel for each state."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from flint import fmpq, fmpq_poly
from matplotlib.axes import Axes
from numpy.typing import NDArray

from greedify.analyses.derive import Derivation
from greedify.analyses.greedy import GreedyCondition
from greedify.plots.axis import Window
from greedify.plots.legend import Fill, fills, swatches
from greedify.plots.style import GREY, Picture, PictureFile, clipped, label, picture, title
from greedify_core import progress
from greedify_core.errors import InputError, LimitError
from greedify_symbolic.printing import Relation, Where
from greedify_symbolic.scalars import terms

_SIDE = 141
_CEILING = fmpq(10) ** 100
_MOST_PANELS, _MOST_COLUMNS = 9, 3

Grid = NDArray[np.float64]
Points = tuple[Sequence[fmpq], Sequence[fmpq]]


def draw_greedy_map(derivation: Derivation, states: Sequence[str], file: PictureFile) -> Picture:
    problem, greedy = derivation.problem, cast(Mapping[str, Sequence[GreedyCondition]], derivation.greedy)
    if not states:
        raise InputError(
            "no state has a choice of action, so there are no regions; fix a parameter with --at"
        )
    if greedy is None:
        raise LimitError(f"the greedy regions were skipped: {derivation.skipped[0].reason}")
    across, up = (Window.around(name, problem.ranges[name]) for name in derivation.names)
    points = _off_the_edges(across), _off_the_edges(up)
    margins = _telling(greedy, states, points)
    styles = fills(x for x in problem.action_names if any(x in regions for regions in margins.values()))
    columns = min(len(margins), _MOST_COLUMNS)
    rows, side = math.ceil(len(margins) / columns), 4.2 if len(margins) == 1 else 2.5
    with picture(file, side * columns + 2, side * rows + 0.5) as figure:
        panels = figure.subplots(rows, columns, squeeze=False).flatten()
        rest = f"{len(margins)} of the {len(states)} states with a choice" * (len(margins) < len(states))
        figure.suptitle(title(problem.name, rest))
        for axes, (state, regions) in zip(panels, margins.items()):
            for action, margin in regions.items():
                _fill(axes, points, margin, styles[action])
            axes.set(xlim=across.limits, ylim=up.limits, xlabel=across.label, ylabel=up.label)
            axes.set_title(label(f"greedy at {clipped(state, 18)}"), size=10)
            axes.locator_params(nbins=4)
        for axes in panels[len(margins) :]:
            axes.remove()
        figure.legend(handles=swatches(styles), loc="outside right center", fontsize=9)
    return figure


def _off_the_edges(window: Window) -> list[fmpq]:
    """Formulas often degenerate on the edge of a range, so the outermost points lie just inside it."""
    first, *middle, last = window.points(_SIDE)
    step = (last - first) / 100_000
    return [first + step, *middle, last - step]


def _telling(
    greedy: Mapping[str, Sequence[GreedyCondition]], states: Sequence[str], points: Points
) -> dict[str, dict[str, Grid]]:
    """The margin of each action that is taken somewhere. If any state's choice changes, only those."""
    changing: dict[str, dict[str, Grid]] = {}
    constant: dict[str, dict[str, Grid]] = {}
    for done, state in enumerate(states):
        progress.report("greedy regions drawn, by state", done, len(states))
        margins = {x.action: _margin(x.where, points) for x in greedy[state]}
        taken = {action: margin for action, margin in margins.items() if (margin > 0).any()}
        if len(taken) > 1 or len(constant) < _MOST_PANELS:
            (changing if len(taken) > 1 else constant)[state] = taken
        if len(changing) == _MOST_PANELS:
            break
    return changing or constant


def _margin(where: Where, points: Points) -> Grid:
    """Positive inside the region and negative outside it, so that its edge can be interpolated."""
    everywhere = np.ones((len(points[1]), len(points[0])))
    clauses = (np.min([everywhere, *(_slack(x, points) for x in clause)], axis=0) for clause in where.clauses)
    return np.max([-everywhere, *clauses], axis=0)


def _slack(relation: Relation, points: Points) -> Grid:
    """Evaluated exactly, a row at a time, since floats lose every digit of a polynomial of high degree."""
    found = terms(relation.left.value - relation.right.value)
    scale = max(abs(value) for _, value in found)
    table = np.full([1 + max(int(powers[axis]) for powers, _ in found) for axis in (0, 1)], fmpq(0))
    for (first, second), value in found:
        table[int(first), int(second)] = value / scale
    coefficients = [fmpq_poly([*row]) for row in table]
    rows = (fmpq_poly([coefficient(y) for coefficient in coefficients]) for y in points[1])
    values = np.array([[float(max(-_CEILING, min(row(x), _CEILING))) for x in points[0]] for row in rows])
    values /= np.abs(values).max() or 1
    return {"<": -values, ">": values, "=": -np.abs(values), "!": np.abs(values)}[relation.relation[0]]


def _fill(axes: Axes, points: Points, margin: Grid, style: Fill) -> None:
    xs, ys = ([*map(float, side)] for side in points)
    axes.contourf(xs, ys, margin, levels=[0, 2], colors=[style["facecolor"]], hatches=[style["hatch"]])
    if (margin < 0).any():
        axes.contour(xs, ys, margin, levels=[0], colors=[GREY], linewidths=0.7)
