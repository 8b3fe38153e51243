"""Render a report for a notebook, where MathJax typesets the mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import groupby

from greedify.report.blocks import (
    Block,
    Cell,
    Heading,
    Line,
    Marked,
    Math,
    Span,
    plain_text,
    printable,
    spans_of,
)

_NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"
_STYLES = {
    "good": "color:#009E73;font-weight:bold",
    "bad": "color:#D55E00;font-weight:bold",
    "warning": "color:#E69F00;font-weight:bold",
    "quiet": "opacity:0.7",
}


def to_html(blocks: Sequence[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        tag = "h3" if block.top else "h4"
        return f"<{tag}>{_cell(block.text)}</{tag}>"
    if isinstance(block, Line):
        return (
            f'<p style="margin:0.2em 0 0.2em {block.indent}em;white-space:pre-wrap">{_cell(block.spans)}</p>'
        )
    rows = [_row(block.headers, "th")] * bool(block.headers) + [_row(row, "td") for row in block.rows]
    return f'<table style="margin:0.4em 0 0.6em 1em;table-layout:auto">{"".join(rows)}</table>'


def _row(cells: Sequence[Cell], tag: str) -> str:
    return (
        "<tr>" + "".join(f'<{tag} style="text-align:left">{_cell(cell)}</{tag}>' for cell in cells) + "</tr>"
    )


def _cell(cell: Cell) -> str:
    parts = []
    # Neighbouring pieces of mathematics make one formula, so that MathJax spaces them.
    for is_math, run in groupby(spans_of(cell), lambda span: isinstance(span, Math)):
        if is_math:
            latex = " ".join(span.latex() for span in run if isinstance(span, Math))
            parts.append(f"\\(\\displaystyle {escape(latex)}\\)")
        else:
            parts += map(_text, run)
    return "".join(parts)


def _text(span: Span) -> str:
    style = f' style="{_STYLES[span.tone]}"' if isinstance(span, Marked) else ""
    text = escape(printable(plain_text(span)))
    may_open_mathematics = "$" in text or "\\" in text
    marker = f' class="{_NOT_MATHEMATICS}"' * may_open_mathematics
    return f"<span{marker}{style}>{text}</span>" if marker or style else text
