"""Enclosures of a ratio of polynomials in the odds, over wide boxes and over narrow ones.

Putting y = (lo + hi·t)/(1 + t) maps t in (0, ∞) onto a side of a box, even a side that reaches 0 or ∞. If the
bottom then has coefficients of one sign, the ratio is a weighted mean of the ratios of coefficients. These
are the Bernstein coefficients, and their overshoot falls with the square of the box's width.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product
from math import prod

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq_mpoly

from greedify_symbolic.gibbs.intervals import (
    EVERYTHING,
    INFINITY,
    Box,
    Interval,
    Linear,
    column,
    linear,
    matrix,
)


class Polynomials:
    """Some polynomials, whose coefficients are found in one basis."""

    def __init__(self, *parts: fmpq_mpoly) -> None:
        self.parts = parts
        self.degrees = [int(max(own)) for own in zip(*(part.degrees() for part in parts))]

    @property
    def cost(self) -> int:
        """Roughly the multiplications in one change of variables."""
        return prod(n + 1 for n in self.degrees) * sum(n + 10 for n in self.degrees if n)

    @cached_property
    def _table(self) -> list[arb]:
        parts = [part.to_dict() for part in self.parts]
        grid = product(*(range(n + 1) for n in self.degrees))
        return [arb(part.get(exponents, 0)) for exponents in grid for part in parts]

    def coefficients(self, odds: Box) -> list[list[arb]]:
        """Of each part. They speak of the points strictly inside the box."""
        entries = self._table
        for degree, side in zip(self.degrees, odds):
            # Each step moves this axis to the back, and so brings the next one to the front.
            if degree and (count := len(entries) // (degree + 1)) < degree:
                entries = [x for i in range(count) for x in _substituted(entries[i::count], side)]
            elif degree:
                table = arb_mat(degree + 1, len(entries) // (degree + 1), entries)
                entries = (_substitution(degree, *map(_key, side)) * table).transpose().entries()
        length = len(entries) // len(self.parts)
        return [entries[start : start + length] for start in range(0, len(entries), length)]


class Hull(Polynomials):
    """Ratios, as one bottom and then their tops. They lie in the convex hull of the coefficients' ratios.

    Where a saturated policy switches between two outcomes, that hull is a thin segment in a wide box.
    """

    def slabs(self, odds: Box) -> Iterator[tuple[Linear, Interval]]:
        """Linear functions of the ratios, along the hull's principal axes, each with its bounds."""
        bottoms, *tops = self.coefficients(odds)
        if not (all(b > 0 for b in bottoms) or all(b < 0 for b in bottoms)):
            return
        points = arb_mat([[top / bottom for top, bottom in zip(own, bottoms)] for own in tops])
        rough = np.array([*map(float, points.entries())]).reshape(len(tops), -1)
        if not abs(rough).max() < 1e100:
            return
        rough -= rough.mean(axis=1, keepdims=True)
        axes = np.linalg.eigh(rough @ rough.T)[1].T[:-1].tolist()
        for axis, along in zip(axes, (arb_mat(axes) * points).tolist()):
            yield linear(axis), Interval(min(map(arb.lower, along)), max(map(arb.upper, along)))


