"""Every solution of z = β·u(z), by subdivision of the whole space and Krawczyk's test.

A box is dropped only when it is proved to hold no solution, or to lie in a region with exactly one. The
first box is infinite, so no bound on z is assumed.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flint import arb, arb_mat, ctx

from greedify_core import progress
from greedify_symbolic.gibbs.intervals import (
    EVERYTHING,
    Box,
    Interval,
    box_of,
    column,
    identity,
    inside,
    matrix,
    meet,
)
from greedify_symbolic.gibbs.response import Response

_NARROW = 0.2
"""The extent below which Krawczyk's test is worth its cost."""
_MOST_STEPS = 60


@dataclass(frozen=True)
class Root:
    enclosure: Box
    regions: list[Box]
    """Boxes that hold no other solution."""
    regular: bool = True
    """False at a tangency, where the update's Jacobian has the eigenvalue 1."""


def linearised(response: Response, balls: Sequence[arb], beta: arb) -> tuple[arb_mat, arb_mat] | None:
    """z − βu and its Jacobian."""
    slopes = response.slopes([*balls, beta])
    if slopes is None:
        return None
    by_z = matrix([row[:-1] for row in slopes.jacobian.tolist()], len(balls))
    return column(balls) - slopes.gaps * beta, identity(len(balls)) - by_z * beta


def krawczyk(response: Response, box: Box, beta: arb) -> Box | None:
    """A box that holds every solution in this one, or None if there is none.

    If it lies strictly inside this one, there is exactly one.
    """
    balls, unknown = [side.ball for side in box], (EVERYTHING,) * len(box)
    centre = [ball.mid() for ball in balls]
    throughout = linearised(response, balls, beta)
    central = throughout and linearised(response, centre, beta)
    if throughout is None or central is None:
        return unknown
    (residual, slope), slopes, offsets = central, throughout[1], column(balls) - column(centre)
    if _misses_zero(residual + slopes * offsets):
        return None
    inverse = slope.mid().solve(identity(len(box)), nonstop=True, algorithm="approx").mid()
    step, turned = inverse * residual, inverse * slopes
    if _misses_zero(step + turned * offsets):
        return None
    return box_of((column(centre) - step + (identity(len(box)) - turned) * offsets).entries())


def _misses_zero(balls: arb_mat) -> bool:
    return any(entry > 0 or entry < 0 for entry in balls.entries())


