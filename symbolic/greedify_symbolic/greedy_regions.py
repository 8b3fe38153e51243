"""Which action is greedy at the fitted weights, as the parameters vary."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from math import prod

from flint import fmpq

from greedify_core.method import Method
from greedify_symbolic import budget
from greedify_symbolic.algebraic import sign
from greedify_symbolic.fit import Fit, Outcome
from greedify_symbolic.greedy import Choice, Greedy
from greedify_symbolic.scalars import ONE, Poly, Scalar, factors, parts, plain
from greedify_symbolic.spaces.base import ANY_SIGN, SIGNS, Signs
from greedify_symbolic.spaces.box import is_empty
from greedify_symbolic.spaces.line import Interval, merged
from greedify_symbolic.study import Study
from greedify_symbolic.where import Relation, Where

_WORTH_SIMPLIFYING = 300
"""The most terms of a factor whose sign is looked into."""
_WORTH_FACTORING = 3_000
_WORTH_MULTIPLYING = 3_000
_NO_CHOICE = Choice((), False)


@dataclass(frozen=True)
class GreedyInterval:
    interval: Interval
    actions: tuple[int, ...]
    """All that tie for the best, or none where there is no θ*."""
    outcome: Outcome
    by_least_norm: tuple[Interval, ...]
    """Where in it the choice rests on taking the least-norm fit."""


def choice_here(study: Study, method: Method, state: int) -> tuple[Choice, Outcome]:
    greedy = study.greedy(method)
    return greedy.choice(state) if greedy else _NO_CHOICE, study.fit(method).outcome


def partition(study: Study, method: Method, state: int) -> list[GreedyInterval]:
    """The range of the only parameter, split where a state's greedy actions change."""
    pieces = study.space.sweep(lambda: choice_here(study, method, state))
    found = []
    for stretch in merged(pieces, key=lambda result: (result[0].actions, result[1])):
        loose = merged((interval, None) for interval, (choice, _) in stretch.pieces if choice.by_least_norm)
        choice, outcome = stretch.result
        found.append(
            GreedyInterval(stretch.interval, choice.actions, outcome, tuple(s.interval for s in loose))
        )
    return found


class Conditions:
    """With several parameters: when each action is chosen, wherever a formula for θ* holds."""

    def __init__(self, study: Study, critic: str) -> None:
        self._space = study.space
        self._lookahead = study.space.generic(lambda: study.lookahead(critic))
        self._polynomials: dict[str, Poly] = {}
        self._is_impossible = cache(self._proved_impossible)

    def of(self, fit: Fit) -> list[list[tuple[Where, bool]]]:
        """By state and action, each with whether it may rest on taking the least-norm fit."""
        assert fit.theta is not None
        greedy = Greedy(self._lookahead, fit.theta, self._space, fit.free)
        with budget.task():
            return [
                [(self._condition(greedy, state, a), any(greedy.slopes(state, a))) for a in range(len(moves))]
                for state, moves in enumerate(self._lookahead.model.moves)
            ]

    def _condition(self, greedy: Greedy, state: int, action: int) -> Where:
        relations, names = [], self._space.ring.names
        for rival, relation in self._lookahead.rivals(state, action):
            constant, powers = self._deciding_part(greedy.advantage(state, action, rival))
            if prod(len(factor) ** exponent for factor, exponent in powers) > _WORTH_MULTIPLYING:
                relations.append(Relation.of_product(constant, powers, relation, names))
                continue
            product = plain(prod((factor**exponent for factor, exponent in powers), start=constant))
            if self._never(product, SIGNS[relation]):
                return Where(())
            if not self._never(product, ANY_SIGN - SIGNS[relation]):
                relations.append(Relation.with_zero(product, relation, names))
        return Where.all_of({str(relation): relation for relation in relations}.values())

    def _deciding_part(self, advantage: Scalar) -> tuple[fmpq, list[tuple[Poly, int]]]:
        """A constant and powers whose product has the same sign, without the factors whose sign is fixed."""
        constant, powers = ONE, []
        # A factor of the bottom is not 0 where the formula holds, so it may touch 0 elsewhere.
        for polynomial, (low, high) in zip(parts(advantage), (("<=", ">="), ("<", ">"))):
            size = budget.length(polynomial)
            budget.spend(size * budget.PER_FACTORED_TERM)
            scale, found = factors(polynomial) if size <= _WORTH_FACTORING else (ONE, [(polynomial, 1)])
            constant *= sign(scale)
            for factor, exponent in found:
                exponent = exponent if low == "<=" else exponent % 2
                if not exponent or self._never(factor, SIGNS[low]):
                    continue
                if self._never(factor, SIGNS[high]):
                    constant *= (-1) ** exponent
                else:
                    powers.append((factor, exponent))
        return constant, powers

    def _never(self, polynomial: Poly, allowed: Signs) -> bool:
        if isinstance(polynomial, fmpq):
            return sign(polynomial) not in allowed
        if len(polynomial) > _WORTH_SIMPLIFYING:
            return False
        self._polynomials[key := str(polynomial)] = polynomial
        return self._is_impossible(key, allowed)

    def _proved_impossible(self, key: str, allowed: Signs) -> bool:
        return is_empty([(self._polynomials[key], allowed)], self._space.ranges)