class Ratio(Polynomials):
    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        super().__init__(top, bottom)
        self.top, self.bottom = top, bottom

    def over(self, odds: Box) -> Coefficients:
        pairs = zip(*self.coefficients(odds))
        return Coefficients(
            [(top, bottom) for top, bottom in pairs if not (bottom.is_zero() and top.is_zero())]
        )

    @cached_property
    def _terms(self) -> tuple[arb_mat, arb_mat]:
        tops, bottoms = self.top.to_dict(), self.bottom.to_dict()
        exponents = [*(tops.keys() | bottoms.keys())]
        coefficients = arb_mat([[part.get(e, 0) for e in exponents] for part in (tops, bottoms)])
        return matrix(exponents, len(self.degrees)), coefficients

    def near(self, log_odds: arb_mat, point: arb_mat) -> tuple[arb, list[arb]]:
        """The value and gradient over a column of balls, of which the log-odds are a linear function.

        Each term is measured from the bottom's mean exponent, and the top from the value at the centre.
        That changes nothing, and keeps what top and bottom share out of the radii.
        """
        exponents, coefficients = self._terms
        rates, ones = exponents * log_odds, column([1] * exponents.nrows())
        tops, bottoms = coefficients.tolist()
        central = [power.exp().mid() for power in (rates * point.mid()).entries()]
        top, bottom = (coefficients * column(central)).entries()
        centre = (top.mid() / bottom.mid()).mid() if bottom.mid() != 0 else arb(0)
        shares = arb_mat([[abs(b.mid()) * size for b, size in zip(bottoms, central)]])
        rates -= ones * (shares * rates / (shares * ones)[0, 0]).mid()
        sizes = [power.exp() for power in (rates * point).entries()]
        weighted = arb_mat(
            [
                [(t - centre * b) * s for t, b, s in zip(tops, bottoms, sizes)],
                [*map(arb.__mul__, bottoms, sizes)],
            ]
        )
        rest, bottom = (weighted * ones).entries()
        shift = rest / bottom
        return centre + shift, (arb_mat([[1, -shift]]) * (weighted * rates) / bottom).entries()


class Coefficients:
    """Of a top and a bottom, in a basis that is positive throughout a box."""

    def __init__(self, pairs: Sequence[tuple[arb, arb]]) -> None:
        self.pairs = pairs

    def bounds(self) -> Interval:
        weighted = [(top, bottom) for top, bottom in self.pairs if not bottom.is_zero()]
        orientation = 1 if weighted and weighted[0][1] > 0 else -1
        if not weighted or not all(b > 0 if orientation > 0 else b < 0 for _, b in weighted):
            return EVERYTHING
        ratios = [top / bottom for top, bottom in weighted]
        if not all(map(arb.is_finite, ratios)):
            return EVERYTHING
        bare = [top * orientation for top, bottom in self.pairs if bottom.is_zero()]
        return Interval(
            min(map(arb.lower, ratios)) if all(top >= 0 for top in bare) else -INFINITY,
            max(map(arb.upper, ratios)) if all(top <= 0 for top in bare) else INFINITY,
        )

    def avoids(self, values: Interval) -> bool:
        """Whether top − value·bottom is never 0. That can be seen even across a pole."""
        if not values.is_finite:
            return False
        gaps = [top - value * bottom for value in values for top, bottom in self.pairs]
        return bool(gaps) and (all(gap > 0 for gap in gaps) or all(gap < 0 for gap in gaps))


def _substituted(coefficients: list[arb], side: Interval) -> list[arb]:
    """The same as `_substitution`, for one long polynomial: y = lo + (hi − lo)s, and then 1/s = 1 + 1/t."""

    def composed(entries: list[arb], constant: arb | int, slope: arb | int) -> list[arb]:
        found = arb_poly(entries)(arb_poly([constant, slope])).coeffs()
        return found + [arb(0)] * (len(entries) - len(found))

    if not side.hi.is_finite():
        return composed(coefficients, side.lo, 1)
    return composed(composed(coefficients, side.lo, side.hi - side.lo)[::-1], 1, 1)[::-1]


def _key(end: arb) -> tuple[int, int] | None:
    return tuple(map(int, end.man_exp())) if end.is_finite() else None  # type: ignore[return-value]


@lru_cache(maxsize=32)
def _substitution(degree: int, lo: tuple[int, int], hi: tuple[int, int] | None) -> arb_mat:
    """Column j is y**j with its denominator cleared. Where hi is infinite, y = lo + t."""
    above = arb_poly([arb(lo), 1 if hi is None else arb(hi)])
    below = arb_poly([1] if hi is None else [1, 1])
    columns = [(above**j * below ** (degree - j)).coeffs() for j in range(degree + 1)]
    return arb_mat([own + [0] * (degree + 1 - len(own)) for own in columns]).transpose()
