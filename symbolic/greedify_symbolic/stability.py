"""What a linear system does from every start: the flow ż = Mz, or the iteration z ← Mz.

Both stay bounded exactly when no eigenvalue lies beyond the boundary (the imaginary axis, or the unit circle)
and those on it have no Jordan block. They converge when the only one on it is the resting one (0, or 1).
Routh's chain decides that from signs alone, so parameters pass through it.

A polynomial in the eigenvalue is a list of scalars, from the highest degree down.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Literal, TypeAlias

from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

from greedify_symbolic import budget
from greedify_symbolic.elimination import null_space
from greedify_symbolic.graphs import components
from greedify_symbolic.scalars import (
    ONE,
    ZERO,
    Poly,
    Scalar,
    Vector,
    add_multiple,
    divide,
    over_common_bottom,
    parts,
    plain,
    terms,
)
from greedify_symbolic.spaces.base import Space

Fate: TypeAlias = Literal["converges", "circles", "diverges"]
Coefficients: TypeAlias = list[Scalar]

_COST_OF_CANCELLING = 20
"""How many products of polynomials one step of arithmetic on their quotients is worth."""


def fate(matrix: Sequence[Vector], space: Space, *, flows: bool) -> Fate:
    """The worst that any start does. A system that `circles` stays bounded, but need not settle."""
    mirrored = _inverted if flows else _cayley
    resting, symmetric = 0, [ONE]
    with budget.task():
        for factor, exponent in _characteristic_factors(matrix, space):
            # Mirrored, the stable side is the left half-plane, and the resting eigenvalue is at infinity.
            image = _trimmed(mirrored(factor), space)
            resting += exponent * (len(factor) - len(image))
            part = routh(image, space)
            if part is None:
                return "diverges"
            symmetric = reduce(_product, [part] * exponent, symmetric)
        if resting > 1 and _nullity([ONE, ZERO if flows else -ONE], matrix, space) < resting:
            return "diverges"
        if not (degree := len(symmetric) - 1):
            return "converges"
        # Hermite–Biehler: g has only imaginary roots just when g + g′ is gcd(g, g′) times a stable part.
        slope = [ZERO, *((degree - i) * x for i, x in enumerate(symmetric[:-1]))]
        repeated = routh([x + y for x, y in zip(symmetric, slope)], space)
        if repeated is None:
            return "diverges"
        if repeated[1:] and _nullity(mirrored(_quotient(symmetric, repeated)), matrix, space) < degree:
            return "diverges"
    return "circles"


def routh(polynomial: Coefficients, space: Space) -> Coefficients | None:
    """The monic factor whose roots come in pairs ±s, or None unless all other roots have Re s < 0."""
    monic = [divide(x, polynomial[0]) for x in polynomial]
    upper, lower, degree = monic[0::2], monic[1::2], len(monic) - 1
    while lower and space.holds(lower[0], ">"):
        ratio = divide(upper[0], lower[0])
        pairs = zip_longest(upper[1:], lower[1:], fillvalue=ZERO)
        upper, lower, degree = lower, [x - _times(ratio, y) for x, y in pairs], degree - 1
    if not all(map(space.is_zero, lower)):
        return None
    return [ZERO if i % 2 else divide(upper[i // 2], upper[0]) for i in range(degree + 1)]


def _inverted(polynomial: Coefficients) -> Coefficients:
    """With roots 1/z."""
    return polynomial[::-1]


def _cayley(polynomial: Coefficients) -> Coefficients:
    """With roots (z + 1)/(z − 1). Like `_inverted`, it is its own inverse."""
    total, power = polynomial[:1], [ONE]
    for coefficient in polynomial[1:]:
        power = [x - y for x, y in zip([*power, ZERO], [ZERO, *power])]
        total = [x + y + coefficient * z for x, y, z in zip([*total, ZERO], [ZERO, *total], power)]
    return total


def _trimmed(polynomial: Coefficients, space: Space) -> Coefficients:
    return polynomial[next(i for i, x in enumerate(polynomial) if not space.is_zero(x)) :]


def _product(left: Coefficients, right: Coefficients) -> Coefficients:
    total = [ZERO] * (len(left) + len(right) - 1)
    for i, x in enumerate(left):
        for j, y in enumerate(right):
            total[i + j] = total[i + j] + _times(x, y)
    return total


def _quotient(dividend: Coefficients, monic: Coefficients) -> Coefficients:
    rest, length = [*dividend], len(dividend) - len(monic) + 1
    for i in range(length):
        for j, x in enumerate(monic[1:], i + 1):
            rest[j] = rest[j] - _times(rest[i], x)
    return rest[:length]


def _times(left: Scalar, right: Scalar) -> Scalar:
    budget.spend(_COST_OF_CANCELLING * budget.product(parts(left)[0], parts(right)[0]))
    return left * right


def _nullity(polynomial: Coefficients, matrix: Sequence[Vector], space: Space) -> int:
    """Of the polynomial's value at the matrix."""
    value: list[Vector] = [{} for _ in matrix]
    for coefficient in polynomial:
        value = _horner_step(matrix, value, coefficient)
    return len(null_space(value, len(matrix), space))


