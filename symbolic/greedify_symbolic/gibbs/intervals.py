"""Intervals with exact ends, which may be infinite, beside FLINT's balls.

A ball is tight only when it is narrow, so a wide quantity is carried by its two ends. Between balls, `<` is
true only when it is certain.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from flint import arb, arb_mat, ctx

INFINITY = arb.pos_inf()


class Interval(NamedTuple):
    lo: arb
    hi: arb

    @staticmethod
    def of(ball: arb) -> Interval:
        return Interval(ball.lower(), ball.upper()) if ball.is_finite() else EVERYTHING

    @property
    def is_finite(self) -> bool:
        return bool(self.lo.is_finite() and self.hi.is_finite())

    @property
    def ball(self) -> arb:
        return self.lo.union(self.hi)

    def times(self, factor: arb) -> Interval:
        """By a factor whose sign is certain."""
        lo, hi = self if factor > 0 else (self.hi, self.lo)
        return Interval(
            (factor * lo).lower() if lo.is_finite() else -INFINITY,
            (factor * hi).upper() if hi.is_finite() else INFINITY,
        )

    def plus(self, other: Interval) -> Interval:
        lo, hi = self.lo + other.lo, self.hi + other.hi
        return Interval(
            lo.lower() if lo.is_finite() else -INFINITY, hi.upper() if hi.is_finite() else INFINITY
        )

    def exp(self) -> Interval:
        """Each value lies strictly between the ends of the result."""
        margin = arb(2) ** -ctx.prec
        lo = (self.lo.exp() * (1 - margin)).lower() if self.lo.is_finite() else arb(0)
        hi = (self.hi.exp() * (1 + margin)).upper() if self.hi.is_finite() else INFINITY
        return Interval(lo if lo > 0 else arb(0), hi if hi.is_finite() else INFINITY)


EVERYTHING = Interval(-INFINITY, INFINITY)

Box: TypeAlias = tuple[Interval, ...]
Linear: TypeAlias = list[tuple[int, arb]]
"""The coefficients of a linear function that are not 0."""


def linear(row: Iterable[object]) -> Linear:
    return [(index, arb(value)) for index, value in enumerate(row) if value]


def span(function: Linear, box: Box) -> Interval:
    total = Interval(arb(0), arb(0))
    for index, coefficient in function:
        total = total.plus(box[index].times(coefficient))
    return total


def meet(first: Box, second: Iterable[Interval]) -> Box | None:
    shared = tuple(Interval(max(a.lo, b.lo), min(a.hi, b.hi)) for a, b in zip(first, second))
    return None if any(side.lo > side.hi for side in shared) else shared


def within(box: Box, function: Linear, values: Interval) -> Box | None:
    """A part of the box that holds all its points where a function, which is not 0, takes those values."""
    implied = [EVERYTHING] * len(box)
    for index, coefficient in function:
        others = span([(j, -own) for j, own in function if j != index], box)
        implied[index] = values.plus(others).times(1 / coefficient)
    return meet(box, implied)


def inside(inner: Box, outer: Box) -> bool:
    return all(b.lo <= a.lo and a.hi <= b.hi for a, b in zip(inner, outer))


def box_of(balls: Iterable[arb]) -> Box:
    return tuple(map(Interval.of, balls))


def outward(ball: arb) -> tuple[float, float]:
    """Floats on either side of a ball."""
    lo, hi = float(ball.lower()), float(ball.upper())
    return (
        lo if arb(lo) <= ball else math.nextafter(lo, -math.inf),
        hi if arb(hi) >= ball else math.nextafter(hi, math.inf),
    )


def matrix(rows: Sequence[Sequence[object]], width: int) -> arb_mat:
    """It keeps its shape even where that is empty."""
    return arb_mat(len(rows), width, [entry for row in rows for entry in row])


def column(entries: Sequence[object]) -> arb_mat:
    return arb_mat(len(entries), 1, list(entries))


def identity(size: int) -> arb_mat:
    return arb_mat(size, size, 1)


def rows_of(table: arb_mat, indices: Iterable[int]) -> arb_mat:
    rows = table.tolist()
    return matrix([rows[index] for index in indices], table.ncols())


def scaled(factors: Sequence[arb], table: arb_mat) -> arb_mat:
    """diag(factors)·table."""
    return matrix([[factor * x for x in row] for factor, row in zip(factors, table.tolist())], table.ncols())


def all_finite(*matrices: arb_mat) -> bool:
    return all(entry.is_finite() for own in matrices for entry in own.entries())
