"""Render a report for a notebook, where MathJax typesets the mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, printable, spans_of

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
        return f'<p style="margin:0.2em 0 0.2em {block.indent}em">{_cell(block.spans)}</p>'
    rows = [_row(block.headers, "th"), *(_row(row, "td") for row in block.rows)]
    return f'<table style="margin-left:1em">{"".join(rows)}</table>'


def _row(cells: Sequence[Cell], tag: str) -> str:
    return (
        "<tr>" + "".join(f'<{tag} style="text-align:left">{_cell(cell)}</{tag}>' for cell in cells) + "</tr>"
    )


def _cell(cell: Cell) -> str:
    parts = []
    for span in spans_of(cell):
        if isinstance(span, Math):
            parts.append(f"\\({escape(span.latex())}\\)")
        else:
            style, text = (_STYLES[span.tone], span.text) if isinstance(span, Marked) else ("", span)
            parts.append(f'<span class="{_NOT_MATHEMATICS}" style="{style}">{escape(printable(text))}</span>')
    return "".join(parts)
