"""Show that a problem's numbers make sense for every allowed parameter value, or say where not."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from math import comb, prod
from typing import Any

from greedify_core.errors import InputError, LimitError, shortened
from greedify_core.formula import RELATIONS, Number, add, multiply, parameter, parameters_in, power, to_text
from greedify_core.polynomial import Monomial, Polynomial, Quotient
from greedify_core.ranges import Range

_ROUNDED = Fraction(1, 100)
_QUICK_TERMS = 5_000
_SOLVER_MILLISECONDS = 10_000


def where(number: Number, relation: str, ranges: Mapping[str, Range]) -> str | None:
    """Where `number relation 0` holds, as the end of a sentence; None if nowhere.

    The relation is `<` or `==`, and the number's divisors are known not to vanish.
    """
    if isinstance(number, Fraction):
        return "" if RELATIONS[relation](number, 0) else None
    return _where(number, relation, tuple((name, ranges[name]) for name in sorted(parameters_in(number))))


@lru_cache(maxsize=4096)
def require_sum_of_one(total: Number) -> None:
    if total == 1 or (quotient := expanded(total)).top == quotient.bottom:
        return
    is_close = isinstance(total, Fraction) and abs(total - 1) <= _ROUNDED
    hint = "; every number is exact, so write a third as 1/3" if is_close else ""
    raise InputError(f"the probabilities sum to {shortened(_simplest_text(total))}, not 1{hint}")


def _simplest_text(number: Number) -> str:
    quotient = expanded(number)
    if quotient.bottom.degrees():
        return to_text(number)
    terms = [
        multiply(value, *(parameter(x) if n == 1 else power(parameter(x), Fraction(n)) for x, n in monomial))
        for monomial, value in (quotient.top * (1 / quotient.bottom.terms[()])).terms.items()
    ]
    return to_text(add(*terms))


def expanded(number: Number) -> Quotient:
    try:
        return Quotient.of(number)
    except LimitError as error:
        raise InputError(str(error)) from None


@lru_cache(maxsize=4096)
def _where(number: Number, relation: str, pairs: tuple[tuple[str, Range], ...]) -> str | None:
    ranges = dict(pairs)
    quotient = expanded(number)
    tested = [quotient.top, quotient.bottom] if relation == "<" else [quotient.top]
    if relation == "<" and all(_plainly_not_negative(part, ranges) for part in tested):
        return None
    point = _find_point(tested, relation, ranges)
    if point is None:
        return None
    if relation == "<" and not quotient.bottom.degrees() and list(quotient.top.degrees().values()) == [1]:
        return f" for {_negative_half_line(quotient.top * quotient.bottom)}"
    return " at " + ", ".join(f"{name} = {value}" for name, value in point.items())


def _plainly_not_negative(polynomial: Polynomial, ranges: Mapping[str, Range]) -> bool:
    """True if no coefficient is negative once each range is mapped onto the positive half-line."""
    degrees = polynomial.degrees()
    if prod(degree + 1 for degree in degrees.values()) * len(polynomial.terms) > _QUICK_TERMS:
        return False
    for name, degree in degrees.items():
        lo, hi, t = ranges[name].lo, ranges[name].hi, Polynomial.variable(name)
        if lo is not None and hi is not None:
            images = [(t * hi + lo) ** k * _binomial(name, degree - k) for k in range(degree + 1)]
        elif lo is not None or hi is not None:
            shifted = t + lo if lo is not None else -t + (hi or 0)
            images = [shifted**k for k in range(degree + 1)]
        else:
            return False
        mapped = Polynomial({})
        for monomial, value in polynomial.terms.items():
            rest: Monomial = tuple(pair for pair in monomial if pair[0] != name)
            mapped = mapped + Polynomial({rest: value}) * images[dict(monomial).get(name, 0)]
        polynomial = mapped
    return all(value > 0 for value in polynomial.terms.values())


def _binomial(name: str, degree: int) -> Polynomial:
    return Polynomial({((name, k),) if k else (): Fraction(comb(degree, k)) for k in range(degree + 1)})


def _find_point(
    factors: list[Polynomial], relation: str, ranges: Mapping[str, Range]
) -> dict[str, str] | None:
    import z3

    def exact(value: Fraction) -> Any:
        return z3.RealVal(to_text(value))

    variables = {name: z3.Real(f"x{index}") for index, name in enumerate(ranges)}
    solver = z3.SolverFor("QF_NRA")
    solver.set(timeout=_SOLVER_MILLISECONDS)
    for name, bounds in ranges.items():
        if bounds.lo is not None:
            solver.add(RELATIONS[">=" if bounds.lo_closed else ">"](variables[name], exact(bounds.lo)))
        if bounds.hi is not None:
            solver.add(RELATIONS["<=" if bounds.hi_closed else "<"](variables[name], exact(bounds.hi)))
    sums = [
        z3.Sum(
            exact(Fraction(0)),
            *(
                z3.Product(exact(value), *(variables[name] for name, power in monomial for _ in range(power)))
                for monomial, value in factor.terms.items()
            ),
        )
        for factor in factors
    ]
    solver.add(RELATIONS[relation](z3.Product(sums), 0))
    answer = solver.check()
    if answer == z3.unknown:
        raise InputError(
            f"its sign was not settled within the limit of {_SOLVER_MILLISECONDS // 1000} seconds"
        )
    if answer == z3.unsat:
        return None
    values = {
        name: solver.model().eval(variable, model_completion=True) for name, variable in variables.items()
    }
    return {
        name: str(value) if z3.is_rational_value(value) else value.as_decimal(6).replace("?", "...")
        for name, value in values.items()
    }


def _negative_half_line(linear: Polynomial) -> str:
    (name,) = linear.degrees()
    slope = linear.terms[((name, 1),)]
    return f"{name} {'<' if slope > 0 else '>'} {to_text(-linear.terms.get((), Fraction(0)) / slope)}"
