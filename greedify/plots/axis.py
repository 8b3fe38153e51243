"""A quantity along an axis: the part of its range to show, its ticks, curves and labelled strips."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_poly
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator
from numpy.typing import NDArray

from greedify.plots.legend import Fill
from greedify.plots.style import GREY, clipped, label
from greedify.report.letters import lettered
from greedify_core.errors import InputError, LimitError, at_options
from greedify_core.ranges import Range
from greedify_symbolic.algebraic import real_roots
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Scalar, evaluated, parts, rational
from greedify_symbolic.spaces.line import Interval

_SAMPLES = 400
_UNBOUNDED_WIDTH = 10
_CHARACTERS_ACROSS = 62
_LONGEST_TICK = 9
_NEAR_A_POLE = 0.025
_LARGEST = 1e150
"""Matplotlib overflows on the squares of larger numbers."""


def drawable(number: object) -> float:
    """NaN, which is not drawn, for a number that is too large."""
    try:
        value = float(number)  # type: ignore[arg-type]
    except OverflowError:
        return math.nan
    return value if abs(value) < _LARGEST else math.nan


def require_drawable(series: Iterable[Iterable[float]], what: str) -> None:
    """A picture may leave out the end of a series that runs off, but not a whole one."""
    if any(all(map(math.isnan, values)) for values in series):
        raise LimitError(f"a picture is limited to numbers within ±{_LARGEST:g}; rescale {what}")


def require_two_at_most(names: Sequence[str]) -> None:
    if len(names) > 2:
        options = at_options(names[2:], 3)
        raise InputError(f"a picture shows at most two parameters, and {len(names)} are free; give {options}")


@dataclass(frozen=True)
class Window:
    """The part of a parameter's range that a picture shows."""

    name: str
    lo: Fraction
    hi: Fraction

    @staticmethod
    def around(name: str, bounds: Range, marks: Iterable[Exact] = ()) -> Window:
        """All of a bounded range. Of another, enough to hold every mark with a margin."""
        known = [Fraction(x) for x in map(drawable, marks) if not math.isnan(x)]
        known += [end for end in (bounds.lo, bounds.hi) if end is not None]
        least, most = min(known, default=Fraction(0)), max(known, default=Fraction(0))
        sides = (bounds.lo is None) + (bounds.hi is None)
        margin = (most - least) / 2 or max(abs(most), Fraction(_UNBOUNDED_WIDTH, sides or 1))
        lo, hi = least - margin * (bounds.lo is None), most + margin * (bounds.hi is None)
        require_drawable([[drawable(lo)], [drawable(hi)]], f"the range of {name}")
        if math.isclose(lo, hi, rel_tol=1e-12):
            raise LimitError(f"the range of {name} is too narrow to draw in floating point; widen it")
        return Window(name, lo, hi)

    @property
    def limits(self) -> tuple[float, float]:
        return float(self.lo), float(self.hi)

    @property
    def label(self) -> str:
        return label(clipped(lettered(self.name), 40))

    def points(self, count: int) -> list[fmpq]:
        """Evenly spaced, from end to end."""
        return [rational(self.lo + (self.hi - self.lo) * k / (count - 1)) for k in range(count)]

    def ends(self, interval: Interval) -> tuple[float, float]:
        """Cut to the window."""
        lo, hi = rational(self.lo), rational(self.hi)
        ends = lo if interval.lo is None else interval.lo, hi if interval.hi is None else interval.hi
        return float(min(max(ends[0], lo), hi)), float(min(max(ends[1], lo), hi))

    def within(self, interval: Interval) -> Window:
        return Window(self.name, *map(Fraction, self.ends(interval)))


def boundaries(intervals: Iterable[Interval]) -> list[Exact]:
    """The ends of intervals, other than those of the whole range, in order."""
    ends = (
        Exact(end)
        for interval in intervals
        for end, limit in ((interval.lo, interval.whole.lo), (interval.hi, interval.whole.hi))
        if end is not None and (limit is None or end != rational(limit))
    )
    by_value = {value: end for end in ends if not math.isnan(value := drawable(end))}
    return [by_value[value] for value in sorted(by_value)]


