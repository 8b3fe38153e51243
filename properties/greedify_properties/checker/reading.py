"""A certificate's numbers and polynomials. What is ill-formed raises `InputError`, and names its place."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import lcm, prod
from typing import Any, TypeAlias

from greedify_core.errors import GreedifyError, InputError, LimitError, quoted
from greedify_core.formula import to_text
from greedify_core.limits import MAX_DIGITS
from greedify_core.place import Place
from greedify_core.polynomial import BITS, Polynomial, Quotient
from greedify_core.problem import Problem
from greedify_core.ranges import Range

Value: TypeAlias = Any
"""A `Fraction`, or a `Quotient` of polynomials in the parameters."""
Factors: TypeAlias = Sequence[tuple[Polynomial, int]]

MAX_BYTES = 100_000_000
MAX_ENTRIES = 8_000_000
MAX_POWER = 2_000
MAX_INDEX = 10**9
_RATIONAL = re.compile(rf"(-?[0-9]{{1,{MAX_DIGITS}}})(?:/([1-9][0-9]{{0,{MAX_DIGITS}}}))?")
_POWER = re.compile(r"([^^]+)(?:\^([1-9][0-9]{0,8}))?")


class Rejected(GreedifyError):
    """The certificate does not prove what it states about this problem."""


def require(condition: object, place: Place, cause: str) -> None:
    if not condition:
        raise Rejected(str(place.error(cause)))


def require_size(content: bytes, origin: str) -> None:
    """Each entry takes far more memory than its text does."""
    if len(content) > MAX_BYTES or sum(map(content.count, b",[{")) > MAX_ENTRIES:
        raise LimitError(f"{origin} is past the limit of {MAX_BYTES // 10**6} MB or {MAX_ENTRIES:,} entries")


def parse(content: bytes, origin: str) -> Place:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return dict(pairs)

    def count(text: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", text):
            raise ValueError(f"{quoted(text)} is no count; exact numbers go in quotes")
        return int(text)

    require_size(content, origin)
    try:
        numbers: dict[str, Any] = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), count)
        return Place(json.loads(content, object_pairs_hook=mapping, **numbers), origin)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin}: this is not the JSON of a certificate: {error}") from None


def fields(place: Place, *keys: str) -> list[Place]:
    """Exactly these keys: one more could state something that is not checked."""
    found = place.keys(keys, required=keys)
    return [found[key] for key in keys]


def typed(place: Place, kind: type) -> Any:
    if type(place.value) is not kind:
        raise place.error(f"expected { {str: 'text', bool: 'true or false'}[kind] }")
    return place.value


def index(place: Place, limit: int) -> int:
    if type(place.value) is not int or not 0 <= place.value < limit:
        raise place.error(f"expected a whole number below {limit:,}")
    return place.value


def exponent(place: Place, base: Polynomial) -> int:
    """Small enough that the power is no larger than a polynomial that is written out may be."""
    digits = max(abs(x).bit_length() for x in (base.denominator, *base.whole.values())) // 3 + 1
    return index(place, 2 + min(MAX_POWER // max(base.bound, 1), MAX_DIGITS // digits))


def rule_of(step: Place) -> str:
    if not isinstance(step.value, dict) or not isinstance(step.value.get("rule"), str):
        raise step.error("a step is a mapping that names its rule")
    return step.value["rule"]


def pair(place: Place) -> list[Place]:
    if len(items := place.items("entry")) != 2:
        raise place.error("expected a list of two")
    return items


def rational(place: Place, text: str | None = None) -> Fraction:
    if not (match := _RATIONAL.fullmatch(typed(place, str) if text is None else text)):
        raise place.error(f"expected a fraction of at most {MAX_DIGITS:,} digits")
    return Fraction(int(Decimal(match[1])), int(Decimal(match[2] or 1)))


class Tables:
    """The polynomials that a certificate's steps refer to, and the products among them."""

    def __init__(self, problem: Problem) -> None:
        # One more variable stands for the algebraic number in which a witness is written.
        spare = next(
            name for n in range(len(problem.ranges) + 1) if (name := "t" + "_" * n) not in problem.ranges
        )
        self.names, self.box = [*problem.ranges, spare], [*problem.ranges.values(), Range()]
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.polynomials: list[Polynomial] = []
        self.products: dict[Polynomial, Factors] = {}

    def read(self, polynomials: Place, products: Place) -> None:
        self.polynomials = [*map(self.parse, polynomials.items("polynomial"))]
        for entry in products.items("product"):
            factors = self.powers(entry.items("factor"))
            if sum(f.bound * power for f, power in factors) > MAX_POWER:
                raise entry.error(f"the product is past the limit of degree {MAX_POWER:,}")
            self.products[prod((f**power for f, power in factors), start=Polynomial.of(1))] = factors

    def parse(self, place: Place) -> Polynomial:
        terms: dict[int, Fraction] = {}
        bound = 0
        for term in typed(place, str).replace("**", "^").replace(" - ", " + -").split(" + "):
            parts = (term if re.match("-?[0-9]", term) else re.sub("^-?", r"\g<0>1*", term)).split("*")
            monomial = degree = 0
            for part in parts[1:]:
                if not (match := _POWER.fullmatch(part)) or match[1] not in self.numbers:
                    require(
                        not part.split("^")[0].isidentifier(), place, f"no parameter is named {quoted(part)}"
                    )
                    raise place.error(f"{quoted(term)} is not a term of a polynomial")
                monomial += int(match[2] or 1) << BITS * self.numbers[match[1]]
                degree += int(match[2] or 1)
            if (bound := max(bound, degree)) > MAX_POWER:
                raise place.error(f"the polynomial is past the limit of degree {MAX_POWER:,}")
            terms[monomial] = terms.get(monomial, 0) + rational(place, parts[0])
        denominator = lcm(*(value.denominator for value in terms.values()))
        return Polynomial({m: int(value * denominator) for m, value in terms.items()}, denominator, bound)

    def polynomial(self, place: Place) -> Polynomial:
        return self.polynomials[index(place, len(self.polynomials))]

    def powers(self, places: list[Place]) -> Factors:
        return [(p := self.polynomial(base), exponent(power, p)) for base, power in map(pair, places)]

    def text(self, value: Value) -> str:
        if isinstance(value, Quotient):
            bottom = sorted(f"({self.text(d)})" + f"**{n}" * (n > 1) for d, n in value.divisors.items())
            return "/".join([f"({self.text(value.top)})", *bottom]) if bottom else self.text(value.top)
        terms = []
        for powers, coefficient in Polynomial.of(value).terms():
            parts = [self.names[x] + f"**{n}" * (n > 1) for x, n in sorted(powers.items())]
            terms.append(re.sub(r"^(-?)1\*", r"\1", "*".join([to_text(coefficient), *parts])))
        return " + ".join(terms).replace(" + -", " - ") or "0"
