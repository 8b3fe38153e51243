"""Exact expressions and conditions, as immutable trees that any arithmetic can evaluate.

A number in a problem is a `Fraction`, or a `Formula` where it holds a parameter. Nothing is ever
cancelled, so `p/p` still divides by p.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, TypeAlias

from greedify_core.errors import InputError, InputLimitError
from greedify_core.limits import MAX_DEGREE, MAX_DIGITS, MAX_NESTING

LEAVES = ("parameter", "theta", "v", "J")
RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


@dataclass(frozen=True)
class Formula:
    """A leaf (`parameter`, `theta`, `v`, `J`) or an operation (`add`, `mul`, `neg`, `inv`, `pow`).

    A leaf's `args` hold its name or index. Build operations with the functions below, which fold constants.
    """

    op: str
    args: tuple[Any, ...] = ()
    degree: int = field(default=1, compare=False, repr=False)
    digits: float = field(default=0.0, compare=False, repr=False)
    depth: int = field(default=0, compare=False, repr=False)

    @cached_property
    def leaves(self) -> frozenset[Formula]:
        if self.op in LEAVES:
            return frozenset([self])
        return frozenset().union(*(arg.leaves for arg in self.args if isinstance(arg, Formula)))

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.args))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the cached values: a leaf is among its own leaves, and hashes differ between processes.
        return Formula, (self.op, self.args, self.degree, self.digits, self.depth)

    def __str__(self) -> str:
        return to_text(self)


Number: TypeAlias = Fraction | Formula


@dataclass(frozen=True)
class Condition:
    """A relation between two numbers (`op` in `RELATIONS`), or `and`, `or` or `not` of conditions."""

    op: str
    args: tuple[Any, ...]

    def numbers(self) -> Iterator[Number]:
        if self.op in RELATIONS:
            yield from self.args
        else:
            for part in self.args:
                yield from part.numbers()

    def map(self, change: Callable[[Number], Number]) -> Condition:
        if self.op in RELATIONS:
            return Condition(self.op, tuple(map(change, self.args)))
        return Condition(self.op, tuple(part.map(change) for part in self.args))

    def __str__(self) -> str:
        if self.op in RELATIONS:
            return f" {self.op} ".join(map(to_text, self.args))
        if not self.args:
            return "always" if self.op == "and" else "never"
        parts = [str(part) if part.op in RELATIONS else f"({part})" for part in self.args]
        return f"not {parts[0]}" if self.op == "not" else f" {self.op} ".join(parts)


ALWAYS = Condition("and", ())
NEVER = Condition("or", ())


def parameter(name: str) -> Formula:
    return Formula("parameter", (name,))


def parameters_in(number: Number) -> set[str]:
    if isinstance(number, Fraction):
        return set()
    return {leaf.args[0] for leaf in number.leaves if leaf.op == "parameter"}


def _digits(number: Number) -> float:
    if isinstance(number, Formula):
        return number.digits
    return math.log10(max(abs(number.numerator), number.denominator))


def require_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise InputLimitError(f"a number here is past the limit of {MAX_DIGITS:,} digits")


def decimal(text: str) -> Fraction:
    """From digits with an optional point and exponent."""
    mantissa, _, exponent = text.lower().partition("e")
    require_digits(len(mantissa) + abs(float(exponent or 0)))
    return Fraction(Decimal(text))


def _operation(op: str, args: tuple[Any, ...], degree: int, digits: float) -> Formula:
    require_digits(digits)
    depth = 1 + max(arg.depth for arg in args if isinstance(arg, Formula))
    if degree > MAX_DEGREE:
        raise InputLimitError(f"the expression is past the limit of degree {MAX_DEGREE:,}")
    if depth > 3 * MAX_NESTING:
        raise InputLimitError(f"the expression is past the limit of {MAX_NESTING} levels of nesting")
    return Formula(op, args, degree, digits, depth)


def _product(factors: Iterable[Fraction]) -> Fraction:
    product = Fraction(1)
    for factor in factors:
        product *= factor
        require_digits(_digits(product))
    return product


def total(terms: Iterable[Fraction]) -> Fraction:
    """A sum that reduces once, where adding fractions in turn reduces at every step."""
    top, bottom = 0, 1
    for term in terms:
        numerator, denominator = term.as_integer_ratio()
        if bottom % denominator:
            common = math.lcm(bottom, denominator)
            require_digits(math.log10(common))
            top, bottom = top * (common // bottom), common
        top += numerator * (bottom // denominator)
    return Fraction(top, bottom)


def add(*terms: Number) -> Number:
    constant = total(term for term in terms if isinstance(term, Fraction))
    formulas = [term for term in terms if isinstance(term, Formula)]
    if not formulas:
        return constant
    ordered: tuple[Number, ...]
    ordered = (constant, *formulas) if isinstance(terms[0], Fraction) else (*formulas, constant)
    kept = tuple(term for term in ordered if term != 0)
    if len(kept) == 1:
        return kept[0]
    return _operation("add", kept, max(term.degree for term in formulas), max(map(_digits, kept)) + 1)


def multiply(*factors: Number) -> Number:
    constant = _product(factor for factor in factors if isinstance(factor, Fraction))
    formulas = [factor for factor in factors if isinstance(factor, Formula)]
    if not formulas:
        return constant
    if any(factor.op in ("neg", "mul") for factor in formulas):
        signs = [Fraction(-1) for factor in formulas if factor.op == "neg"]
        inner = (x for factor in formulas for x in (factor.args if factor.op in ("neg", "mul") else [factor]))
        return multiply(constant, *signs, *inner)
    if constant == -1:
        return negate(multiply(*formulas))
    kept: tuple[Number, ...] = tuple(formulas) if constant == 1 else (constant, *formulas)
    if len(kept) == 1:
        return kept[0]
    return _operation("mul", kept, sum(factor.degree for factor in formulas), sum(map(_digits, kept)))


def negate(number: Number) -> Number:
    if isinstance(number, Fraction):
        return -number
    if number.op == "mul" and isinstance(number.args[0], Fraction):
        return multiply(Fraction(-1), number)
    return _operation("neg", (number,), number.degree, number.digits)


def invert(number: Number) -> Number:
    if isinstance(number, Formula):
        return _operation("inv", (number,), number.degree, number.digits)
    if number == 0:
        raise InputError("division by zero")
    return 1 / number


def power(base: Number, exponent: Number) -> Number:
    if not isinstance(exponent, Fraction) or exponent.denominator != 1:
        raise InputError("an exponent must be a whole number, since every value is an exact ratio")
    times = abs(exponent.numerator)
    require_digits(_digits(base) * min(times, 10**9))
    if isinstance(base, Fraction):
        result: Number = base**times
    else:
        result = _operation(
            "pow", (base, times), max(base.degree, 1) * times, base.digits * min(times, 10**9)
        )
    return invert(result) if exponent < 0 else result


def evaluate(
    number: Number,
    leaf: Callable[[Formula], Any],
    constant: Callable[[Fraction], Any] = lambda value: value,
    inverse: Callable[[Any], Any] = lambda value: 1 / value,
) -> Any:
    """Evaluate in the arithmetic of whatever `leaf` and `constant` return."""
    if isinstance(number, Fraction):
        return constant(number)
    if number.op in LEAVES:
        return leaf(number)
    if number.op == "pow":
        return evaluate(number.args[0], leaf, constant, inverse) ** number.args[1]
    values = [evaluate(arg, leaf, constant, inverse) for arg in number.args]
    if number.op == "neg":
        return -values[0]
    if number.op == "inv":
        return inverse(values[0])
    return reduce(operator.add if number.op == "add" else operator.mul, values)


def value_at(number: Number, values: Mapping[str, Any]) -> Any:
    """The value of a number at the given parameter values: exact for fractions."""
    return evaluate(number, lambda leaf: values[leaf.args[0]])


def divisors(number: Number) -> Iterator[Formula]:
    """Everything that a number divides by, innermost first."""
    if isinstance(number, Formula):
        for arg in number.args:
            yield from divisors(arg)
        if number.op == "inv":
            yield number.args[0]


def substitute(number: Number, values: Mapping[str, Number]) -> Number:
    """Replace some parameters. A division by zero stays in the tree, for its user to judge."""
    if isinstance(number, Fraction):
        return number
    if number.op in LEAVES:
        return values.get(number.args[0], number) if number.op == "parameter" else number
    if number.op == "pow":
        return power(substitute(number.args[0], values), Fraction(number.args[1]))
    args = [substitute(arg, values) for arg in number.args]
    if number.op == "inv" and args[0] == 0:
        return Formula("inv", (args[0],))
    build: dict[str, Callable[..., Number]] = {"add": add, "mul": multiply, "neg": negate, "inv": invert}
    return build[number.op](*args)


def to_text(number: Number) -> str:
    """Text that parses back to the same number."""
    if isinstance(number, Fraction):
        # Decimal prints whole numbers of any length, where str refuses those past 4,300 digits.
        top, bottom = (f"{Decimal(part):f}" for part in number.as_integer_ratio())
        return top if bottom == "1" else f"{top}/{bottom}"
    op, args = number.op, number.args
    if op in LEAVES:
        return args[0] if op == "parameter" else op + "".join(f"[{index}]" for index in args)
    if op == "add":
        first, *rest = (_enclosed(term, ("add",)) for term in args)
        return first + "".join(f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in rest)
    if op == "mul":
        first, *rest = (_enclosed(factor, ("add", "mul", "neg")) for factor in args)
        return first + "".join(text[1:] if text.startswith("1/") else f"*{text}" for text in rest)
    if op == "neg":
        return "-" + _enclosed(args[0], ("add", "neg"), negative=True)
    inner = _enclosed(args[0], ("add", "mul", "neg", "inv", op))
    return f"1/{inner}" if op == "inv" else f"{inner}^{args[1]}"


def _enclosed(number: Number, looser: tuple[str, ...], negative: bool = False) -> str:
    text = to_text(number)
    needs_brackets = isinstance(number, Formula) and (number.op in looser or (negative and text[0] == "-"))
    return f"({text})" if needs_brackets else text