class Search:
    def __init__(self, response: Response, beta: arb) -> None:
        self.response, self.beta, self.slabs = response, beta, response.slabs
        self.roots: list[Root] = []
        self.pending: deque[Box] = deque([self.slabs.everything(beta)])
        self.unsettled: list[Box] = []
        """Boxes that were given up."""
        self._count = 0

    @property
    def complete(self) -> bool:
        return not self.pending and not self.unsettled

    def subdivide(self, has_time: Callable[[], bool]) -> None:
        """Breadth first, so that one stubborn spot does not hide the solutions elsewhere."""
        while self.pending and has_time():
            self.pending.extend(self._parts(self.pending.popleft()))
            self._count += 1
            progress.report("boxes searched for fixed points", self._count)

    def _parts(self, box: Box) -> list[Box]:
        rest = self._open(box)
        rest = rest and self._open(self.response.narrow(rest, self.beta))
        if rest and all(side.is_finite and _extent(side) < _NARROW for side in rest):
            left = self._tested(rest[: self.slabs.size])
            rest = left and self._open((*left, *rest[len(left) :]))
        if rest is None:
            return []
        before, after = [*map(_extent, box)], [*map(_extent, rest)]
        wide = [i for i, side in enumerate(rest) if after[i] > 0 and not _is_thin(side)]
        if sum(before) - sum(after) > 0.3 * max(before) and not all(map(_is_thin, box)):
            return [rest]
        if not wide:
            self.unsettled.append(rest)
            return []
        i = max(wide, key=after.__getitem__)
        return [(*rest[:i], half, *rest[i + 1 :]) for half in _halves(rest[i])]

    def _open(self, cell: Box | None) -> Box | None:
        """The cell made tight, or None if it is empty or holds only a solution that is known."""
        cell = cell and self.slabs.tightened(cell, self.beta)
        return None if cell is None or self._is_known(cell[: self.slabs.size]) else cell

    def _is_known(self, box: Box) -> bool:
        return any(inside(box, region) for root in self.roots for region in root.regions)

    def _tested(self, box: Box) -> Box | None:
        """What is left of a box. The test runs on a wider one, since a solution may lie on a face."""
        rest: Box | None = box
        region = tuple(map(_widened, box))
        for _ in range(2):
            image = krawczyk(self.response, region, self.beta)
            if image is None or (rest := meet(rest or box, image)) is None:
                return None
            if all(outer.lo < inner.lo and inner.hi < outer.hi for inner, outer in zip(image, region)):
                self._record(region, image)
                return None
            if not max(map(_extent, image)) < max(map(_extent, region)):
                break
            # A side that is much thinner than the others needs room for their influence.
            region = tuple(_widened(Interval(min(a.lo, b.lo), max(a.hi, b.hi))) for a, b in zip(rest, image))
        return rest

    def _record(self, region: Box, enclosure: Box) -> None:
        for root in self.roots:
            if inside(root.enclosure, region):
                root.regions.append(region)
                return
        for _ in range(_MOST_STEPS):
            if all(_is_thin(side, share=0.625) for side in enclosure):
                break
            image = krawczyk(self.response, enclosure, self.beta)
            enclosure = (image and meet(enclosure, image)) or enclosure
        for root in self.roots:
            if any(inside(enclosure, known) for known in root.regions):
                root.regions.append(region)
                return
        if any(meet(enclosure, root.enclosure) for root in self.roots):
            self.unsettled.append(region)
        else:
            self.roots.append(Root(enclosure, [region]))

    def polish(self, guess: Sequence[arb]) -> bool:
        """Whether Newton's method leads from a guess to a solution, which is then recorded."""
        point = column(guess).mid()
        for _ in range(_MOST_STEPS):
            box = box_of(point.entries())
            if self._is_known(box):
                return True
            found = linearised(self.response, point.entries(), self.beta)
            if found is None:
                return False
            moved = (point - found[1].mid().solve(found[0].mid(), nonstop=True, algorithm="approx")).mid()
            if all(_is_thin(Interval.of(a.union(b))) for a, b in zip(point.entries(), moved.entries())):
                box = box_of(moved.entries())
                self._tested(box)
                return self._is_known(box)
            point = moved
        return False


def _resolution(side: Interval, share: float) -> arb:
    return (1 + abs(side.ball.mid())) * arb(2) ** -int(share * ctx.prec)


def _is_thin(side: Interval, share: float = 0.5) -> bool:
    """Whether its ends agree in a share of the working precision."""
    return side.is_finite and side.hi - side.lo < _resolution(side, share)


def _widened(side: Interval) -> Interval:
    margin = (side.hi - side.lo) / 8 + _resolution(side, 0.5)
    return Interval((side.lo - margin).lower(), (side.hi + margin).upper())


def _extent(side: Interval) -> float:
    """A width that counts for less where the policy is saturated, and is finite for an endless side."""
    lo, hi = map(float, side)
    if hi - lo < 1e-3 * (1 + abs(lo)):
        return float(side.hi - side.lo) * (1 + abs(lo)) ** -1.5 / 2
    left, right = ((1 + abs(end)) ** -0.5 for end in (lo, hi))
    return 2 - left - right if lo < 0 < hi else abs(left - right)


def _halves(side: Interval) -> tuple[Interval, Interval]:
    near, far = sorted(abs(float(end)) for end in side)
    if far < 2 * (1 + near):
        cut = ((side.lo + side.hi) / 2).mid()
    elif side.lo < 0 < side.hi:
        cut = arb(0)
    else:
        further = 4 * near + 3 if math.isinf(far) else math.sqrt(1 + near) * math.sqrt(1 + far) - 1
        cut = arb(further if side.hi > 0 else -further)
    return Interval(side.lo, cut), Interval(cut, side.hi)
