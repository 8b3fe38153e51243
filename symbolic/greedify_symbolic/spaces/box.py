"""The ranges of several parameters, or of none, split by the sign conditions that the work asks about.

A run follows one point. Each new question adds its answer to the run's conditions, and queues the
opposite answer, which gets a run of its own unless it is proved impossible.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly

from greedify_core import progress
from greedify_core.errors import LimitError
from greedify_core.ranges import Range
from greedify_symbolic.algebraic import Real, between, sign
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Poly, Scalar, parts, plain, rational_ends
from greedify_symbolic.spaces.base import ANY_SIGN, RELATIONS, SIGNS, Signs, Space, T
from greedify_symbolic.where import Relation, Where

MAX_PIECES = 2_000

Constraint: TypeAlias = tuple[fmpq_mpoly, Signs]
_Question: TypeAlias = tuple[str, fmpq_mpoly, Signs]


def find_point(constraints: Sequence[Constraint], ranges: Mapping[str, Range]) -> tuple[Real, ...] | None:
    if not constraints:
        return tuple(between(*rational_ends(bounds)) for bounds in ranges.values())
    from greedify_symbolic import feasibility

    return feasibility.find_point(constraints, list(ranges.values()))


@dataclass(frozen=True)
class Patch:
    ranges: Mapping[str, Range]
    constraints: tuple[Constraint, ...]
    sample: tuple[Real, ...]

    def point(self) -> dict[str, Real]:
        return dict(zip(self.ranges, self.sample))

    def exact(self, scalar: Scalar) -> Exact:
        return Exact(scalar, tuple(self.ranges))

    def where(self) -> Where:
        kept = list(self.constraints)
        for position in reversed(range(len(kept))):
            polynomial, allowed = kept[position]
            others = kept[:position] + kept[position + 1 :]
            if is_empty([*others, (polynomial, ANY_SIGN - allowed)], self.ranges):
                kept = others
        return replace(self, constraints=tuple(kept)).where_in_full()

    def where_in_full(self) -> Where:
        """With even those conditions that follow from the others."""
        return Where.all_of(
            Relation.with_zero(polynomial, RELATIONS[allowed], tuple(self.ranges))
            for polynomial, allowed in self.constraints
        )


def is_empty(constraints: Sequence[Constraint], ranges: Mapping[str, Range]) -> bool:
    """True only where that is proved."""
    try:
        return find_point(constraints, ranges) is None
    except LimitError:
        return False


class Box(Space):
    def __init__(self, ranges: Mapping[str, Range]) -> None:
        super().__init__(ranges)
        self._memory: dict[Hashable, list[tuple[list[tuple[_Question, bool]], Any]]] = {}
        self._pending: deque[tuple[tuple[Constraint, ...], Constraint | None]] = deque()
        """Each run that is still to come, with the opposite of its last condition."""
        self._implied: dict[int, Constraint] = {}
        """Conditions whose opposite has proved impossible. A search is quicker without them."""
        self._enter(())

    def _enter(self, constraints: tuple[Constraint, ...]) -> bool:
        sample = self._find_point(constraints)
        if sample is None:
            return False
        self._constraints, self._sample = constraints, sample
        self._images = self.ring.generators
        for polynomial, allowed in constraints:
            if allowed == SIGNS["=="]:
                self._eliminate(polynomial.compose(*self._images))
        self._images_key = str(self._images)
        self._trail: list[tuple[_Question, bool]] = []
        self._known: dict[str, Signs] = {}
        for polynomial, allowed in constraints:
            if not (reduced := polynomial.compose(*self._images)).is_constant():
                key, _, allowed = _question(reduced, allowed)
                self._known[key] = self._known.get(key, ANY_SIGN) & allowed
        return True

    def _find_point(self, constraints: Sequence[Constraint]) -> tuple[Real, ...] | None:
        return find_point([c for c in constraints if id(c) not in self._implied], self.ranges)

    def _eliminate(self, zero: fmpq_mpoly) -> None:
        """Use an equation to remove a parameter, where it gives one as a polynomial in the others."""
        generators = self.ring.generators
        for index in reversed(range(len(generators))):
            slope = plain(zero.derivative(index))
            if isinstance(slope, fmpq) and slope:
                solved = [*generators[:index], generators[index] - zero / slope, *generators[index + 1 :]]
                self._images = tuple(image.compose(*solved) for image in self._images)
                return

    def parameter(self, name: str) -> Scalar:
        return plain(self._images[self.ring.names.index(name)])

    def substituted(self, polynomial: Poly) -> Poly:
        if isinstance(polynomial, fmpq) or self._images is self.ring.generators:
            return plain(polynomial)
        return plain(polynomial.compose(*self._images))

    def _holds(self, scalar: Scalar, allowed: Signs) -> bool:
        top, bottom = map(self.substituted, parts(scalar))
        if not top:
            return 0 in allowed
        if allowed in (SIGNS["=="], SIGNS["!="]):
            vanishing = (factor for factor, _ in self._open_factors(top)[1])
            return any(self._ask(_question(factor, SIGNS["=="])) for factor in vanishing) == (0 in allowed)
        (above, upper), (below, lower) = map(self._open_factors, (top, bottom))
        # Only the parity of a power matters, and the bottom is not zero.
        factors = [f ** (2 - power % 2) for f, power in upper] + [f for f, power in lower if power % 2]
        if not factors:
            return above * below in allowed
        return self._ask(_question(prod(factors, start=above * below), allowed))

    def _open_factors(self, polynomial: Poly) -> tuple[int, list[tuple[fmpq_mpoly, int]]]:
        """The sign of the factors that plainly keep one throughout the ranges, and the other factors."""
        if isinstance(polynomial, fmpq):
            return sign(polynomial), []
        from greedify_symbolic.feasibility import plain_factors

        return plain_factors(polynomial, list(self.ranges.values()))

    def _ask(self, question: _Question) -> bool:
        key, polynomial, allowed = question
        possible = self._known.get(key, ANY_SIGN)
        if possible <= allowed or not possible & allowed:
            answer = possible <= allowed
        else:
            answer = self._branch(polynomial, allowed)
            self._known[key] = possible & allowed if answer else possible - allowed
        self._trail.append((question, answer))
        return answer

    def _branch(self, polynomial: fmpq_mpoly, allowed: Signs) -> bool:
        is_rational = all(isinstance(value, fmpq) for value in self._sample)
        answer = is_rational and sign(polynomial(*self._sample)) in allowed
        if not is_rational or (answer and allowed == SIGNS["=="]):
            # Leave a zero set if possible, so that the first piece is the generic one.
            outside = self._find_point([*self._constraints, (polynomial, ANY_SIGN - allowed)])
            if outside is None:
                return True
            self._sample, answer = outside, False
        taken = (polynomial, allowed if answer else ANY_SIGN - allowed)
        self._pending.append(((*self._constraints, (polynomial, ANY_SIGN - taken[1])), taken))
        self._constraints += (taken,)
        return answer

    def recall(self, key: Hashable, work: Callable[[], T]) -> T:
        known = self._memory.setdefault((key, self._images_key), [])
        for trail, result in known:
            if all(self._ask(question) == answer for question, answer in trail):
                return result
        start = len(self._trail)
        result = work()
        known.append(
            (list({(q[0], q[2]): (q, answer) for q, answer in self._trail[start:]}.values()), result)
        )
        return result

    def sweep(self, work: Callable[[], T]) -> Iterator[tuple[Patch, T]]:
        pending = self._pending = deque([((), None)])
        count, unsettled = 0, None
        while pending and count < MAX_PIECES:
            self._pending = pending
            constraints, opposite = pending.popleft()
            try:
                if not self._enter(constraints):
                    assert opposite is not None
                    self._implied[id(opposite)] = opposite
                    continue
            except LimitError as error:
                # The other pieces may still hold a counterexample.
                if unsettled:
                    raise
                unsettled = error
                continue
            result = work()
            yield Patch(self.ranges, self._constraints, self._sample), result
            count += 1
            progress.report("pieces of the parameter space", count)
        if pending:
            raise LimitError(f"the parameters split into more than {MAX_PIECES:,} cases; fix some with --at")
        if unsettled:
            raise unsettled

    def generic(self, work: Callable[[], T]) -> T:
        self._pending = deque()
        self._enter(())
        return work()


def _question(polynomial: fmpq_mpoly, allowed: Signs) -> _Question:
    lead = polynomial.leading_coefficient()
    monic = polynomial / lead
    return str(monic), monic, frozenset(value * sign(lead) for value in allowed)
