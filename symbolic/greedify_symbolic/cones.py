"""Polyhedra in θ, kept as their corners and directions by the double description method.

A polyhedron is the cone of the multiples t·(θ, 1) with t > 0. The cone's closure is spanned by its lines
and rays, so a cut is decided by signs alone, with no linear program, and parameters pass through it.
Vectors here hold polynomials and Python's integers, which are several times quicker than fractions.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import and_

from flint import fmpq, fmpq_poly

from greedify_symbolic.scalars import (
    ZERO,
    Poly,
    Scalar,
    Vector,
    content,
    divide,
    gcd,
    over_common_bottom,
    plain,
)
from greedify_symbolic.spaces.base import Space


@dataclass(frozen=True, slots=True)
class Cone:
    width: int
    lines: list[Vector]
    rays: list[tuple[Vector, int]]
    """Each with the set of cuts on whose walls it lies, as bits."""
    cuts: int = 1
    strict: int = 1
    """The cuts that leave out their own wall, as bits. The first is t > 0."""

    @staticmethod
    def whole(width: int) -> Cone:
        return Cone(width, [{index: 1} for index in range(width)], [({width: 1}, 0)])

    @property
    def is_point(self) -> bool:
        return not self.lines and len(self.rays) == 1

    def inside(self) -> tuple[Scalar, ...]:
        """Some θ of the polyhedron."""
        *total, scale = (sum((ray.get(i, 0) for ray, _ in self.rays), ZERO) for i in range(self.width + 1))
        return tuple(divide(entry, scale) for entry in total)

    def cut(self, wall: Vector, strict: bool, space: Space) -> Cone | None:
        """The part where a `wall_of` some function is above 0, or at least 0. None if that is empty."""
        for position, line in enumerate(self.lines):
            if side := _sign(_height(wall, line), space):
                return self._across_line(wall, strict, position, side, space)
        heights = [_height(wall, ray) for ray, _ in self.rays]
        sides = [_sign(height, space) for height in heights]
        if min(sides) >= strict:
            return self
        bit = 1 << self.cuts
        rays = [(ray, on if side else on | bit) for (ray, on), side in zip(self.rays, sides) if side >= 0]
        for i, j, shared in self._crossed_edges(sides):
            rays.append(
                (_combined(heights[i], self.rays[j][0], heights[j], self.rays[i][0], space), shared | bit)
            )
        open_cuts = self.strict | bit * strict
        if reduce(and_, [on for _, on in rays], open_cuts):
            return None
        return Cone(self.width, self.lines, rays, self.cuts + 1, open_cuts)

    def on(self, plane: Vector, space: Space) -> Cone | None:
        """The part where an affine function is 0."""
        half = self.cut(wall_of(plane, 1, space), False, space)
        return half and half.cut(wall_of(plane, -1, space), False, space)

    def _crossed_edges(self, sides: list[int]) -> Iterator[tuple[int, int, int]]:
        """Two rays span an edge if no third one lies on all the cuts that they share."""
        masks = [on for _, on in self.rays]
        least = self.width - len(self.lines) - 1
        below = [j for j, side in enumerate(sides) if side < 0]
        for i in (i for i, side in enumerate(sides) if side > 0):
            for j in below:
                shared = masks[i] & masks[j]
                if shared.bit_count() >= least and [on & shared for on in masks].count(shared) == 2:
                    yield i, j, shared

    def _across_line(self, wall: Vector, strict: bool, position: int, side: int, space: Space) -> Cone:
        """Half of one line becomes a ray, and everything else slides along it onto the wall."""
        upward = {index: side * entry for index, entry in self.lines[position].items()}
        rise, bit = _height(wall, upward), 1 << self.cuts

        def slid(vector: Vector) -> Vector:
            height = _height(wall, vector)
            return _combined(rise, vector, height, upward, space) if height else vector

        lines = [slid(line) for index, line in enumerate(self.lines) if index != position]
        rays = [*((slid(ray), on | bit) for ray, on in self.rays), (upward, bit - 1)]
        return Cone(self.width, lines, rays, self.cuts + 1, self.strict | bit * strict)


def wall_of(plane: Vector, side: int, space: Space) -> Vector:
    """A positive multiple of `side` times an affine function, with no fractions in it."""
    tops, bottom = over_common_bottom(plane.values())
    side *= space.sign(bottom)
    return _whole({index: side * top for index, top in zip(plane, tops) if top})


def _height(wall: Vector, vector: Vector) -> Poly:
    total = 0
    for index, entry in wall.items():
        if index in vector:
            total += entry * vector[index]
    return total


def _sign(height: Poly, space: Space) -> int:
    return (height > 0) - (height < 0) if type(height) is int else space.sign(height)


def _combined(a: Poly, first: Vector, b: Poly, second: Vector, space: Space) -> Vector:
    """A positive multiple of a·first − b·second, which is not 0, with no common factor left in it."""
    vector = {i: x for i in first.keys() | second.keys() if (x := a * first.get(i, 0) - b * second.get(i, 0))}
    if set(map(type, vector.values())) == {int}:
        shared = math.gcd(*vector.values())
        return vector if shared == 1 else {index: entry // shared for index, entry in vector.items()}
    vector = {index: plain(ZERO + entry) for index, entry in vector.items()}
    shared = reduce(gcd, vector.values())
    shared = shared * space.sign(shared)
    return _whole({index: entry / shared for index, entry in vector.items()})


def _whole(vector: Vector) -> Vector:
    scale = content(fmpq_poly([*map(content, vector.values())]))
    entries = ((index, plain(entry / scale)) for index, entry in vector.items())
    return {index: int(entry) if isinstance(entry, fmpq) else entry for index, entry in entries}