def mark_boundaries(axes: Axes, window: Window, marks: Sequence[Exact]) -> None:
    """Ticks along the top, exact where that is short. One has no label if it would touch the last."""
    lo, hi = window.limits
    texts, free_from = [], -math.inf
    for mark in marks:
        text = brief(mark)
        place = _CHARACTERS_ACROSS * (float(mark) - lo) / (hi - lo)
        fits = place - len(text) / 2 > free_from
        texts.append(text * fits)
        free_from = place + len(text) / 2 + 1 if fits else free_from
    top = axes.secondary_xaxis("top")
    top.set_xticks([*map(float, marks)], texts)
    top.spines["top"].set_visible(False)


def brief(number: Exact) -> str:
    text = lettered(str(number))
    return text if len(text) <= _LONGEST_TICK else lettered(f"≈{drawable(number):.3g}")


def value_at(scalar: Scalar, point: fmpq) -> float:
    """Evaluated exactly, since floats lose every digit of a polynomial of high degree."""
    top, bottom = (evaluated(part, [point]) for part in parts(scalar))
    return drawable(top / bottom) if bottom else math.nan


def curve(formula: Exact, window: Window, count: int = _SAMPLES) -> NDArray[np.float64]:
    """Two rows, x and y, with a gap at each pole."""
    samples = [(float(x), value_at(formula.value, x)) for x in window.points(count)]
    samples += [(pole, math.nan) for pole in poles(formula, window)]
    return np.array(sorted(samples)).T


def poles(formula: Exact, window: Window) -> list[float]:
    bottom = parts(formula.value)[1]
    if not isinstance(bottom, fmpq_poly):
        return []
    ends = rational(window.lo), rational(window.hi)
    return [*map(float, real_roots(bottom, *ends))]


def frame_the_bulk(axes: Axes, window: Window, curves: Sequence[NDArray[np.float64]]) -> None:
    """Near a pole a curve is let run off the picture, so that the rest of it can be seen."""
    xs, ys = np.hstack([np.empty((2, 0)), *curves])
    distance = np.abs(xs[:, None] - np.unique(xs[np.isnan(ys)])).min(axis=1, initial=np.inf)
    far = ys[distance > _NEAR_A_POLE * float(window.hi - window.lo)]
    if far.size and 0 < 2 * np.ptp(far) < np.nanmax(ys) - np.nanmin(ys):
        axes.set_ylim(far.min() - np.ptp(far) / 15, far.max() + np.ptp(far) / 15)


def draw_strips(axes: Axes, window: Window, strips: Mapping[str, Sequence[tuple[Interval, Fill]]]) -> None:
    """One row for each name, its intervals each in a style of fill. A single point is a diamond."""
    for row, pieces in enumerate(strips.values()):
        for interval, style in pieces:
            lo, hi = window.ends(interval)
            if interval.is_point:
                face = style["facecolor"]
                axes.plot(lo, row, "D", mfc=face, mec="black", ms=4, mew=0.6, clip_on=False, zorder=3)
            else:
                axes.broken_barh([(lo, hi - lo)], (row - 0.38, 0.76), edgecolor=GREY, linewidth=0.4, **style)
    axes.set_yticks(range(len(strips)), [label(clipped(name)) for name in strips], size=9)
    axes.set(xlim=window.limits, ylim=(len(strips) - 0.4, -0.6), xlabel=window.label)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def use_logarithms(axes: Axes, side: str, values: NDArray[np.float64]) -> None:
    """Linear up to 1, where the stretch about 0 is as wide as one step between ticks."""
    step = math.ceil(math.log10(np.abs(values[np.isfinite(values)]).max(initial=10)) / 3)
    getattr(axes, f"set_{side}scale")("symlog", linthresh=1, linscale=step / 2)
    axis = getattr(axes, f"{side}axis")
    ticks = [sign * 10.0 ** (k * step) for sign in (-1, 1) for k in range(1, 4)]
    axis.set_major_locator(FixedLocator(sorted([0, *ticks])[:: 1 if side == "y" else 3]))
    axis.set_minor_locator(NullLocator())
    axes.autoscale(axis=side)  # type: ignore[arg-type]
