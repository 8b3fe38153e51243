"""Exact values and conditions as SymPy objects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cmp_to_key, lru_cache
from operator import itemgetter
from typing import Any

import sympy
from flint import fmpq

from greedify_symbolic.algebraic import Algebraic, root_index
from greedify_symbolic.printing import Exact, Surd
from greedify_symbolic.scalars import Poly, terms
from greedify_symbolic.where import Where

_CANONICAL_ORDER = cmp_to_key(sympy.Basic.compare)


def expression(exact: Exact) -> Any:
    form = exact.form
    if isinstance(form, Surd):
        return _number(form.constant) + _number(form.factor) * sympy.sqrt(int(form.radicand))
    if isinstance(form, Algebraic):
        coefficients = [int(value) for value in reversed(form.polynomial.coeffs())]
        return sympy.CRootOf(sympy.Poly(coefficients, sympy.Symbol("x")), root_index(form))
    if not isinstance(form, tuple):
        return _number(form)
    constant, powers = form
    return sympy.Mul(_number(constant), *(_polynomial(p, exact.names) ** e for p, e in powers))


def condition(where: Where) -> Any:
    clauses = (
        sympy.And(*(sympy.Rel(expression(r.left), expression(r.right), r.relation) for r in clause))
        for clause in where.clauses
    )
    return sympy.Not(sympy.Or(*clauses)) if where.negated else sympy.Or(*clauses)


def column(entries: Sequence[Exact]) -> Any:
    return sympy.Matrix(len(entries), 1, [*map(expression, entries)])


def _number(value: fmpq) -> Any:
    return sympy.Integer(int(value.p)) if value.q == 1 else sympy.Rational(int(value.p), int(value.q))


@lru_cache(maxsize=10_000)
def _power(name: str, exponent: int) -> Any:
    return sympy.Symbol(name) ** exponent


@lru_cache(maxsize=100_000)
def _monomial(names: tuple[str, ...], exponents: tuple[int, ...]) -> tuple[tuple[Any, ...], list[Any]]:
    """Its factors in SymPy's order, and a plain key that sorts as they do."""
    key = sorted((e > 1, name, int(e)) for name, e in zip(names, exponents) if e)
    return tuple(sorted((_power(name, e) for _, name, e in key), key=_CANONICAL_ORDER)), key


def _polynomial(polynomial: Poly, names: tuple[str, ...]) -> Any:
    """The terms are already collected, so they are put in SymPy's order and not evaluated again.

    SymPy's comparison is slow. After a plain sort that nearly matches it, it has little left to do.
    """
    constant, summands = [], []
    for exponents, value in terms(polynomial):
        monomial, key = _monomial(names, exponents)
        if not monomial:
            constant.append(_number(value))
            continue
        factors = monomial if value == 1 else (_number(value), *monomial)
        plain_key = len(factors), value.q != 1, int(value.p), int(value.q), key
        summands.append((plain_key, sympy.Mul._from_args(factors, is_commutative=True)))
    ordered = sorted((term for _, term in sorted(summands, key=itemgetter(0))), key=_CANONICAL_ORDER)
    return sympy.Add._from_args((*constant, *ordered), is_commutative=True)
