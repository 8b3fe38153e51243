"""What a linear recurrence does for ever: whether it stays positive, and whether it stays bounded.

A sequence is given by its first terms and a monic polynomial whose coefficients annihilate it. The roots
are enclosed in balls, so each answer is a proof, and a failure to prove says nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from flint import acb, acb_mat, arb, ctx, fmpq, fmpq_mat, fmpq_poly


def annihilator(vectors: Sequence[Sequence[fmpq]]) -> fmpq_poly:
    """The least one of an orbit z, Tz, T²z, ..., which is given for longer than its dimension."""
    echelon, rank = fmpq_mat(vectors).transpose().rref()
    return fmpq_poly([*(-echelon[row, rank] for row in range(rank)), 1])


def fate(polynomial: fmpq_poly) -> Literal["converges", "diverges", "unknown"]:
    """Of a sequence whose least annihilator this is."""
    settled = True
    for factor, exponent in polynomial.numer().factor()[1]:
        if order := factor.is_cyclotomic():
            if exponent > 1:
                return "diverges"
            settled &= order == 1
            continue
        with ctx.workprec(64 + 2 * factor.height_bits()):
            sizes = [abs(root) for root, _ in factor.complex_roots()]
        if any(size > 1 for size in sizes):
            return "diverges"
        settled &= all(size < 1 for size in sizes)
    return "converges" if settled else "unknown"


def limit(terms: Sequence[fmpq], polynomial: fmpq_poly) -> fmpq:
    """Of a convergent sequence whose annihilator has the root 1: the other factor removes all that decays."""
    decaying = polynomial / fmpq_poly([-1, 1])
    return sum(c * term for c, term in zip(decaying.coeffs(), terms)) / decaying(1)


def stays_positive(terms: Sequence[fmpq], polynomial: fmpq_poly, strict: bool, precision: int) -> bool:
    """Whether every term is proved to be above 0, or at least 0. More terms than the degree are given."""
    if not all(term > 0 if strict else term >= 0 for term in terms):
        return False
    degree = polynomial.degree()
    generating_top = (polynomial * fmpq_poly([*terms[:degree]][::-1])).right_shift(degree)
    own = polynomial / polynomial.gcd(generating_top)
    skipped = next(power for power, coefficient in enumerate(own.coeffs()) if coefficient)
    own = own.right_shift(skipped)
    if own.degree() == 0:
        return not strict
    with ctx.workprec(precision):
        return _leading_mode_wins(terms[skipped:], own)


def _leading_mode_wins(terms: Sequence[fmpq], polynomial: fmpq_poly) -> bool:
    """Write term k as Σ c·kʲ·λᵏ. After the given terms, one positive mode outweighs all that oppose it."""
    modes = [
        (root, power) for root, multiplicity in polynomial.complex_roots() for power in range(multiplicity)
    ]
    basis = acb_mat([[root**k * k**power for root, power in modes] for k in range(len(modes))])
    try:
        sizes = basis.solve(acb_mat([[acb(term)] for term in terms[: len(modes)]])).entries()
    except ZeroDivisionError:
        return False
    lead = max(range(len(modes)), key=lambda i: (abs(modes[i][0]).mid(), modes[i][1]))
    (top, top_power), first = modes[lead], arb(len(terms))
    if not _is_positive(top):
        return False
    opposed = arb(0)
    for index, ((root, power), size) in enumerate(zip(modes, sizes)):
        if index == lead or (_is_positive(root) and size.real > 0):
            continue
        ratio = arb(1) if root is top else abs(root) / top.real
        if root is not top and not ratio * (1 + 1 / first) ** max(power - top_power, 0) < 1:
            return False
        opposed += abs(size) * first ** (power - top_power) * ratio ** len(terms)
    return bool(sizes[lead].real > opposed)


def _is_positive(root: acb) -> bool:
    return bool(root.imag.is_zero() and root.real > 0)
