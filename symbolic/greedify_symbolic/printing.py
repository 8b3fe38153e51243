"""Exact values as text, and as SymPy objects when those are asked for.

Text comes straight from FLINT, so a command that only prints never loads SymPy.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_poly, fmpz

from greedify_symbolic.algebraic import Algebraic, Real, minimal, root_index, sign
from greedify_symbolic.scalars import (
    ONE,
    Poly,
    Quotient,
    Scalar,
    content,
    evaluated,
    factors,
    parts,
    plain,
    terms,
)

_WORTH_FACTORING = 24
"""The most terms of a polynomial that is factored for show."""
_GREEK = "alpha delta epsilon eps eta theta iota kappa mu nu xi rho sigma tau upsilon phi chi psi omega"
_PLAIN_TO_SYMPY = re.compile(rf"(?!n_order$)({_GREEK.replace(' ', '|')}|[a-z])(\d*|_\w+)", re.ASCII)


def readable_name(name: str) -> str:
    """A parameter as SymPy reads it: bare, `gamma` would be a function and `E` a constant."""
    return name if _PLAIN_TO_SYMPY.fullmatch(name) and not keyword.iskeyword(name) else f"Symbol({name!r})"


@dataclass(frozen=True)
class Surd:
    """constant + factor·√radicand."""

    constant: fmpq
    factor: fmpq
    radicand: fmpz

    @staticmethod
    def of(root: Algebraic) -> Surd:
        c, b, a = root.polynomial.coeffs()
        radicand, outside = b * b - 4 * a * c, fmpz(1)
        for prime, exponent in radicand.factor_smooth(bits=15):
            radicand, outside = radicand // prime ** (exponent // 2 * 2), outside * prime ** (exponent // 2)
        middle = fmpq(-b, 2 * a)
        return Surd(middle, root.compare(middle) * abs(fmpq(outside, 2 * a)), radicand)


@dataclass(frozen=True)
class Product:
    """Polynomials with their exponents, too large to multiply out."""

    powers: list[tuple[Poly, int]]


@dataclass(frozen=True, eq=False, repr=False)
class Exact:
    """A rational function of the named parameters, or a real algebraic number."""

    value: Any
    names: tuple[str, ...] = ()
    factored: bool = False
    """Show even a polynomial as a product."""

    def at(self, number: Real) -> Exact:
        """With the only parameter at a number. Past square roots, the formula itself is the shortest form."""
        number = minimal(number)
        if isinstance(number, fmpq):
            return Exact(evaluated(self.value, [number]))
        modulus = fmpq_poly(number.polynomial)
        top, bottom = (fmpq_poly([0]) + part for part in parts(self.value))
        if modulus.degree() > 2:
            top, bottom = top % modulus, bottom % modulus
            ratio = top.leading_coefficient() / bottom.leading_coefficient()
            return Exact(ratio) if top == ratio * bottom else self
        rest, root = top * bottom.xgcd(modulus)[1] % modulus, Surd.of(number)
        value = Surd(rest[0] + rest[1] * root.constant, rest[1] * root.factor, root.radicand)
        return Exact(value if value.factor else value.constant)

    @cached_property
    def form(self) -> fmpq | Surd | Algebraic | tuple[fmpq, list[tuple[Poly, int]]]:
        """A number, or a constant and polynomials with their exponents, which are negative in a bottom."""
        if isinstance(self.value, Product):
            return ONE, self.value.powers
        value = minimal(plain(self.value))
        if isinstance(value, Algebraic):
            return Surd.of(value) if value.polynomial.degree() == 2 else value
        return value if isinstance(value, fmpq | Surd) else _product(value, self.factored)

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, Algebraic) or not isinstance(self.form, tuple)

    @cached_property
    def is_long_root(self) -> bool:
        """Whether finding its `form` would take long, and most likely give nothing short."""
        value = self.value
        return (
            isinstance(value, Algebraic) and value.polynomial.degree() > 100 and not value.is_short_fraction()
        )

    @property
    def size(self) -> int:
        """How many terms it has."""
        return sum(len(part) if not isinstance(part, fmpq) else 1 for part in self._parts)

    @property
    def _parts(self) -> tuple[Poly, ...]:
        if isinstance(self.value, Product):
            return tuple(factor for factor, _ in self.value.powers)
        return (ONE,) if isinstance(self.value, Surd | Algebraic) else parts(self.value)

    def __str__(self) -> str:
        return self._text(self.names)

    __repr__ = __str__

    @property
    def source(self) -> str:
        """Text that SymPy reads."""
        return self._text([*map(readable_name, self.names)])

    def __float__(self) -> float:
        form = self.value if self.is_long_root else self.form
        if isinstance(form, Surd):
            scale = fmpz(2) ** (64 + 2 * (form.constant.height_bits() + form.factor.height_bits()))
            return float(form.constant + form.factor * fmpq((form.radicand * scale**2).isqrt(), scale))
        return float(form)  # type: ignore[arg-type]

    def _text(self, names: Sequence[str]) -> str:
        form = self.form
        if isinstance(form, Surd):
            return _sum([((), form.constant), ((1,), form.factor)], [f"sqrt({form.radicand})"])
        if isinstance(form, Algebraic):
            return f"CRootOf({_polynomial(fmpq_poly(form.polynomial), ['x'])}, {root_index(form)})"
        if not isinstance(form, tuple):
            return str(form)
        constant, powers = form
        if len(powers) == 1 and powers[0][1] == 1 and constant == 1:
            return _polynomial(powers[0][0], names)
        above = _factors(abs(constant.p), [(p, e) for p, e in powers if e > 0], names) or ["1"]
        below = _factors(constant.q, [(p, -e) for p, e in powers if e < 0], names)
        text = "-" * (constant < 0) + "*".join(above)
        if not below:
            return text
        return f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"

    def to_sympy(self) -> Any:
        from greedify_symbolic.to_sympy import expression

        return expression(self)


def _product(scalar: Scalar, factored: bool) -> tuple[fmpq, list[tuple[Poly, int]]]:
    if not isinstance(scalar, Quotient) and not factored:
        return ONE, [(scalar, 1)]
    (above, tops), (below, bottoms) = (_split(part, always=factored) for part in parts(scalar))
    constant = above / below
    if len(tops) == 1 and tops[0][1] == 1 and constant < 0 and len(terms(tops[0][0])) > 1:
        constant, tops = -constant, [(-tops[0][0], 1)]
    return constant, tops + [(factor, -exponent) for factor, exponent in bottoms]


def _split(polynomial: Poly, always: bool) -> tuple[fmpq, list[tuple[Poly, int]]]:
    if isinstance(polynomial := plain(polynomial), fmpq) or always or len(polynomial) <= _WORTH_FACTORING:
        constant, found = factors(polynomial)
    else:
        constant, found = ONE, [(polynomial, 1)]
    return tidied(constant, found)


def tidied(constant: fmpq, found: Iterable[tuple[Poly, int]]) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """Factors with whole coefficients and a positive lowest term, so that 1 − p is not shown as p − 1."""
    signed = []
    for factor, exponent in found:
        scale = content(factor) * sign(terms(factor)[-1][1])
        constant *= scale**exponent
        signed.append((factor / scale, exponent))
    return fmpq(constant), sorted(signed, key=lambda pair: len(terms(pair[0])))


def _factors(constant: fmpz, powers: Iterable[tuple[Poly, int]], names: Sequence[str]) -> list[str]:
    texts = [] if constant == 1 else [str(constant)]
    for factor, exponent in powers:
        text = _polynomial(factor, names)
        texts.append((text if text in names else f"({text})") + f"**{exponent}" * (exponent > 1))
    return texts


def _polynomial(polynomial: Poly, names: Sequence[str]) -> str:
    found = terms(polynomial)
    return _sum(found[::-1] if found[0][1] < 0 < found[-1][1] else found, names)


def _sum(summands: Iterable[tuple[tuple[int, ...], fmpq]], names: Sequence[str]) -> str:
    texts = []
    for exponents, value in summands:
        if value:
            powers = [name if e == 1 else f"{name}**{e}" for name, e in zip(names, exponents) if e]
            size = abs(value.p)
            body = "*".join(powers if powers and size == 1 else [str(size), *powers])
            texts.append(("- " if value < 0 else "+ ") + body + f"/{value.q}" * (value.q != 1))
    # Python's parser recurses on each term of a sum, so a long one is read only in bracketed groups.
    while len(texts) > 200:
        texts = [f"+ ({_joined(texts[start : start + 100])})" for start in range(0, len(texts), 100)]
    return _joined(texts)


def _joined(signed: list[str]) -> str:
    text = " ".join(signed)
    return text[2:] if text[0] == "+" else "-" + text[2:]
