"""Bounds on the probabilities of all the Gibbs policies in a cell, and on their quotients."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from math import prod
from typing import TypeAlias

from flint import arb

from greedify_symbolic.gibbs.family import Family
from greedify_symbolic.gibbs.intervals import INFINITY, Box, Interval, linear, span

Chance: TypeAlias = tuple[int, int | None]
"""The number of a group of states, and one of its gaps."""
Factors: TypeAlias = tuple[Chance, ...]


class CellPolicy:
    def __init__(self, family: Family, cell: Box, beta: Interval) -> None:
        self._logits, self._point = family.logits, (*cell[: len(family.logits.gaps)], beta)
        odds = {j: side.exp() for j, side in zip(family.logits.sides, cell)}
        self._groups = [_chances(group, odds) for group in family.groups]
        self._quotients: dict[tuple[Factors, Factors], arb] = {}

    def __getitem__(self, chance: Chance) -> Interval:
        return self._groups[chance[0]][chance[1]]

    def quotient(self, above: Factors, below: Factors) -> arb:
        """Of two products of probabilities. What they share cancels, however wide its range."""
        if (above, below) not in self._quotients:
            tops, bottoms = (
                [*(Counter(a) - Counter(b)).elements()] for a, b in ((above, below), (below, above))
            )
            lo, hi = self._bounds(tops, bottoms)
            if not hi < 2 * lo:
                other = self._by_log_odds(tops, bottoms)
                lo, hi = max(lo, other.lo), min(hi, other.hi)
            self._quotients[above, below] = lo.union(hi)
        return self._quotients[above, below]

    def _bounds(
        self, tops: Sequence[Chance], bottoms: Sequence[Chance], scale: Interval | None = None
    ) -> Interval:
        least, most = scale or (arb(1), arb(1))
        lo = prod((self[own].lo for own in tops), start=least) / prod(self[own].hi for own in bottoms)
        hi = prod((self[own].hi for own in tops), start=most) / prod(self[own].lo for own in bottoms)
        return Interval(lo.lower() if lo > 0 else arb(0), hi.upper() if hi.is_finite() else INFINITY)

    def _by_log_odds(self, tops: Sequence[Chance], bottoms: Sequence[Chance]) -> Interval:
        """Each probability is its group's likeliest times an exponential, and those exponents add exactly."""
        exponent = [0] * len(self._point)
        leaders: tuple[list[Chance], list[Chance]] = [], []
        for sign, chances, found in zip((1, -1), (tops, bottoms), leaders):
            for group, gap in chances:
                leader = max(self._groups[group].items(), key=lambda item: item[1].lo)[0]
                found.append((group, leader))
                for j, factor in ((gap, sign), (leader, -sign)):
                    if j is not None:
                        exponent = [x + factor * y for x, y in zip(exponent, self._logits.rows[j])]
        return self._bounds(*leaders, span(linear(exponent), self._point).exp())


def _chances(group: Mapping[int | None, int], odds: Mapping[int, Interval]) -> dict[int | None, Interval]:
    """An action is likeliest when its own odds are highest and all others' lowest."""
    ends = {j: Interval(arb(1), arb(1)) if j is None else odds[j] for j in group}
    chances = {}
    for j, own in ends.items():
        least, most = (sum((group[k] * ends[k][end] for k in group if k != j), arb(0)) for end in (0, 1))
        lo = 1 / (group[j] + most / own.lo) if own.lo > 0 and most.is_finite() else arb(0)
        hi = 1 / (group[j] + least / own.hi) if own.hi.is_finite() else 1 / arb(group[j])
        chances[j] = Interval(lo.lower() if lo > 0 else arb(0), hi.upper() if hi.is_finite() else arb(1))
    return chances
