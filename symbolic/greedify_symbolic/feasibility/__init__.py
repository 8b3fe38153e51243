"""Decide whether polynomials can take given signs together, somewhere in a box of parameter values.

Factors, samples, exact elimination and Bernstein subdivision come first, and leave a proof that
the certificate checker can follow. z3 takes what they cannot settle.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from math import prod

from flint import fmpq_mpoly

from greedify_core.errors import LimitError
from greedify_core.ranges import Range
from greedify_core.signs import ANY, Signs, sign_of
from greedify_symbolic import budget, effort
from greedify_symbolic.algebraic import Real
from greedify_symbolic.feasibility.boxes import Box, Side, atom
from greedify_symbolic.feasibility.node import Facts, Node
from greedify_symbolic.feasibility.points import Point
from greedify_symbolic.feasibility.search import Outcome, Search
from greedify_symbolic.feasibility.steps import Proof

__all__ = ["Point", "decide", "find_point", "plain_factors", "without_solver"]

Constraints = Sequence[tuple[fmpq_mpoly, Signs]]

_SOLVER_SECONDS = 5
_LEAST_MICROSECONDS = 1e4
_may_ask_z3: ContextVar[bool] = ContextVar("may_ask_z3", default=True)


@contextmanager
def without_solver() -> Iterator[None]:
    """Inside, a question that only z3 could settle raises `LimitError`."""
    token = _may_ask_z3.set(False)
    try:
        yield
    finally:
        _may_ask_z3.reset(token)


def find_point(constraints: Constraints, ranges: Sequence[Range]) -> tuple[Real, ...] | None:
    """A point where each polynomial has one of its allowed signs, or None if there is none.

    `ranges` follows the polynomials' variables. Raises `LimitError` if the question stays open.
    """
    outcome = decide(constraints, ranges, proves=False)
    return outcome.numbers() if isinstance(outcome, Point) else None


def decide(constraints: Constraints, ranges: Sequence[Range], *, proves: bool = True) -> Point | Proof:
    """A point, or a proof that there is none. Without `proves` the answer is as sure, but has gaps."""
    facts: Facts = {}
    for polynomial, signs in constraints:
        subject = atom(polynomial)
        facts[subject] = facts.get(subject, ANY) & signs
    if not all(facts.values()):
        return []
    for outcome in _attempts(_box(tuple(ranges)), facts, proves):
        if isinstance(outcome, list) or (outcome is not None and outcome.satisfies(facts)):
            return outcome
        if effort.remaining() <= 0:
            raise LimitError(
                f"its signs over {len(ranges)} parameters cost too much; give a policy, or fix some with --at"
            )
    degree = max(fact.polynomial.total_degree() for fact in facts)
    raise LimitError(
        f"the signs of polynomials of degree up to {degree} in {len(ranges)} parameters were settled neither "
        f"by subdivision nor by z3 in {_SOLVER_SECONDS} s; fix a parameter with --at"
    )


def plain_factors(
    polynomial: fmpq_mpoly, ranges: Sequence[Range]
) -> tuple[int, list[tuple[fmpq_mpoly, int]]]:
    """The sign of the factors whose Bernstein coefficients fix one on the ranges, and the other factors."""
    if len(polynomial) > budget.FREE_TERMS:
        budget.spend(len(polynomial) * budget.PER_FACTORED_TERM)
    box, subject = _box(tuple(ranges)), atom(polynomial)
    if len(signs := subject.signs(box)) == 1:
        return min(signs), []
    content, factors = subject.factors
    fixed = prod(min(f.signs(box)) ** power for f, power in factors if len(f.signs(box)) == 1)
    return sign_of(content) * fixed, [(f.polynomial, power) for f, power in factors if len(f.signs(box)) > 1]


@lru_cache(maxsize=64)
def _box(ranges: tuple[Range, ...]) -> Box:
    return tuple(map(Side.of, ranges))


def _attempts(box: Box, facts: Facts, proves: bool) -> Iterator[Outcome]:
    def search(bisections: int, microseconds: float, *, eliminates: bool) -> Outcome:
        allowed = min(microseconds, max(1e6 * effort.remaining(), _LEAST_MICROSECONDS)) + 20 * size
        searcher = Search(bisections, allowed, eliminates, proves)
        outcome = searcher.run(Node(box, dict(facts)))
        effort.spend(1e-6 * (allowed - max(searcher.effort, 0)))
        return outcome

    def solve(seconds: float) -> Outcome:
        from greedify_symbolic.feasibility.solver import ask_z3

        seconds = min(seconds, max(effort.remaining(), _SOLVER_SECONDS / 20))
        outcome = ask_z3(box, facts, seconds)
        effort.spend(seconds if outcome is None else _SOLVER_SECONDS / 100)
        return outcome

    size = sum(fact.size * len(fact.variables) for fact in facts)
    yield search(2, _LEAST_MICROSECONDS, eliminates=False)
    yield search(4, 5e4, eliminates=True)
    yield search(8, 1e5, eliminates=False)
    if proves or not _may_ask_z3.get():
        yield search(12, 1e6, eliminates=True)
        yield search(30, 2e6, eliminates=False)
    if not _may_ask_z3.get():
        return
    if not proves:
        yield solve(_SOLVER_SECONDS / 20)
        yield search(30, 2e6, eliminates=False)
        yield search(12, 1e6, eliminates=True)
    yield solve(_SOLVER_SECONDS)
