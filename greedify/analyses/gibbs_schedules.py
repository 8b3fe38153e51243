"""Step sizes and temperatures, which may change with the step k = 0, 1, ..."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np
from lark import Lark, LarkError, Token, Tree

from greedify_core.conversion import to_fraction
from greedify_core.errors import InputError, quoted, shortened
from greedify_numeric.model import Array, to_float

_LONGEST_FORMULA = 200
_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


@dataclass(frozen=True)
class Schedule:
    name: str
    text: str
    values: Array
    """One for each step."""

    @staticmethod
    def of(name: str, given: Any, steps: int) -> Schedule:
        """From a number, a formula in k, a function of k, or a list whose last entry then holds."""
        if isinstance(given, str) and "k" in given:
            return Schedule(name, given, _formula(name, given, steps))
        if callable(given):
            values = [_number(given(k), f"{name} at step {k}") for k in range(steps)]
            return Schedule(name, "a function of k", np.array(values))
        if isinstance(given, list | tuple | np.ndarray) and np.shape(given)[:1] > (0,):
            values = [_number(value, f"{name} at step {k}") for k, value in enumerate(given[:steps])]
            return Schedule(name, "a list", np.pad(values, (0, steps - len(values)), mode="edge"))
        return Schedule(name, shortened(str(given)), np.full(steps, _number(given, name)))

    @property
    def is_constant(self) -> bool:
        return bool((self.values == self.values[0]).all())

    def require(self, allowed: Callable[[Array], Array], rule: str) -> None:
        good = np.isfinite(self.values) & allowed(self.values)
        if not good.all():
            k = int(good.argmin())
            step = "" if self.is_constant else f" at step k = {k}"
            raise InputError(f"{self.name} is {self.values[k]:g}{step}, but must be {rule}")


def _number(value: Any, what: str) -> float:
    return float(value) if isinstance(value, float) else to_float(to_fraction(value, what))


@cache
def _parser() -> Lark:
    from greedify_core.grammar import GRAMMAR

    return Lark(GRAMMAR, start="sum", parser="lalr", lexer="basic")


def _formula(name: str, text: str, steps: int) -> Array:
    """In floating point, so that any exponent is allowed."""
    if len(text) > _LONGEST_FORMULA:
        raise InputError(f"{name}: a formula is limited to {_LONGEST_FORMULA} characters")
    try:
        with np.errstate(all="ignore"):
            return _value(_parser().parse(text), np.arange(steps, dtype=float))
    except LarkError:
        hint = "such as 1/(k + 1) or 0.99^k, with * for each product"
        raise InputError(f"{name}: {quoted(text)} is not a number or a formula in k, {hint}") from None


def _value(tree: Tree[Token], k: Array) -> Array:
    parts: list[Any] = [_value(child, k) if isinstance(child, Tree) else child for child in tree.children]
    if tree.data == "number":
        return np.full_like(k, float(parts[0]))
    if tree.data == "signed":
        return _OPERATIONS[parts[0]](0, parts[1])
    if tree.data == "power":
        return parts[0] ** parts[2]
    if tree.data in ("sum", "product"):
        return reduce(
            lambda x, pair: _OPERATIONS[pair[0]](x, pair[1]), zip(parts[1::2], parts[2::2]), parts[0]
        )
    if parts != ["k"]:
        raise LarkError
    return k
