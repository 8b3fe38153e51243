"""What every parameter space offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from flint import fmpq

from greedify_core.ranges import Range
from greedify_symbolic.algebraic import Real, sign
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Poly, Ring, Scalar, gcd, is_scalar, parts, plain
from greedify_symbolic.where import Where

T = TypeVar("T")
Signs: TypeAlias = frozenset[int]

SIGNS: dict[str, Signs] = {
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    "==": frozenset({0}),
    "!=": frozenset({-1, 1}),
    ">=": frozenset({0, 1}),
    ">": frozenset({1}),
}
RELATIONS = {signs: relation for relation, signs in SIGNS.items()}
ANY_SIGN = frozenset({-1, 0, 1})


class Piece(Protocol):
    """A part of a parameter space that is not empty."""

    def point(self) -> dict[str, Real]:
        """Some point of it, rational if possible."""

    def where(self) -> Where:
        """Its condition, given that each parameter is in its range."""

    def exact(self, scalar: Scalar) -> Exact:
        """A value that was computed on this piece, ready to show."""


class Space(ABC):
    """Work that runs in a space divides only by what it has found not to be zero."""

    def __init__(self, ranges: Mapping[str, Range]) -> None:
        self.ranges = dict(ranges)
        self.ring = Ring(tuple(ranges))

    def holds(self, scalar: Scalar, relation: str) -> bool:
        """Whether `scalar relation 0` on the current piece."""
        scalar = plain(scalar)
        if isinstance(scalar, fmpq):
            return sign(scalar) in SIGNS[relation]
        return self._holds(scalar, SIGNS[relation])

    def is_zero(self, scalar: Scalar) -> bool:
        return not scalar if isinstance(scalar, fmpq) else self.holds(scalar, "==")

    def sign(self, scalar: Scalar) -> int:
        if isinstance(scalar, fmpq):
            return sign(scalar)
        return 0 if self.holds(scalar, "==") else 1 if self.holds(scalar, ">") else -1

    @abstractmethod
    def _holds(self, scalar: Scalar, allowed: Signs) -> bool: ...

    @abstractmethod
    def parameter(self, name: str) -> Scalar:
        """What a parameter equals on the current piece."""

    @abstractmethod
    def substituted(self, polynomial: Poly) -> Poly:
        """The same value on the current piece, without the parameters that the piece fixes."""

    @abstractmethod
    def recall(self, key: Hashable, work: Callable[[], T]) -> T:
        """`work()`, reused wherever its signs are the same. It asks for all of them before it returns."""

    @abstractmethod
    def sweep(self, work: Callable[[], T]) -> Iterator[tuple[Any, T]]:
        """A partition of the space into `Piece`s, each with the result of `work` throughout it.

        It is complete only if it ends without a `LimitError`.
        """

    @abstractmethod
    def generic(self, work: Callable[[], T]) -> T:
        """The result, almost everywhere, of work that only tests for zero."""


def agree(
    first: Any, second: Any, is_zero: Callable[[Poly], bool], substituted: Callable[[Poly], Poly] = plain
) -> bool:
    """Whether two nests of tuples and dataclasses are equal on a piece where the second is defined."""
    if first is second:
        return True
    if is_scalar(first) and is_scalar(second):
        if first == second:
            return True
        a, b, c, d = map(substituted, (*parts(first), *parts(second)))
        return bool(b) and not is_zero(b / gcd(b, d)) and is_zero(a * d - c * b)
    if is_dataclass(first) and type(first) is type(second):
        compared = [field.name for field in fields(first) if field.compare]
        first, second = (tuple(getattr(nest, name) for name in compared) for nest in (first, second))
    if isinstance(first, tuple) and isinstance(second, tuple):
        pairs = zip(first, second)
        return len(first) == len(second) and all(agree(a, b, is_zero, substituted) for a, b in pairs)
    return type(first) is type(second) and first == second
