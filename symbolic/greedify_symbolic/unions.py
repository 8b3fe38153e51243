"""Short conditions for the sets of parameter values on which some work has each of its results."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from flint import fmpq

from greedify_core.errors import LimitError
from greedify_core.ranges import Range
from greedify_symbolic.algebraic import sign
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Poly, divide, plain
from greedify_symbolic.spaces.base import ANY_SIGN, RELATIONS, SIGNS, Space
from greedify_symbolic.spaces.box import Constraint, Patch, is_empty
from greedify_symbolic.spaces.line import Line, merged
from greedify_symbolic.where import Relation, Where

H = TypeVar("H", bound=Hashable)

MAX_CASES = 300
_MOST_QUESTIONS = 1_500
"""How often to ask whether a set is empty. After that the conditions stay longer than they need be."""


def conditions(space: Space, work: Callable[[], H]) -> dict[H, Where]:
    """Each result that `work` has anywhere, with exactly where."""
    if isinstance(space, Line):
        stretches = merged(space.sweep(work))
        return {
            result: Where.any_of(x.interval.where() for x in stretches if x.result == result)
            for result in dict.fromkeys(x.result for x in stretches)
        }
    pieces = list(islice(space.sweep(work), MAX_CASES + 1))
    if len(pieces) > MAX_CASES:
        raise LimitError(f"the parameters split into more than {MAX_CASES} cases; fix some with --at")
    return {
        result: _Union([patch for patch, x in pieces if x != result]).of(
            [p for p, x in pieces if x == result]
        )
        for result in dict.fromkeys(result for _, result in pieces)
    }


class _Union:
    """Grows each patch as far as it stays clear of the patches outside, so that few are needed."""

    def __init__(self, outside: Sequence[Patch]) -> None:
        self._outside, self._questions = outside, 0

    def of(self, patches: Sequence[Patch]) -> Where:
        grown: list[Patch] = []
        for patch in sorted(patches, key=lambda x: sum(signs == SIGNS["=="] for _, signs in x.constraints)):
            if not any(self._covers(other, patch) for other in grown):
                wide = self._grown(patch)
                grown = [*(other for other in grown if not self._covers(wide, other)), wide]
        return Where.any_of(
            Where.all_of(_solved(x, patch.ranges) for x in patch.constraints) for patch in grown
        )

    def _grown(self, patch: Patch) -> Patch:
        kept = _joined(patch.constraints)
        for constraint in tuple(kept):
            fewer = [other for other in kept if other is not constraint]
            if self._is_clear(fewer):
                kept = fewer
        for position, (polynomial, signs) in enumerate(kept):
            for extra in sorted(ANY_SIGN - signs, key=abs) if len(signs) == 1 else ():
                wider = (polynomial, signs | {extra})
                if 0 in wider[1] and self._is_clear([*kept[:position], wider, *kept[position + 1 :]]):
                    kept[position] = wider
                    break
        return replace(patch, constraints=tuple(kept))

    def _is_clear(self, constraints: Sequence[Constraint]) -> bool:
        if any(_at_sample(constraints, other) for other in self._outside):
            return False
        return all(self._is_empty([*constraints, *other.constraints], other) for other in self._outside)

    def _covers(self, wide: Patch, patch: Patch) -> bool:
        if _at_sample(wide.constraints, patch) is False:
            return False
        escapes = ((polynomial, ANY_SIGN - signs) for polynomial, signs in wide.constraints)
        return all(self._is_empty([*patch.constraints, escape], patch) for escape in escapes)

    def _is_empty(self, constraints: Sequence[Constraint], patch: Patch) -> bool:
        if any(not s & t and p == q for i, (p, s) in enumerate(constraints) for q, t in constraints[:i]):
            return True
        self._questions += 1
        return self._questions <= _MOST_QUESTIONS and is_empty(constraints, patch.ranges)


def _joined(constraints: Sequence[Constraint]) -> list[Constraint]:
    """One constraint for each polynomial."""
    joined: dict[str, Constraint] = {}
    for polynomial, signs in constraints:
        _, before = joined.get(str(polynomial), (polynomial, ANY_SIGN))
        joined[str(polynomial)] = polynomial, before & signs
    return [*joined.values()]


def _solved(constraint: Constraint, ranges: Mapping[str, Range]) -> Relation:
    """As a bound on the first parameter in which it is linear with a slope of one sign, if there is one."""
    polynomial, signs = constraint
    names = tuple(ranges)
    for index, parameter in enumerate(polynomial.context().gens()):
        slope = plain(polynomial.derivative(index))
        for side in (1, -1) if polynomial.degrees()[index] == 1 else ():
            if _is_positive(slope * side, ranges):
                bound = divide(plain(parameter * slope - polynomial), slope)
                relation = RELATIONS[frozenset(side * x for x in signs)]
                return Relation(Exact(parameter, names), relation, Exact(bound, names))
    return Relation.with_zero(polynomial, RELATIONS[signs], names)


def _is_positive(polynomial: Poly, ranges: Mapping[str, Range]) -> bool:
    return polynomial > 0 if isinstance(polynomial, fmpq) else is_empty([(polynomial, SIGNS["<="])], ranges)


def _at_sample(constraints: Sequence[Constraint], patch: Patch) -> bool | None:
    """Whether they hold at the patch's sample point. None if that is not rational."""
    if not all(isinstance(value, fmpq) for value in patch.sample):
        return None
    return all(sign(polynomial(*patch.sample)) in signs for polynomial, signs in constraints)
