"""The signs of a polynomial on a box, read from its Bernstein coefficients."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from math import lcm, prod

from greedify_core.errors import LimitError
from greedify_core.polynomial import BITS, MASK, Polynomial
from greedify_core.ranges import Range
from greedify_core.signs import ANY, ZERO, Signs, sign_of

_MOST_COEFFICIENTS = 300_000


def signs_on(polynomial: Polynomial, box: Sequence[Range] | Mapping[int, Range]) -> Signs:
    """A set that holds every sign taken on the box. Here a range may be a single point."""
    degrees, whole = polynomial.degrees, polynomial.whole
    if any(box[variable].lo is None and box[variable].hi is None for variable in degrees):
        return ANY
    if prod(degree + 1 for degree in degrees.values()) > _MOST_COEFFICIENTS:
        raise LimitError(f"a polynomial is past the limit of {_MOST_COEFFICIENTS:,} Bernstein coefficients")
    for variable, degree in degrees.items():
        whole = _onto_half_line(whole, variable, degree, box[variable])
    signs = frozenset(map(sign_of, whole.values()))
    if len(signs) != 1:
        return ANY if signs else ZERO
    # With one sign, the polynomial vanishes only on a closed face that has no coefficient left.
    ends = {v: [power << BITS * v for power in _closed_ends(box[v], degree)] for v, degree in degrees.items()}
    mask = sum(MASK << BITS * variable for variable, closed in ends.items() if closed)
    left = {monomial & mask for monomial in whole}
    return signs if all(sum(face) in left for face in product(*filter(None, ends.values()))) else signs | ZERO


def sign_changes(polynomial: Polynomial, side: Range) -> int:
    """Descartes' bound on the roots inside a range, for one variable. It is exact when it is 0 or 1."""
    ((variable, degree),) = polynomial.degrees.items()
    whole = _onto_half_line(polynomial.whole, variable, degree, side)
    return sum((whole[a] > 0) != (whole[b] > 0) for a, b in pairwise(sorted(whole)))


def _closed_ends(side: Range, degree: int) -> list[int]:
    """The power of t whose coefficient is the value at each end that the range includes."""
    return [0] * side.hi_closed if side.lo is None else [0] * side.lo_closed + [degree] * side.hi_closed


def _onto_half_line(whole: Mapping[int, int], variable: int, degree: int, side: Range) -> dict[int, int]:
    """Put x = (a + bt)/(c(1 + dt)), which covers the range as t runs from 0 up, and clear the denominator."""
    end = side.hi if side.lo is None else side.lo
    assert end is not None
    a, c = end.as_integer_ratio()
    if side.lo is None or side.hi is None:
        b, d = -c if side.lo is None else c, 0
    else:
        c, d = lcm(c, side.hi.denominator), 1
        a, b = int(side.lo * c), int(side.hi * c)
    fibres: dict[int, dict[int, int]] = defaultdict(dict)
    for monomial, value in whole.items():
        power = monomial >> BITS * variable & MASK
        fibres[monomial - (power << BITS * variable)][power] = value
    totals: dict[int, list[int]] = {rest: [] for rest in fibres}
    row = [1]  # (1 + dt)ⁿ
    for n in range(degree + 1):  # Horner's rule
        for rest, total in totals.items():
            value = fibres[rest].get(degree - n, 0) * c**n
            totals[rest] = [a * x + b * y + value * z for x, y, z in zip([*total, 0], [0, *total], row)]
        row = [x + d * y for x, y in zip([*row, 0], [0, *row])]
    return {
        rest + (power << BITS * variable): x
        for rest, total in totals.items()
        for power, x in enumerate(total)
        if x
    }
