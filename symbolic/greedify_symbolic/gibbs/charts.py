"""Variables in which a Gibbs policy, and so all that its critic learns, is a rational function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from fractions import Fraction
from math import lcm, prod
from typing import TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from greedify_core.ranges import Range
from greedify_symbolic.algebraic import sign
from greedify_symbolic.gibbs.family import Family, parameter_name
from greedify_symbolic.scalars import ONE, ZERO, Poly, Scalar, Vector, add_multiple, divide, plain, terms

_SMALL = 100
"""The size up to which the chart with fewer variables is preferred, whatever its degree."""


class Chances:
    """A probability for each gap. Each has its own condition, which forces the policy to be Gibbs."""

    range = Range(Fraction(0), Fraction(1))

    def __init__(self, family: Family) -> None:
        self.family, problem = family, family.model.problem
        stated = [parameter_name(problem.policy[gap.state][gap.action]) for gap in family.gaps]
        own = {name for name in stated if name and name not in problem.model_parameters}
        self.names = (
            tuple(map(str, stated)) if len(own) == len(stated) else fresh("p", len(stated), problem.ranges)
        )
        self.vectors = [gap.vector for gap in family.gaps]
        """For each variable, the gap whose odds it sets."""
        self.degrees = [*Counter(j for slots in family.slots.values() for j in {*slots} - {None}).values()]

    @property
    def log_odds(self) -> Sequence[Sequence[fmpq]]:
        return self.family.logits.rows

    def chances(self, state: int, values: Sequence[Scalar]) -> list[Scalar]:
        slots = self.family.slots[state]
        rest = (ONE - sum((values[j] for j in slots if j is not None), ZERO)) / slots.count(None)
        return [rest if j is None else values[j] for j in slots]

    def odds(self, values: Sequence[Scalar]) -> list[Scalar]:
        gaps = zip(values, self.family.gaps)
        return [divide(value, self.chances(gap.state, values)[gap.reference]) for value, gap in gaps]

    def in_odds(self, top: Poly, bottom: Poly) -> list[fmpq_mpoly]:
        """The same ratio, where each probability is its odds over the sum of its state's odds."""
        groups, size = self.family.groups, len(self.names)
        members = [[j for j in group if j is not None] for group in groups]
        both = [_terms(part, size) for part in (top, bottom)]
        degrees = [max(sum(e[j] for j in own) for part in both for e in part) for own in members]
        odds = _context(size).gens()
        sums = [group[None] + sum(group[j] * odds[j] for j in own) for group, own in zip(groups, members)]

        def homogeneous(exponents: tuple[int, ...]) -> tuple[int, ...]:
            return (*exponents, *(n - sum(exponents[j] for j in own) for n, own in zip(degrees, members)))

        wider = _context(size + len(groups))
        return [
            wider.from_dict({homogeneous(e): c for e, c in part.items()}).compose(*odds, *sums)
            for part in both
        ]


class Powers:
    """An x = exp(g·θ) for each coordinate, with g so short that all odds are whole powers of the x."""

    range = Range(Fraction(0), None)

    def __init__(self, family: Family) -> None:
        self.family, logits = family, family.logits
        size = len(logits.gaps)
        self.names = fresh("x", size, family.model.problem.ranges)
        basis = [family.gaps[j].vector for j in logits.gaps]
        scales = [
            lcm(*(int(row[i].q) for row in logits.rows)) * sign(plain(vector[min(vector)]))
            for i, vector in enumerate(basis)
        ]
        self.vectors = [add_multiple({}, fmpq(1, scale), vector) for scale, vector in zip(scales, basis)]
        self.log_odds = [[fmpq(i == j, scale) for j in range(size + 1)] for i, scale in enumerate(scales)]
        powers = [[int((x * scale).p) for x, scale in zip(row, scales)] for row in logits.rows]
        self._exponents = {
            state: _from_zero([[0] * size if j is None else powers[j] for j in slots])
            for state, slots in family.slots.items()
        }
        self.degrees = [
            sum(max(e[i] for e in rows) for rows in self._exponents.values()) for i in range(size)
        ]

    def chances(self, state: int, values: Sequence[Scalar]) -> list[Scalar]:
        odds = [prod((x**e for x, e in zip(values, row)), start=ONE) for row in self._exponents[state]]
        total = sum(odds, ZERO)
        return [divide(own, total) for own in odds]

    def odds(self, values: Sequence[Scalar]) -> list[Scalar]:
        return list(values)

    def in_odds(self, top: Poly, bottom: Poly) -> list[fmpq_mpoly]:
        return [_context(len(self.names)).from_dict(_terms(part, len(self.names))) for part in (top, bottom)]


Chart: TypeAlias = Chances | Powers


def chart_of(family: Family) -> Chart:
    chances = Chances(family)
    if not family.has_numeric_gaps:
        return chances
    logits = family.logits
    if len(logits.gaps) == len(family.gaps) or any(row[-1] for row in logits.rows):
        return chances
    powers = Powers(family)
    return powers if likely_size(powers) <= max(likely_size(chances), _SMALL) else chances


def likely_size(chart: Chart) -> int:
    """Roughly how many terms a weight has, if the problem has loops."""
    return prod(3 * degree + 1 for degree in chart.degrees)


def policy_in(chart: Chart, values: Sequence[Scalar]) -> list[Vector]:
    """States that are never visited change nothing, and stay uniform."""
    family = chart.family
    return [
        dict(enumerate(chart.chances(state, values))) if state in family.slots else row
        for state, row in enumerate(family.uniform.policy)
    ]


def fresh(stem: str, count: int, taken: Collection[str]) -> tuple[str, ...]:
    names = (stem,) if count == 1 else tuple(f"{stem}{number + 1}" for number in range(count))
    return fresh(stem + "_", count, taken) if any(name in taken for name in names) else names


def _from_zero(rows: list[list[int]]) -> list[list[int]]:
    least = [*map(min, zip(*rows))]
    return [[e - low for e, low in zip(row, least)] for row in rows]


def _terms(polynomial: Poly, size: int) -> dict[tuple[int, ...], fmpq]:
    return {tuple(map(int, exponents)) or (0,) * size: value for exponents, value in terms(polynomial)}


def _context(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("y", size), "lex")
