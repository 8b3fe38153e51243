"""SymPy expressions as LaTeX that both TeX and MathJax read."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from greedify.report.letters import GREEK

_WIDEST_FRACTION = 60
"""In printed characters. TeX cannot break a line inside a built-up fraction."""


def expression(value: Any) -> str:
    return _Printer().doprint(value)


class _Printer(LatexPrinter):
    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        """SymPy's own would set `step` as a product, and `pdot` or `renorm` with accents and bars."""
        parts = re.fullmatch(r"([^\W\d_]+)(\d+|(?:_[^\W_]+)+)", symbol.name)
        if parts is None:
            return _word(symbol.name)
        return f"{_word(parts[1])}_{{{','.join(map(_word, parts[2].lstrip('_').split('_')))}}}"

    def _print_Rational(self, number: Any) -> str:
        # Decimal prints whole numbers of any length, where str refuses those past 4,300 digits.
        sign, top, bottom = "- " * (number.p < 0), f"{Decimal(abs(number.p)):f}", f"{Decimal(number.q):f}"
        if number.q == 1:
            return sign.strip() + top
        return sign + (f"\\frac{{{top}}}{{{bottom}}}" if _fits(top, bottom) else f"{top} / {bottom}")

    def _print_Mul(self, product: Any) -> str:
        top, bottom = sympy.fraction(product, exact=True)
        if bottom != 1:
            above, below = self._print(top), self._print(bottom)
            if not _fits(above, below):
                return f"\\left({above}\\right) \\big/ \\left({below}\\right)"
        return super()._print_Mul(product)

    def _print_Pow(self, power: Any) -> str:
        if power.exp.is_negative and not _fits(below := self._print(power.base**-power.exp)):
            return f"1 \\big/ \\left({below}\\right)"
        return super()._print_Pow(power)


def _word(name: str) -> str:
    if name in GREEK:
        return f"\\{name}"
    if name.isdigit() or (len(name) == 1 and name != "_"):
        return name
    return "\\mathit{" + name.replace("_", r"\_") + "}"


def _fits(*parts: str) -> bool:
    printed = (re.sub(r"\\[A-Za-z]+", "x", re.sub(r"\\left|\\right|[{}^_ ]", "", part)) for part in parts)
    return max(map(len, printed)) <= _WIDEST_FRACTION
