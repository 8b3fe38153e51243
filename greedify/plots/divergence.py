"""Where expected TD and fitted value iteration diverge, over one or two parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from greedify.analyses.divergence import FATES, Stability
from greedify.plots.axis import Window, boundaries, draw_strips, mark_boundaries
from greedify.plots.legend import fills, legend_beside, swatches
from greedify.plots.region_map import Plane, draw_panels
from greedify.plots.style import Picture, PictureFile, picture, title
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_symbolic.scalars import rational_ends
from greedify_symbolic.spaces.line import Interval
from greedify_symbolic.where import Relation

_ORDER = ("converges", *FATES)


def draw(problem: Problem, divergence: Mapping[str, Stability], file: PictureFile) -> Picture:
    names = problem.used_parameters
    if len(names) == 2:
        plane = Plane.of(problem, names)
        panels = {algorithm: plane.margins(fates.where) for algorithm, fates in divergence.items()}
        return draw_panels(plane, panels, _ORDER, title(problem.name), file)
    name, bounds = names[0], problem.ranges[names[0]]
    rows = {
        algorithm: [
            (_interval(name, bounds, x), fate) for fate, where in fates.where.items() for x in where.clauses
        ]
        for algorithm, fates in divergence.items()
    }
    marks = boundaries(interval for row in rows.values() for interval, _ in row)
    window = Window.around(name, bounds, marks)
    met = {fate for row in rows.values() for _, fate in row}
    styles = fills(fate for fate in _ORDER if fate in met)
    with picture(file, 8, 2.2) as figure:
        axes = figure.subplots()
        figure.suptitle(title(problem.name))
        draw_strips(axes, window, {key: [(x, styles[fate]) for x, fate in row] for key, row in rows.items()})
        mark_boundaries(axes, window, marks)
        legend_beside(axes, swatches(styles))
    return figure


def _interval(name: str, bounds: Range, clause: Sequence[Relation]) -> Interval:
    """The inverse of `Interval.where`."""
    lo, hi = rational_ends(bounds)
    lo_closed, hi_closed = bounds.lo_closed, bounds.hi_closed
    for relation in clause:
        if relation.relation[0] in ">=":
            lo, lo_closed = relation.right.value, "=" in relation.relation
        if relation.relation[0] in "<=":
            hi, hi_closed = relation.right.value, "=" in relation.relation
    return Interval(name, bounds, lo, hi, lo_closed, hi_closed)
