"""Exact values and conditions in a report. Long ones are abbreviated, unless the report is in full."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from flint import fmpq

from greedify.report.blocks import Math, Span, separated
from greedify_core.ranges import Range
from greedify_symbolic.algebraic import Algebraic
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import Ring
from greedify_symbolic.where import Relation, Where

_LONGEST_FRACTION = 16
_LONGEST_ROOT = 36
_MOST_ENTRIES = 12
_RELATIONS = {"<": "<", "<=": r"\le", "==": "=", "!=": r"\ne", ">=": r"\ge", ">": ">"}


def words(text: str) -> Math:
    """Words of our own inside mathematics."""
    return Math.symbol(text, f"\\text{{{text}}}")


def _decimal(value: fmpq) -> Decimal:
    """It reaches past the range of floats. Only the leading bits are converted, since all would take long."""
    above, below = (max(part.bit_length() - 2000, 0) for part in (value.p, value.q))
    leading = Decimal(int(value.p) >> above) / (int(value.q) >> below)
    return leading * Decimal(2) ** (above - below)


def approximate(value: Exact) -> Math:
    form = value.value if value.is_long_root else value.form
    digits = f"{_decimal(form) if isinstance(form, fmpq) else float(value):.6g}"
    mantissa, _, exponent = digits.partition("e")
    return Math.symbol(
        f"~{digits}", f"{{\\sim}}{mantissa}" + f"\\cdot 10^{{{int(exponent or 0)}}}" * bool(exponent)
    )


@dataclass(frozen=True)
class Notation:
    in_full: bool = False
    longest_formula: int = 100

    def value(self, value: Exact | None) -> Math:
        if value is None:
            return words("none")
        if value.is_number:
            return self._number(value)
        return (
            Math.symbol(f"<{value.size} terms>", rf"\langle\text{{{value.size} terms}}\rangle")
            if self.abbreviates(value)
            else Math.of(value)
        )

    def abbreviates(self, value: Exact) -> bool:
        """Whether it is a formula that is too long to show."""
        if self.in_full or value.is_number:
            return False
        return value.size > self.longest_formula or len(str(value)) > self.longest_formula

    def _number(self, value: Exact) -> Math:
        if value.is_long_root:
            return approximate(value)
        form = value.form
        if isinstance(form, fmpq):
            is_short = self.in_full or len(str(form)) <= _LONGEST_FRACTION
            return Math.of(value) if is_short else approximate(value)
        # The JSON has a long root's polynomial, which would fill the screen even of a full report.
        if isinstance(form, Algebraic):
            if form.polynomial.degree() > 6 or len(str(value)) > _LONGEST_ROOT:
                return approximate(value)
        elif not self.in_full and len(str(value)) > _LONGEST_ROOT:
            return approximate(value)
        return Math.joined(
            Math.of(value), Math.symbol(" (", "\\ ("), approximate(value), Math.symbol(")", ")")
        )

    def vector(self, entries: Sequence[Exact] | None) -> Math:
        if entries is None:
            return words("none")
        shown = entries if self.in_full else entries[:_MOST_ENTRIES]
        return Math.vector(
            [*map(self.value, shown), *[Math.symbol("...", r"\ldots")] * (len(shown) < len(entries))]
        )

    def where(self, where: Where) -> Math:
        if where.always or not where.clauses:
            return words(str(where))
        clauses = separated(map(self._clause, where.clauses), words(", or "))
        return Math.joined(*[words("except where ")] * where.negated, *clauses)

    def _clause(self, relations: Sequence[Relation]) -> Math:
        if len(relations) == 2 and relations[0].left is relations[1].left:
            low, high = relations
            return Math.joined(
                self.value(low.right), _sign(low.relation.replace(">", "<")), self._relation(high)
            )
        return Math.joined(*separated(map(self._relation, relations), words(" and ")))

    def _relation(self, relation: Relation) -> Math:
        return Math.joined(self.value(relation.left), _sign(relation.relation), self.value(relation.right))

    def point(self, values: Iterable[tuple[str, Exact]]) -> Math:
        equations = (Math.joined(parameter(name), _sign("=="), self.value(value)) for name, value in values)
        return Math.joined(*separated(equations, Math.symbol(", ", ",\\ ")))


def parameter(name: str) -> Math:
    return Math.of(Exact(Ring((name,)).generators[0], (name,)))


def in_range(name: str, bounds: Range) -> list[Span]:
    return [parameter(name), " real" if bounds.lo is None and bounds.hi is None else f" in {bounds}"]


def _sign(relation: str) -> Math:
    return Math.symbol(f" {relation.replace('==', '=')} ", _RELATIONS[relation])


BRIEF, FULL, IN_TABLE = Notation(), Notation(in_full=True), Notation(longest_formula=48)
