"""The parts of a report. Every `str` in them is plain text, which each renderer escapes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias


@dataclass(frozen=True)
class Math:
    """Mathematics, as terminal text and as LaTeX. The LaTeX is made only when asked for."""

    text: str
    latex: Callable[[], str]

    @staticmethod
    def of(value: Any) -> Math:
        """From a SymPy object, or from an exact value that has `to_sympy`."""

        def latex() -> str:
            from greedify.report.formulas import expression

            return expression(value.to_sympy() if hasattr(value, "to_sympy") else value)

        return Math(str(value), latex)

    @staticmethod
    def symbol(text: str, latex: str) -> Math:
        """Fixed notation of our own, never a user's text."""
        return Math(text, lambda: latex)

    @staticmethod
    def joined(*parts: Math) -> Math:
        return Math("".join(part.text for part in parts), lambda: " ".join(part.latex() for part in parts))

    @staticmethod
    def vector(entries: Iterable[Math]) -> Math:
        inner = separated(entries, Math.symbol(", ", ",\\ "))
        return Math.joined(Math.symbol("(", "\\left("), *inner, Math.symbol(")", "\\right)"))


@dataclass(frozen=True)
class Marked:
    """Text that stands out, such as a verdict."""

    text: str
    tone: Literal["good", "bad", "warning", "quiet"]


TONES: dict[str, Any] = {"proved": "good", "refuted": "bad", "undecided": "warning"}

Span: TypeAlias = str | Math | Marked
Cell: TypeAlias = Span | Sequence[Span]


@dataclass(frozen=True)
class Heading:
    text: str
    top: bool = False


@dataclass(frozen=True)
class Line:
    spans: Cell
    indent: int = 1


@dataclass(frozen=True)
class Table:
    headers: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]


Block: TypeAlias = Heading | Line | Table


def spans_of(cell: Cell) -> Sequence[Span]:
    return [cell] if isinstance(cell, str | Math | Marked) else cell


def plain_text(cell: Cell) -> str:
    return "".join(span if isinstance(span, str) else span.text for span in spans_of(cell))


def separated(items: Iterable[Any], separator: Any) -> Iterator[Any]:
    for position, item in enumerate(items):
        if position:
            yield separator
        yield item


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
