"""Render a report as LaTeX."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby

from greedify.report.abridged import cut_short
from greedify.report.blocks import Block, Cell, Heading, Line, Math, Span, Table, plain_text, spans_of
from greedify.report.tex_text import ascii_mathematics, escaped

_LINE = 88
"""About how many characters fit across the page."""
_LONGEST_UNBROKEN = 40
_LONGEST_CELL = 400
_LONGEST_FORMULA = 30_000
"""A paragraph must fit in TeX's memory."""
_MOST_ROWS_ON_A_PAGE = 20


def to_latex(blocks: Sequence[Block], *, document: bool = True, picture: str = "") -> str:
    """A whole document, or a fragment that opens by naming its packages. `picture` is TikZ, to end with."""
    parts = [*map(_block, blocks)]
    if picture:
        parts.append(_fitted_to_page(picture))
    body = "\n\n".join(parts)
    packages = ["amsmath", *["longtable"] * ("{longtable}" in body), *["tikz"] * bool(picture)]
    needs = f"\\usepackage{{{', '.join(packages)}}}"
    if not document:
        return f"% Needs {needs}\n{body}\n"
    preamble = [r"\documentclass{article}", r"\usepackage[margin=2cm]{geometry}", needs]
    opening = [r"\setlength{\parskip}{0.8ex}", r"\begin{document}", r"\raggedright"]
    return "\n".join([*preamble, *opening, "", body, "", r"\end{document}", ""])


def inline(cell: Cell, style: str = "") -> str:
    """Neighbouring pieces of mathematics make one formula, so that TeX spaces them."""
    spans = (cut_short(span, _LONGEST_FORMULA) for span in spans_of(cell))
    return "".join(
        f"${style}{' '.join(map(_formula, run))}$" if is_math else escaped(plain_text([*run]))
        for is_math, run in groupby(spans, lambda span: isinstance(span, Math))
    )


def _formula(span: Span) -> str:
    assert isinstance(span, Math)
    latex = ascii_mathematics(span.latex())
    if len(span.text) <= _LONGEST_UNBROKEN:
        return latex
    # TeX breaks a line neither between \left and \right, nor after a comma, nor among digits.
    latex = re.sub(r"\\(l)eft(?=[()])|\\(r)ight(?=[()])", r"\\big\1\2", latex)
    latex = latex.replace(",\\ ", ",\\allowbreak\\ ")
    return re.sub(r"\d{20}(?=\d{10})", r"\g<0>\\hspace{0pt plus 1pt}\\allowbreak ", latex)


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"\\{'section' if block.top else 'subsection'}*{{{escaped(block.text)}}}"
    if isinstance(block, Line):
        return _wrapped("\\quad " * (block.indent - 1) + inline(block.spans, "\\displaystyle "))
    return _table(block)


def _table(table: Table) -> str:
    rows = [row for row in (table.headers, *table.rows) if row]
    if not rows:
        return ""
    lengths = [[len(plain_text(cell)) for cell in row] for row in rows]
    widths = [max(row[i] for row in lengths if row[i:]) for i in range(max(map(len, rows)))]
    if max(widths) > _LONGEST_CELL:
        # A row cannot run over a page, and a paragraph can.
        return "\n\n".join(_wrapped(" \\quad ".join(map(inline, row))) for row in rows)
    most = _widest_column(widths)
    width = f"{most / _LINE:.2f}\\linewidth"

    def entry(cell: Cell) -> str:
        fits = len(plain_text(cell)) <= most
        return inline(cell) if fits else f"\\parbox[t]{{{width}}}{{\\raggedright {inline(cell)}\\strut}}"

    lines = [_wrapped(" & ".join(map(entry, row))) + r" \\[2pt]" for row in rows]
    columns = f"{{{'l' * len(widths)}}}"
    is_long = len(rows) > _MOST_ROWS_ON_A_PAGE or max(widths) > 4 * most
    if table.headers:
        lines[0] += r" \hline\noalign{\smallskip}" + r" \endhead" * is_long
    name, options = ("longtable", "[l]") if is_long else ("tabular", "")
    return "\n".join([f"\\begin{{{name}}}{options}{columns}", *lines, f"\\end{{{name}}}"])


def _widest_column(widths: Sequence[int]) -> int:
    """The most characters that a column may have, if the table is to fit across the page."""
    room = _LINE - 3 * len(widths)
    return max((most for most in range(8, _LINE) if sum(min(x, most) for x in widths) <= room), default=8)


def _wrapped(latex: str) -> str:
    """TeX limits the length of a line of input."""
    lines = textwrap.wrap(latex, 200, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines)


def _fitted_to_page(picture: str) -> str:
    return "\n".join(
        [
            r"\begin{center}",
            f"\\sbox0{{{picture.rstrip()}}}",
            r"\ifdim\wd0>\linewidth \sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
            r"\ifdim\ht0>0.9\textheight \sbox0{\resizebox{!}{0.9\textheight}{\usebox0}}\fi",
            r"\usebox0",
            r"\end{center}",
        ]
    )
