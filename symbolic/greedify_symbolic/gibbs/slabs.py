"""Cells of the search that are cut along every gap, and not only along the coordinates z.

Where gaps outnumber coordinates, the policy changes across slanted walls, which boxes in z could only follow
in small steps. A cell has a side for each gap: first those of z, then the rest, linear in z and β.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np
from flint import arb, fmpq, fmpq_mat

from greedify_symbolic.gibbs.intervals import EVERYTHING, Box, Interval, Linear, linear, meet, span

_MOST_ENTRIES = 40_000
_HUGE = 1e200


class Slabs:
    """Each rule gives one side in terms of some others and β. With all rules, no empty cell survives."""

    def __init__(self, size: int, others: Sequence[Sequence[fmpq]] = ()) -> None:
        self.size, self.count = size, size + len(others)
        self._others = [*map(linear, others)]
        rows = [*([fmpq(i == j) for j in range(size + 1)] for i in range(size)), *map(list, others)]
        self._rules = _rules(rows, size) if others and size else []
        self._table = np.zeros((len(self._rules), max(map(len, self._rules), default=0), self.count + 1))
        for side, rules in enumerate(self._rules):
            for number, rule in enumerate(rules):
                for index, coefficient in rule:
                    self._table[side, number, index] = float(coefficient)
            self._table[side, len(rules) :] = self._table[side, 0]

    def around(self, box: Box, beta: Interval) -> Box:
        """The cell of a box in z."""
        return (*box, *(span(function, (*box, beta)) for function in self._others))

    def everything(self, beta: arb) -> Box:
        return self.around((EVERYTHING,) * self.size, Interval.of(beta))

    def tightened(self, cell: Box, beta: arb) -> Box | None:
        """None if the cell is empty. Floats choose the most promising rules, and balls apply them."""
        if not self._rules:
            return cell
        known = (*cell, Interval.of(beta))
        lo, hi = np.clip([[*map(float, side)] for side in known], -_HUGE, _HUGE).T
        rising, falling = np.maximum(self._table, 0), np.minimum(self._table, 0)
        floors, ceilings = rising @ lo + falling @ hi, rising @ hi + falling @ lo
        implied = []
        for rules, floor, ceiling in zip(self._rules, floors.argmax(axis=1), ceilings.argmin(axis=1)):
            below = span(rules[floor], known)
            implied.append(
                Interval(below.lo, (below if floor == ceiling else span(rules[ceiling], known)).hi)
            )
        return meet(cell, implied)


def _rules(rows: Sequence[Sequence[fmpq]], size: int) -> list[list[Linear]]:
    """Every side in every basis of sides, as far as there is room. The first basis is z."""
    count = len(rows)
    found: list[dict[tuple[int, ...], Linear]] = [{} for _ in rows]
    everyone, last = fmpq_mat([*map(list, rows)]), [fmpq(j == size) for j in range(size + 1)]
    for basis in islice(combinations(range(count), size), 1 + _MOST_ENTRIES // count**2):
        square = fmpq_mat([*(list(rows[i]) for i in basis), last])
        if square.det():
            for rules, row in zip(found, (everyone * square.inv()).tolist()):
                rule = [(index, arb(value)) for index, value in zip((*basis, count), row) if value]
                rules.setdefault(tuple(index for index, _ in rule), rule)
    return [[*rules.values()] for rules in found]