def _horner_step(matrix: Sequence[Vector], value: Sequence[Vector], constant: Scalar) -> list[Vector]:
    """matrix·value + constant·I."""
    rows = [add_multiple({}, constant, {i: ONE}) for i in range(len(matrix))]
    for total, row in zip(rows, matrix):
        for k, entry in row.items():
            if typical := next(iter(value[k].values()), None):
                budget.spend(len(value[k]) * budget.product(parts(entry)[0], parts(typical)[0]))
                add_multiple(total, entry, value[k])
    return rows


def _characteristic_factors(matrix: Sequence[Vector], space: Space) -> Iterator[tuple[Coefficients, int]]:
    """The irreducible factors of det(zI − M), with their exponents. No leading coefficient is 0."""
    for block in components(matrix):
        position = {index: number for number, index in enumerate(block)}
        within = [{position[j]: x for j, x in matrix[i].items() if j in position} for i in block]
        tops, bottom = over_common_bottom(x for row in within for x in row.values())
        cleared = map(plain, tops)
        coefficients = _characteristic([{j: next(cleared) for j in row} for row in within])
        yield from _factored([x * bottom ** (len(block) - i) for i, x in enumerate(coefficients)], space)


def _characteristic(matrix: Sequence[Vector]) -> list[Poly]:
    size = len(matrix)
    if all(isinstance(x, fmpq) for row in matrix for x in row.values()):
        bits = max((x.height_bits() for row in matrix for x in row.values()), default=0)
        budget.spend(5e-11 * size**4 * (bits + 16))
        return fmpq_mat([[row.get(j, ZERO) for j in range(size)] for row in matrix]).charpoly().coeffs()[::-1]
    # The method of Faddeev and LeVerrier divides by whole numbers only.
    coefficients, adjugate = [ONE], [dict[int, Poly]() for _ in matrix]
    for power in range(1, size + 1):
        adjugate = _horner_step(matrix, adjugate, coefficients[-1])
        products = (x * adjugate[j].get(i, ZERO) for i, row in enumerate(matrix) for j, x in row.items())
        coefficients.append(-sum(products, ZERO) / power)
    return coefficients


def _factored(polynomial: list[Poly], space: Space) -> Iterator[tuple[Coefficients, int]]:
    """Factors give far smaller conditions than their product does."""
    generators = space.ring.generators
    entries = {
        (power, *(exponents or [0] * len(generators))): value
        for power, coefficient in enumerate(reversed(polynomial))
        for exponents, value in terms(coefficient)
    }
    joint = fmpq_mpoly_ctx.get(("x", 1 + len(generators)), "lex").from_dict(entries)
    budget.spend(budget.product(joint, joint))
    for factor, exponent in joint.factor()[1]:
        coefficients = [ZERO] * (factor.degrees()[0] + 1)
        for (power, *exponents), value in factor.terms():
            for generator, count in zip(generators, exponents):
                value = value * generator ** int(count)
            coefficients[power] = coefficients[power] + value
        if coefficients[1:]:
            yield [*map(plain, reversed(coefficients))], exponent
