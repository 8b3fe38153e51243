"""The limit on the work of one closed form.

A closed form can have more terms than any machine holds, and FLINT cannot be interrupted. So each large
operation states its cost first, and one that would pass the budget raises `LimitError` before it starts.
Costs are estimates in seconds, made from sizes alone: the same problem is refused on every machine.

Each `task`, such as one solve or one fit, has `USUAL` seconds. For closed forms that are only nice to have,
a caller sets a lower total for all the work inside:

    with budget.limited(budget.BRIEF):
        ...
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from math import comb, prod
from typing import Any

from flint import fmpq_mpoly, fmpq_poly, fmpz_poly

from greedify_core.errors import LimitError

USUAL = 60.0
BRIEF = 3.0
FREE_TERMS = 200
"""An operation on fewer terms than this costs less than estimating it would."""
PER_FACTORED_TERM = 2e-5

_PER_BYTE = 2e-8
"""The charge for each byte of a result, which holds the usual budget's memory to about a gigabyte."""
_POLYNOMIALS = frozenset({fmpz_poly, fmpq_poly, fmpq_mpoly})

_left: ContextVar[list[float] | None] = ContextVar("budget", default=None)


class TooLargeError(LimitError):
    """A closed form is past the budget."""


@contextmanager
def limited(seconds: float) -> Iterator[None]:
    """Let all the work inside cost this much in total."""
    token = _left.set([seconds])
    try:
        yield
    finally:
        _left.reset(token)


def task() -> AbstractContextManager[None]:
    """The usual budget, unless one is in force."""
    return limited(USUAL) if _left.get() is None else nullcontext()


def remaining() -> float:
    left = _left.get()
    return USUAL if left is None else left[0]


def spend(seconds: float) -> None:
    if seconds > remaining():
        raise TooLargeError("the closed form is too large; give a policy, or fix parameters with --at")
    if left := _left.get():
        left[0] -= seconds


def length(polynomial: Any) -> int:
    return len(polynomial) if type(polynomial) in _POLYNOMIALS else 1


def bits(polynomial: Any) -> int:
    """The size of a typical coefficient."""
    if isinstance(polynomial, fmpq_mpoly):
        return polynomial.coefficient(len(polynomial) // 2).height_bits() if polynomial else 0
    if isinstance(polynomial, fmpq_poly):
        return polynomial[len(polynomial) // 2].height_bits()
    return polynomial.height_bits()


def product(left: Any, right: Any) -> float:
    """The cost of one product, or of the exact division that undoes it."""
    m, n, u, v = length(left), length(right), 1 + bits(left) / 64, 1 + bits(right) / 64
    schoolbook = m * n * (8 + 2 * u * v)
    if isinstance(left, fmpq_mpoly):
        return 1e-9 * (1500 + schoolbook)
    return 1e-9 * (400 + min(schoolbook, 15 * ((m + n) * (u + v)) ** 1.25))


def spend_on_product(left: Any, right: Any, kept: bool) -> None:
    """Charge for the time, and for the memory if the result is kept. If it is not, it must still fit."""
    pairs = length(left) * length(right)
    several = isinstance(left, fmpq_mpoly) and isinstance(right, fmpq_mpoly)
    if several and pairs < 5000:
        return spend(pairs * (2e-7 if kept else 2e-8))
    size, seconds = 16 + (bits(left) + bits(right)) / 8, product(left, right)
    terms = length(left) + length(right)
    if several:
        count, degree = left.context().nvars(), int(left.total_degree() + right.total_degree())
        box = min(prod(int(a + b + 1) for a, b in zip(left.degrees(), right.degrees())), 10**30)
        terms, size = min(box, pairs, comb(degree + count, count)), size + 24 + count
        # FLINT packs a product that fills its box into one of whole numbers.
        seconds = min(seconds, 2e-8 * box * size)
    memory = _PER_BYTE * terms * size
    return spend(seconds + memory * (kept or seconds + memory > remaining()))


def common_factor(left: Any, right: Any) -> float:
    """The cost of cancelling two polynomials."""
    terms, words = length(left) + length(right), 1 + (bits(left) + bits(right)) / 128
    if isinstance(left, fmpq_mpoly):
        return 1e-7 * terms * (left.context().nvars() + words)
    return 2e-8 * terms**1.3 * words
