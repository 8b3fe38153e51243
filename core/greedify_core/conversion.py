"""Exact numbers and conditions from text and from Python, NumPy and SymPy objects."""

from __future__ import annotations

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

from greedify_core import formula
from greedify_core.errors import InputError, quoted
from greedify_core.formula import Condition, Formula, Number
from greedify_core.parsing import parse_condition, parse_number


def to_number(value: Any) -> Number:
    """A float is read as the decimal that it prints as, so 0.1 is 1/10."""
    if isinstance(value, str):
        return parse_number(str(value))
    if isinstance(value, Formula) or (type(value) is Fraction and _has_plain_parts(value)):
        return value
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        # int() matters: a Fraction of NumPy integers overflows silently.
        return Fraction(int(value.numerator), int(value.denominator))
    if hasattr(value, "free_symbols"):
        return _from_sympy(value)
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        if value != value or abs(value) == float("inf"):
            raise InputError(f"expected a finite number, not {value}")
        return parse_number(str(value))
    raise InputError(f"expected a number or an expression, not {kind_of(value)}")


def _has_plain_parts(value: Fraction) -> bool:
    return type(value.numerator) is type(value.denominator) is int


def to_fraction(value: Any, what: str) -> Fraction:
    """An exact constant, such as the value of an option named by `what`."""
    try:
        number = to_number(value)
    except InputError as error:
        raise type(error)(f"{what}: {error}") from None
    if not isinstance(number, Fraction):
        raise InputError(f"{what} must be a number, not {quoted(number)}")
    return number


def to_whole(value: Any, what: str, least: int) -> int:
    """A count or a seed, from any type of integer."""
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {quoted(value)}")
    return int(value)


def to_condition(value: Any) -> Condition:
    if isinstance(value, Condition):
        return value
    if isinstance(value, str):
        return parse_condition(str(value))
    if getattr(value, "is_Relational", False):
        return Condition(value.rel_op, (to_number(value.lhs), to_number(value.rhs)))
    connective = type(value).__name__.lower()
    if hasattr(value, "free_symbols") and connective in ("and", "or", "not"):
        return Condition(connective, tuple(map(to_condition, value.args)))
    raise InputError(f"expected a condition such as 'p > 1/2', not {kind_of(value)}")


def kind_of(value: Any) -> str:
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, set | frozenset):
        return "a set"
    return "an empty value" if value is None or (isinstance(value, str) and not value) else quoted(value)


def _from_sympy(expression: Any) -> Number:
    if getattr(expression, "is_Symbol", False):
        return formula.parameter(expression.name)
    if getattr(expression, "is_Float", False):
        return parse_number(str(expression))
    for kind, build in (("is_Add", formula.add), ("is_Mul", formula.multiply), ("is_Pow", formula.power)):
        if getattr(expression, kind, False):
            return build(*map(to_number, expression.args))
    raise InputError(f"{quoted(expression)} is not a ratio of polynomials with rational coefficients")
