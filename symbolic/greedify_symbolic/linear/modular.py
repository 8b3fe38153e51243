"""Systems in one parameter t, by a characteristic polynomial modulo primes.

Write A(t) = A₀ + tA₁ + t²A₂ + …, with the origin moved so that A₀ is regular. Then det A(t) is det A₀ times
the reversed characteristic polynomial of a companion matrix, and the tops N = det A · A⁻¹b follow power by
power from A·N = det A · b. Primes are taken until their product passes Hadamard's bound, so the lift by
Chinese remainders is exact. A prime that divides det A₀ is passed over.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from math import isqrt, prod
from operator import mul

from flint import fmpz, fmpz_mat, fmpz_poly, nmod_mat

from greedify_symbolic.scalars import Vector

PRIME_BITS = 60


def solve_modular(
    rows: Sequence[Vector], right: Sequence[Sequence[fmpz_poly]]
) -> tuple[list[list[fmpz_poly]], fmpz_poly]:
    """Tops over the determinant, for entries that are all `fmpz_poly`."""
    size, width = len(rows), len(right[0])
    degrees, by_row = line_degrees([{j: entry.degree() for j, entry in row.items()} for row in rows])
    origin, first = _regular_point(rows, sum(degrees))
    if origin:
        moved = fmpz_poly([origin, 1])
        rows = [{j: entry(moved) for j, entry in row.items()} for row in rows]
        right = [[entry(moved) for entry in side] for side in right]
    matrices = _by_power(rows, size)
    sides = _by_power([dict(enumerate(side)) for side in right], width)
    companion, length = _Companion(matrices, degrees, by_row), sum(degrees) + len(sides)
    primes = _primes_past(2 * _hadamard_bound(rows, right), first)
    lifted = _lifted([_image(matrices, sides, companion, first, length, p) for p in primes], primes)
    stride = size * width + 1
    found = [fmpz_poly(lifted[start::stride]) for start in range(stride)]
    if origin:
        found = [polynomial(fmpz_poly([-origin, 1])) for polynomial in found]
    return [found[i * width : (i + 1) * width] for i in range(size)], found[-1]


def line_degrees(rows: Sequence[dict[int, int]]) -> tuple[list[int], bool]:
    """The degree of each row (True) or of each column (False), whichever bounds the determinant's better."""
    by_row, by_column = [max([0, *row.values()]) for row in rows], [0] * len(rows)
    for row in rows:
        for j, degree in row.items():
            if degree > by_column[j]:
                by_column[j] = degree
    return (by_row, True) if sum(by_row) < sum(by_column) else (by_column, False)


def small_integers() -> Iterator[int]:
    """0, 1, −1, 2, −2, …"""
    return ((k + 1) // 2 * (1 if k % 2 else -1) for k in count())


def _regular_point(rows: Sequence[Vector], degree: int) -> tuple[int, fmpz]:
    for point, _ in zip(small_integers(), range(degree + 1)):
        matrix = fmpz_mat(len(rows), len(rows))
        for i, row in enumerate(rows):
            for j, entry in row.items():
                matrix[i, j] = entry(point)
        if determinant := matrix.det():
            return point, determinant
    raise ZeroDivisionError("singular matrix")


def _by_power(rows: Sequence[Vector], width: int) -> list[fmpz_mat]:
    length = max([1, *(len(entry) for row in rows for entry in row.values())])
    matrices = [fmpz_mat(len(rows), width) for _ in range(length)]
    for i, row in enumerate(rows):
        for j, entry in row.items():
            for matrix, coefficient in zip(matrices, entry.coeffs()):
                matrix[i, j] = coefficient
    return matrices


def _hadamard_bound(rows: Sequence[Vector], right: Sequence[Sequence[fmpz_poly]]) -> fmpz:
    """A bound on each top and on the determinant where |t| = 1, and so on their coefficients."""
    by_row, by_column = [0] * len(rows), [0] * len(rows)
    for i, row in enumerate(rows):
        for j, entry in row.items():
            square = sum(map(abs, map(int, entry.coeffs()))) ** 2
            by_row[i] += square
            by_column[j] += square
    minor = isqrt(min(prod(by_row), prod(by_column))) + 1
    return minor * (1 + sum(abs(c) for side in right for entry in side for c in entry.coeffs()))


class _Companion:
    """U, S and V with det A(t) = det A₀ · det(I − t(S − VA₀⁻¹U)), for A or its transpose.

    They have one index for each tᵏxⱼ below column j's degree, so a state without the parameter adds none.
    """

    def __init__(self, matrices: Sequence[fmpz_mat], degrees: Sequence[int], transposed: bool) -> None:
        self.transposed = transposed
        indices = [(j, k) for j, degree in enumerate(degrees) for k in range(degree)]
        size, order = len(degrees), len(indices)
        self.shift, self.u = fmpz_mat(order, order), fmpz_mat(size, order)
        picks = [fmpz_mat(order, size) for _ in range(max(2, len(matrices)) - 1)]
        for index, (j, k) in enumerate(indices):
            picks[k][index, j] = 1
            if k:
                self.shift[index, index - 1] = 1
        for matrix, pick in zip(matrices[1:], picks):
            self.u += (matrix.transpose() if transposed else matrix) * pick.transpose()
        self.v = picks[0]

    def determinant(self, inverse: nmod_mat, prime: int) -> list[int]:
        """The coefficients of det A(t) / det A₀."""
        inverse = inverse.transpose() if self.transposed else inverse
        through = nmod_mat(self.v, prime) * inverse * nmod_mat(self.u, prime)
        return (nmod_mat(self.shift, prime) - through).charpoly().coeffs()[::-1]


def _image(
    matrices: Sequence[fmpz_mat],
    sides: Sequence[fmpz_mat],
    companion: _Companion,
    first: fmpz,
    length: int,
    prime: int,
) -> Sequence[int]:
    """For each power of t in turn, the coefficient of every top and then of the determinant."""
    inverse = nmod_mat(matrices[0], prime).inv()
    scale = int(first % prime)
    determinant = [scale * value for value in companion.determinant(inverse, prime)] + [0] * len(sides)
    later, sources = ([inverse * nmod_mat(m, prime) for m in group] for group in (matrices[1:], sides))
    tops: list[nmod_mat] = []
    image = []
    for power in range(length):
        top = sources[0] * determinant[power]
        for k in range(1, min(power + 1, len(sources))):
            top += sources[k] * determinant[power - k]
        for matrix, earlier in zip(later, reversed(tops)):
            top -= matrix * earlier
        tops.append(top)
        image += top.entries()
        image.append(determinant[power])
    return array("Q", map(int, image))


@cache
def _prime_below(limit: int) -> int:
    return next(n for n in range(limit - 1, 1, -1) if fmpz(n).is_prime())


def _primes_past(bound: fmpz, coprime: fmpz) -> list[int]:
    primes, product, prime = [], 1, 2**PRIME_BITS
    while product <= bound:
        prime = _prime_below(prime)
        if coprime % prime:
            primes.append(prime)
            product *= prime
    return primes


def _lifted(images: Sequence[Sequence[int]], primes: Sequence[int]) -> list[int]:
    """The integers of least size with these remainders."""
    modulus = prod(primes)
    half, units = modulus // 2, [modulus // prime * pow(modulus // prime, -1, prime) for prime in primes]
    return [sum(map(mul, remainders, units), half) % modulus - half for remainders in zip(*images)]
