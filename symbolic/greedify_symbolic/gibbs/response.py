"""The critic's response u: the gaps that it learns, at the policy with log-odds z and β = 1/τ.

A fixed point solves z = β·u(z, β). It determines the weights, and so the policy of every state, and two
different z are two different policies.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple, Protocol

from flint import arb, arb_mat, fmpq, fmpq_poly

from greedify_symbolic.algebraic import between, real_roots
from greedify_symbolic.gibbs.charts import Chances, Chart
from greedify_symbolic.gibbs.conditions import Conditions
from greedify_symbolic.gibbs.intervals import (
    INFINITY,
    Box,
    Interval,
    all_finite,
    column,
    matrix,
    meet,
    within,
)
from greedify_symbolic.gibbs.ratios import Hull, Polynomials, Ratio
from greedify_symbolic.gibbs.slabs import Slabs
from greedify_symbolic.scalars import ONE, Poly, Scalar, dot, gcd, parts

_CHEAP = 50_000


class Slopes(NamedTuple):
    gaps: arb_mat
    jacobian: arb_mat
    """Its last column is the derivative by β."""


class Response(Protocol):
    """Every answer is an enclosure. A point is the balls of z, and then β."""

    slabs: Slabs

    def narrow(self, cell: Box, beta: arb) -> Box | None:
        """A part of the cell that holds all its fixed points, or None if it has none."""

    def slopes(self, point: Sequence[arb]) -> Slopes | None:
        """None where the balls are too wide to tell."""

    def weights(self, point: Sequence[arb]) -> list[arb] | None: ...


class ClosedResponse:
    """From the closed form, on a problem without free parameters."""

    def __init__(self, chart: Chart, conditions: Conditions) -> None:
        assert conditions.fit.theta is not None
        self.chart, self._theta = chart, conditions.fit.theta
        family, logits, point = chart.family, chart.family.logits, [*self._theta, ONE]
        size, by_gap = len(logits.gaps), isinstance(chart, Chances)
        self.slabs = Slabs(size, logits.others if by_gap else ())
        self.ratios = {
            side: self._ratio(dot(family.gaps[j].vector, point), conditions.singular)
            for side, j in enumerate(logits.sides[: self.slabs.count])
            if side < size or sum(map(bool, logits.rows[j][:-1])) > 1
        }
        """The response on each side that is more than a multiple of another."""
        self._log_odds = matrix(chart.log_odds, size + 1)
        self._variables = [
            (logits.sides.index(j), arb(1)) if by_gap else (j, arb(row[j]))
            for j, row in enumerate(chart.log_odds)
        ]
        """The logarithm of each, as a side and a factor."""
        self._growths: dict[tuple[int, int, bool], Ratio] = {}

    def _ratio(self, scalar: Scalar, singular: Poly = ONE) -> Ratio:
        """The bottom is a multiple of `singular`, so by Cramer's rule it is 0/0 where a fit is not unique."""
        top, bottom = parts(scalar)
        missing = singular / gcd(singular, bottom)
        return Ratio(*self.chart.in_odds(top * missing, bottom * missing))

    @property
    def cost(self) -> int:
        return sum(ratio.cost for ratio in self.ratios.values())

    def narrow(self, cell: Box, beta: arb) -> Box | None:
        sides = list(cell)
        for i, ratio in self.ratios.items():
            odds = self._odds(sides)
            coefficients = ratio.over(odds)
            bounds = coefficients.bounds()
            shared = meet((sides[i],), [bounds.times(beta)])
            if shared is None:
                return None
            (sides[i],) = shared
            if not bounds.is_finite and (
                coefficients.avoids(sides[i].times(1 / beta)) or self._outruns(i, sides[i], odds, beta)
            ):
                return None
        if self.slabs.size > 1 and all(side.is_finite for side in sides) and self._hull:
            for function, bounds in self._hull.slabs(self._odds(sides)):
                if (cut := within(tuple(sides), function, bounds.times(beta))) is None:
                    return None
                sides = list(cut)
        return tuple(sides)

    def _odds(self, sides: Sequence[Interval]) -> Box:
        return tuple(sides[side].times(factor).exp() for side, factor in self._variables)

    @cached_property
    def _hull(self) -> Hull | None:
        """None where the bottoms share so little that their common multiple costs more than it saves."""
        ratios = [self.ratios[i] for i in range(self.slabs.size)]
        bottom = reduce(lambda a, b: a * (b / a.gcd(b)), (ratio.bottom for ratio in ratios))
        if Polynomials(bottom).cost > max(self.cost, _CHEAP):
            return None
        return Hull(bottom, *(ratio.top * (bottom / ratio.bottom) for ratio in ratios))

    def _outruns(self, i: int, side: Interval, odds: Box, beta: arb) -> bool:
        """Whether β·u_i grows exponentially along an endless side, and starts ahead of z_i."""
        direction = 1 if side.lo > 0 else -1
        start = side.lo if direction > 0 else -side.hi
        for variable, (own, factor) in enumerate(self._variables if not side.is_finite else ()):
            if own == i and (rate := abs(factor)) * start >= 1:
                bounds = self._growth(i, variable, factor * direction > 0).over(odds).bounds()
                least = bounds.lo if direction > 0 else -bounds.hi
                # exp(rate·z)/z rises once rate·z ≥ 1.
                if least.is_finite() and beta * least * (rate * start).exp() > start:
                    return True
        return False

    def _growth(self, i: int, variable: int, rising: bool) -> Ratio:
        """u_i over a variable that rises without bound, or times one that falls to 0."""
        if (key := (i, variable, rising)) not in self._growths:
            top, bottom = self.ratios[i].top, self.ratios[i].bottom
            odds = top.context().gen(variable)
            self._growths[key] = Ratio(top, bottom * odds) if rising else Ratio(top * odds, bottom)
        return self._growths[key]

    def slopes(self, point: Sequence[arb]) -> Slopes | None:
        found = [self.ratios[i].near(self._log_odds, column(point)) for i in range(self.slabs.size)]
        slopes = Slopes(column([value for value, _ in found]), matrix([row for _, row in found], len(point)))
        return slopes if all_finite(*slopes) else None

    @cached_property
    def _weights(self) -> list[Ratio]:
        return [*map(self._ratio, self._theta)]

    def weights(self, point: Sequence[arb]) -> list[arb] | None:
        found = [ratio.near(self._log_odds, column(point))[0] for ratio in self._weights]
        return found if all(map(arb.is_finite, found)) else None

    def around_uniform(self, tau: fmpq) -> Box | None:
        """With one variable y, a stretch around z = 0 where τz − u is strictly monotone on either side.

        Its derivative is rational in y, so this holds even where z = 0 is a tangency.
        """
        if len(self.chart.names) != 1 or not self.ratios:
            return None
        ((rate, _),), ratio = self.chart.log_odds, self.ratios[0]
        top, bottom = (
            fmpq_poly([part[(power,)] for power in range(ratio.degrees[0] + 1)])
            for part in (ratio.top, ratio.bottom)
        )
        if not bottom(1):
            return None
        slope = tau * bottom**2 - rate * (top.derivative() * bottom - top * bottom.derivative()).left_shift(1)
        turns = real_roots(slope * bottom, fmpq(0))
        below = between(max((turn for turn in turns if turn < 1), default=fmpq(0)), ONE)
        above = between(ONE, min((turn for turn in turns if turn > 1), default=None))
        reach = min(abs(arb(end).log() / rate).lower() for end in (below, above))
        return (Interval((-reach).upper(), reach),) if 0 < reach < INFINITY else None
