"""Sparse fraction-free elimination, with Markowitz pivots.

The pivots taken so far fall into strongly connected groups. A row is kept multiplied by the determinants
of just the groups that it leads to, so it stays polynomial without a gcd, and a row far from every pivot
stays small. Bareiss's method is the case of one group. Entries that cancel to 0 keep their place, since
the groups follow the pattern.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush

from greedify_symbolic import budget
from greedify_symbolic.scalars import Poly, Vector


def eliminate(
    rows: Sequence[Vector], right: Sequence[Sequence[Poly]], allowance: float
) -> tuple[list[list[Poly]], Poly] | None:
    """Tops over ± the determinant, or None as soon as the work promises to pass `allowance` seconds."""
    if allowance <= 0:
        return None
    table = _Table(rows, right)
    size, pivots = len(rows), []
    for left in range(size, 0, -1):
        k, column = table.next_pivot()
        row, others = table.rows[k], table.users[column] - {k}
        largest = max(row.values(), key=budget.length)
        step = (
            3 * sum(len(row) + len(table.rows[i]) // 2 for i in others) * budget.product(row[column], largest)
        )
        # Every unknown is yet to be multiplied up to the determinant, which is at least this pivot.
        back = 4 * size * len(right[0]) * budget.product(row[column], largest)
        if step * (1 + left / 2) + back > allowance:
            return None
        allowance -= step
        budget.spend(step)
        table.pivot(k, column)
        pivots.append((k, column))
    bottom = table.product(table.minors, table.rows[k][column] ** 0)
    solved: dict[int, list[Poly]] = {}
    for k, column in reversed(pivots):
        row = table.rows[k]
        pivot = row.pop(column)
        known = [(solved[j], entry) for j, entry in row.items() if j < size]
        tops = [bottom * row[size + c] if size + c in row else bottom * 0 for c in range(len(right[0]))]
        budget.spend((2 + len(known)) * len(tops) * budget.product(bottom, pivot))
        for others_tops, entry in known:
            tops = [top - entry * other for top, other in zip(tops, others_tops)]
        solved[column] = [top / pivot for top in tops]
    return [solved[j] for j in range(size)], bottom


class _Table:
    def __init__(self, rows: Sequence[Vector], right: Sequence[Sequence[Poly]]) -> None:
        self.size = size = len(rows)
        self.rows = [row | {size + c: x for c, x in enumerate(side) if x} for row, side in zip(rows, right)]
        self.users: list[set[int]] = [set() for _ in rows]
        """For each column, the rows that hold it and are not yet pivots."""
        for i, row in enumerate(rows):
            for j in row:
                self.users[j].add(i)
        self.minors: dict[int, Poly] = {}
        """Each group's determinant, under its last pivot."""
        self.ahead: list[set[int]] = [set() for _ in rows]
        """For each row, the groups that it leads to."""
        self.behind: list[set[int]] = [set() for _ in rows]
        """For each column, the groups that lead to it."""
        self.waiting = set(range(size))
        self.queue = [self._rank(i) for i in range(size)]
        heapify(self.queue)

    def _rank(self, i: int) -> tuple[float, int]:
        row = self.rows[i]
        return len(row) * len(self.users[i]) * (2 + budget.length(row.get(i, 0))) ** 0.5, i

    def next_pivot(self) -> tuple[int, int]:
        """The diagonal entry that promises the least work, or another in its row if that one is 0."""
        while True:
            queued = heappop(self.queue)
            if (k := queued[1]) in self.waiting and queued == self._rank(k):
                break
        usable = [j for j, entry in self.rows[k].items() if j < self.size and entry]
        if not usable:
            raise ZeroDivisionError("singular matrix")
        return k, k if k in usable else usable[0]

    def product(self, groups: Iterable[int], one: Poly) -> Poly:
        for group in groups:
            one = one * self.minors[group]
        return one

    def pivot(self, k: int, column: int) -> None:
        row, ahead, behind = self.rows[k], self.ahead[k], self.behind[column]
        pivot, merged = row[column], ahead & behind
        one, changed = pivot**0, self.users[column] - {k}
        rest = [(j, entry) for j, entry in row.items() if j != column]
        for i in changed:
            factor = -self.rows[i].pop(column)
            crossed = {j: pivot * entry for j, entry in self.rows[i].items()}
            for j, entry in rest:
                crossed[j] = crossed[j] + factor * entry if j in crossed else factor * entry
            if shared := ahead & self.ahead[i]:
                divisor = self.product(shared, one)
                crossed = {j: entry / divisor for j, entry in crossed.items()}
            self.rows[i], self.ahead[i] = crossed, (self.ahead[i] | ahead) - merged | {k}
        self.minors[k] = pivot / self.product(ahead - merged, one)
        for group in merged:
            del self.minors[group]
        self.waiting.remove(k)
        self.users[column] = set()
        columns = {j for j, _ in rest if j < self.size}
        for j in columns:
            self.users[j] = (self.users[j] | changed) - {k}
            self.behind[j] = (self.behind[j] | behind) - merged | {k}
        for i in (changed | columns | {column}) & self.waiting:
            heappush(self.queue, self._rank(i))
