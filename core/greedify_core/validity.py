"""Show that a problem's numbers make sense for every allowed parameter value, or say where not."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import Any

from greedify_core.bernstein import signs_on
from greedify_core.errors import InputError, InputLimitError, LimitError, shortened
from greedify_core.formula import (
    RELATIONS,
    Number,
    add,
    multiply,
    parameter,
    parameters_in,
    power,
    to_text,
    value_at,
)
from greedify_core.limits import MAX_CHECKED_DEGREE
from greedify_core.polynomial import Polynomial, Quotient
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
    if total == 1 or not (expanded(total) - 1):
        return
    is_close = isinstance(total, Fraction) and abs(total - 1) <= _ROUNDED
    hint = "; every number is exact, so write a third as 1/3" if is_close else ""
    raise InputError(f"the probabilities sum to {shortened(_simplest_text(total))}, not 1{hint}")


def _simplest_text(number: Number) -> str:
    quotient, names = expanded(number), [*map(parameter, sorted(parameters_in(number)))]
    if quotient.divisors:
        return to_text(number)
    terms = [
        multiply(
            value, *(names[x] if n == 1 else power(names[x], Fraction(n)) for x, n in sorted(powers.items()))
        )
        for powers, value in quotient.top.terms()
    ]
    return to_text(add(*reversed(terms)))


def expanded(number: Number) -> Quotient:
    """Its variables are the number's parameters, in alphabetical order."""
    if getattr(number, "degree", 0) > MAX_CHECKED_DEGREE:
        raise InputLimitError(
            f"a probability, weight or divisor is past the limit of degree {MAX_CHECKED_DEGREE}"
        )
    variables = {
        name: Quotient(Polynomial.variable(i)) for i, name in enumerate(sorted(parameters_in(number)))
    }
    try:
        return Quotient(Polynomial.of(0)) + value_at(number, variables)
    except LimitError as error:
        raise InputLimitError(str(error)) from None


@lru_cache(maxsize=4096)
def _where(number: Number, relation: str, pairs: tuple[tuple[str, Range], ...]) -> str | None:
    ranges = dict(pairs)
    quotient = expanded(number)
    tested = [quotient.top, quotient.bottom] if relation == "<" else [quotient.top]
    if all(_plainly_never(part, -1 if relation == "<" else 0, ranges) for part in tested):
        return None
    point = _find_point(tested, relation, ranges)
    if point is None:
        return None
    if relation == "<" and not quotient.divisors and list(quotient.top.degrees.values()) == [1]:
        return f" for {_negative_half_line(quotient.top, list(ranges))}"
    return " at " + ", ".join(f"{name} = {value}" for name, value in point.items())


def _plainly_never(polynomial: Polynomial, sign: int, ranges: Mapping[str, Range]) -> bool:
    is_quick = prod(degree + 1 for degree in polynomial.degrees.values()) <= _QUICK_TERMS
    return is_quick and sign not in signs_on(polynomial, list(ranges.values()))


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
    numbered = list(variables.values())
    sums = [
        z3.Sum(
            exact(Fraction(0)),
            *(
                z3.Product(exact(value), *(numbered[x] for x, n in powers.items() for _ in range(n)))
                for powers, value in factor.terms()
            ),
        )
        for factor in factors
    ]
    solver.add(RELATIONS[relation](z3.Product(sums), 0))
    answer = solver.check()
    if answer == z3.unknown:
        raise InputLimitError(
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


def _negative_half_line(linear: Polynomial, names: list[str]) -> str:
    (variable,), slope = linear.degrees, linear.whole[max(linear.whole)]
    return (
        f"{names[variable]} {'<' if slope > 0 else '>'} {to_text(Fraction(-linear.whole.get(0, 0), slope))}"
    )
