"""Polyhedra in θ, kept as their corners and directions by the double description method.

A polyhedron is the cone of the multiples t·(θ, 1) with t > 0. The cone's closure is spanned by its lines
and rays, so a cut is decided by signs alone, with no linear program, and parameters pass through it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import and_

from flint import fmpq, fmpq_poly

from greedify_core.errors import LimitError
from greedify_symbolic.elimination import inner
from greedify_symbolic.scalars import (
    ONE,
    ZERO,
    Poly,
    Scalar,
    Vector,
    add_multiple,
    content,
    divide,
    gcd,
    over_common_bottom,
    plain,
)
from greedify_symbolic.spaces.base import Space

MAX_RAYS = 2_000


@dataclass(frozen=True)
class Cone:
    width: int
    lines: list[Vector]
    rays: list[tuple[Vector, int]]
    """Each with the set of cuts on whose planes it lies, as bits."""
    cuts: int = 1
    strict: int = 1
    """The cuts that leave out their own plane, as bits. The first is t > 0."""

    @staticmethod
    def whole(width: int) -> Cone:
        return Cone(width, [{index: ONE} for index in range(width)], [({width: ONE}, 0)])

    @property
    def is_point(self) -> bool:
        return not self.lines and len(self.rays) == 1

    def inside(self) -> tuple[Scalar, ...]:
        """Some θ of the polyhedron."""
        total: Vector = {}
        for ray, _ in self.rays:
            add_multiple(total, ONE, ray)
        return tuple(divide(total.get(index, ZERO), total[self.width]) for index in range(self.width))

    def cut(self, plane: Vector, strict: bool, space: Space) -> Cone | None:
        """The part where the affine function `plane` is above 0, or at least 0. None if that is empty."""
        tops, bottom = over_common_bottom(plane.values())
        if bottom is not ONE:
            plane = add_multiple({}, fmpq(space.sign(bottom)), dict(zip(plane, tops)))
        for position, line in enumerate(self.lines):
            if side := space.sign(inner(line, plane)):
                return self._across_line(plane, strict, position, side, space)
        bit = 1 << self.cuts
        heights = [inner(plane, ray) for ray, _ in self.rays]
        sides = [*map(space.sign, heights)]
        if min(sides) >= strict:
            return self
        rays = [(ray, on if side else on | bit) for (ray, on), side in zip(self.rays, sides) if side >= 0]
        below = [j for j, side in enumerate(sides) if side < 0]
        for i in (i for i, side in enumerate(sides) if side > 0):
            for j in below:
                shared = self.rays[i][1] & self.rays[j][1]
                if self._is_edge(shared):
                    crossing = _combined(heights[i], self.rays[j][0], heights[j], self.rays[i][0], space)
                    rays.append((crossing, shared | bit))
        if len(rays) > MAX_RAYS:
            raise LimitError(f"a greedy cell has more than {MAX_RAYS:,} corners")
        open_cuts = self.strict | bit * strict
        if reduce(and_, (on for _, on in rays), open_cuts):
            return None
        return Cone(self.width, self.lines, rays, self.cuts + 1, open_cuts)

    def on(self, plane: Vector, space: Space) -> Cone | None:
        """The part where the affine function is 0."""
        half = self.cut(plane, False, space)
        return half and half.cut(add_multiple({}, -ONE, plane), False, space)

    def _is_edge(self, shared: int) -> bool:
        """Whether only two rays lie on all these cuts."""
        if shared.bit_count() < self.width - len(self.lines) - 1:
            return False
        return sum(on & shared == shared for _, on in self.rays) == 2

    def _across_line(self, plane: Vector, strict: bool, position: int, side: int, space: Space) -> Cone:
        """Half of one line becomes a ray, and everything else slides along it onto the plane."""
        upward = add_multiple({}, fmpq(side), self.lines[position])
        rise, bit = inner(upward, plane), 1 << self.cuts

        def slid(vector: Vector) -> Vector:
            height = inner(vector, plane)
            return _combined(rise, vector, height, upward, space) if height else vector

        lines = [slid(line) for index, line in enumerate(self.lines) if index != position]
        rays = [*((slid(ray), on | bit) for ray, on in self.rays), (upward, bit - 1)]
        return Cone(self.width, lines, rays, self.cuts + 1, self.strict | bit * strict)


def _combined(a: Poly, first: Vector, b: Poly, second: Vector, space: Space) -> Vector:
    """A positive multiple of a·first − b·second, which is not 0, with no common factor left in it."""
    vector = add_multiple(add_multiple({}, a, first), -b, second)
    shared = reduce(gcd, vector.values())
    if not isinstance(shared, fmpq):
        shared = shared * space.sign(shared)
        vector = {index: plain(entry / shared) for index, entry in vector.items()}
    scale = content(fmpq_poly([x if isinstance(x, fmpq) else content(x) for x in vector.values()]))
    return vector if scale == 1 else {index: entry / scale for index, entry in vector.items()}
