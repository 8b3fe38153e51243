"""Try thousands of whole points at once. Where coefficients are long, that is far quicker than z3.

A set of points is an integer, with a bit for each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count, islice, product
from operator import and_, or_

import numpy as np

from greedify_properties.search.logic import CONSTANT, Atom, Formula, Junction
from greedify_symbolic.spaces.base import SIGNS

_CHUNK = 4096
_ROUNDING = 1e-7
"""Far above the error of a product of floats of at most 1 with a point, whose sizes total under 2¹⁸."""


class Points:
    def __init__(self, rows: Sequence[Sequence[int]] | np.ndarray) -> None:
        self._rows = np.column_stack([np.array(rows, float), np.ones(len(rows))])
        self.all = (1 << len(rows)) - 1
        self._known: dict[Formula, int] = {True: self.all, False: 0}

    def first(self, points: int) -> list[int]:
        return [int(x) for x in self._rows[(points & -points).bit_length() - 1, :CONSTANT]]

    def where(self, formula: Formula) -> int:
        """The points at which it holds, exactly."""
        if formula not in self._known:
            if isinstance(formula, Junction):
                self._known[formula] = reduce(and_ if formula.every else or_, map(self.where, formula.parts))
            elif isinstance(formula, Atom):
                holds = np.array([x in SIGNS[formula.relation] for x in (0, 1, -1)])[self._signs(formula)]
                self._known[formula] = int.from_bytes(
                    np.packbits(holds, bitorder="little").tobytes(), "little"
                )
        return self._known[formula]

    def _signs(self, condition: Atom) -> np.ndarray:
        variables, coefficients = zip(*condition.terms)
        columns, largest = self._rows[:, variables], max(map(abs, coefficients))
        if largest < 2**32:
            return np.sign(columns @ np.array(coefficients, float)).astype(int)
        values = columns @ np.array([x / largest for x in coefficients])
        signs, doubtful = np.sign(values).astype(int), abs(values) < _ROUNDING
        signs[doubtful] = np.sign(
            columns[doubtful].astype(int).astype(object) @ np.array(coefficients, object)
        )
        return signs


def smallest_first(dimension: int, chunks: int) -> Iterator[Points]:
    """By largest size, then total size, then each size in turn, and then with positive entries first."""
    sizes = (
        vector
        for largest in count()
        for total in range(largest, largest * dimension + 1)
        for vector in _shares(total, dimension, largest)
    )
    rows = (row for vector in sizes for row in product(*((x, -x) if x else (0,) for x in vector)))
    return (Points([*islice(rows, _CHUNK)]) for _ in range(min(chunks, dimension**3)))


def scattered(dimension: int) -> Iterator[Points]:
    """Ever larger points, the same on every run."""
    chance = np.random.default_rng(0)
    for largest in (1, 2, 3, 5, 9, 99):
        rows = chance.integers(-largest, largest + 1, (_CHUNK, dimension))
        yield Points(rows[np.argsort(abs(rows).sum(axis=1), kind="stable")])


def _shares(total: int, parts: int, largest: int, attained: bool = False) -> Iterator[tuple[int, ...]]:
    """In order, the ways to share a total with none above `largest`, and one at it unless `attained`."""
    if not total:
        yield (0,) * parts
        return
    below = range(max(0, total - largest * (parts - 1)), min(largest, total + 1 - largest * (not attained)))
    for first in [*below, *[largest] * (largest <= total)]:
        rests = _shares(total - first, parts - 1, largest, attained or first == largest)
        yield from ((first, *rest) for rest in rests)
