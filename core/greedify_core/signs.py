"""Sets of signs, and what they imply for sums, products and powers."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeAlias

from greedify_core.formula import RELATIONS

Signs: TypeAlias = frozenset[int]

ANY: Signs = frozenset({-1, 0, 1})
ZERO: Signs = frozenset({0})
POSITIVE: Signs = frozenset({1})
NOT_NEGATIVE: Signs = frozenset({0, 1})
BY_RELATION = {name: frozenset(sign for sign in ANY if test(sign, 0)) for name, test in RELATIONS.items()}
"""The signs of x for which `x relation 0` holds."""


def sign_of(number: Any) -> int:
    return (number > 0) - (number < 0)


def signs_of_sum(left: Signs, right: Signs) -> Signs:
    if any(a * b < 0 for a in left for b in right):
        return ANY
    return frozenset(a or b for a in left for b in right)


@cache
def signs_of_product(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


@cache
def signs_of_power(base: Signs, exponent: int) -> Signs:
    return frozenset(sign**exponent for sign in base)
