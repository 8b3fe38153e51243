"""Regions over two parameters, drawn from their exact conditions."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_poly
from matplotlib.axes import Axes
from numpy.typing import NDArray

from greedify.plots.axis import Window
from greedify.plots.legend import Fill, fills, swatches
from greedify.plots.style import GREY, Picture, PictureFile, clipped, label, picture
from greedify_core.problem import Problem
from greedify_symbolic.scalars import parts, terms
from greedify_symbolic.where import Relation, Where

_SIDE = 141
_CEILING = fmpq(10) ** 100
_MOST_COLUMNS = 3

Grid = NDArray[np.float64]
Points = tuple[Sequence[fmpq], Sequence[fmpq]]


@dataclass(frozen=True)
class Plane:
    across: Window
    up: Window

    @staticmethod
    def of(problem: Problem, names: Sequence[str]) -> Plane:
        return Plane(*(Window.around(name, problem.ranges[name]) for name in names))

    @cached_property
    def points(self) -> Points:
        return _off_the_edges(self.across), _off_the_edges(self.up)

    def margins(self, regions: Mapping[str, Where]) -> dict[str, Grid]:
        """Of the regions that have some area."""
        margins = {name: _margin(where, self.points) for name, where in regions.items()}
        return {name: margin for name, margin in margins.items() if (margin > 0).any()}


def draw_panels(
    plane: Plane,
    panels: Mapping[str, Mapping[str, Grid]],
    order: Sequence[str],
    heading: str,
    file: PictureFile,
) -> Picture:
    """Each panel has its regions' margins by name. The names take their colours in `order`."""
    styles = fills(name for name in order if any(name in regions for regions in panels.values()))
    columns = min(len(panels), _MOST_COLUMNS)
    rows, side = math.ceil(len(panels) / columns), (4.2, 3.2, 2.5)[columns - 1]
    with picture(file, side * columns + 2, side * rows + 0.5) as figure:
        grid = figure.subplots(rows, columns, squeeze=False).flatten()
        figure.suptitle(heading)
        for axes, (name, regions) in zip(grid, panels.items()):
            for region, margin in regions.items():
                _fill(axes, plane.points, margin, styles[region])
            axes.set(xlim=plane.across.limits, xlabel=plane.across.label)
            axes.set(ylim=plane.up.limits, ylabel=plane.up.label)
            axes.set_title(label(clipped(name, 28)), size=10)
            axes.locator_params(nbins=4)
        for axes in grid[len(panels) :]:
            axes.remove()
        figure.legend(handles=swatches(styles), loc="outside right center", fontsize=9)
    return figure


def _off_the_edges(window: Window) -> list[fmpq]:
    """Formulas often degenerate on the edge of a range, so the outermost points lie just inside it."""
    first, *middle, last = window.points(_SIDE)
    step = (last - first) / 100_000
    return [first + step, *middle, last - step]


def _margin(where: Where, points: Points) -> Grid:
    """Positive inside the region and negative outside it, so that its edge can be interpolated."""
    everywhere = np.ones((len(points[1]), len(points[0])))
    clauses = (np.min([everywhere, *(_slack(x, points) for x in clause)], axis=0) for clause in where.clauses)
    return np.max([-everywhere, *clauses], axis=0) * (-1 if where.negated else 1)


def _slack(relation: Relation, points: Points) -> Grid:
    """Evaluated exactly, a row at a time, since floats lose every digit of a polynomial of high degree."""
    top, bottom = parts(relation.left.value - relation.right.value)
    found = terms(top * bottom)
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
